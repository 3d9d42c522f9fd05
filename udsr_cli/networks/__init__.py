"""Neural networks as searches run them: in NumPy, since torch takes seconds to import.

Only `surrogate_network.py` needs torch, and `modules/`, which has the same networks for training.
"""
