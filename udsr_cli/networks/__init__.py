"""Neural networks as searches run them: in NumPy, since torch takes seconds to import.

Only `surrogate_network` needs torch. The modules that are trained are in `pretrain/modules/`.
"""
