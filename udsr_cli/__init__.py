"""Symbolic regression: a table goes in, the formula behind it comes out."""
