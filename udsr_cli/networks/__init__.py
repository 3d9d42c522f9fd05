"""Neural networks as searches run them: in NumPy, since torch takes seconds to import.

Only `surrogate_network` needs torch, and `modules/`, which are trained and can decode on a GPU.
"""
