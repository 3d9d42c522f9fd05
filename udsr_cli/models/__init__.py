"""Models: parameters in, predictions out."""
