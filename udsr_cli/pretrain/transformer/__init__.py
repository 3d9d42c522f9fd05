"""The problems that the transformer learns from, and its training task."""
