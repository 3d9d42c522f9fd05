"""TPSR (Shojaee et al., 2023): a pre-trained model, decoded by Monte Carlo tree search."""
