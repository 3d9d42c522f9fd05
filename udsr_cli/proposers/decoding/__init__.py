"""TPSR (Shojaee et al., 2023): a pre-trained model, decoded by Monte Carlo tree search.

A *bag* is a sample of rows that the model reads. Its *opening* is the best of a few sampled
formulas, from which the tree search starts.
"""
