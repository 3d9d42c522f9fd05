"""Recursive simplification: structure found in the data splits a problem into smaller ones."""
