"""Runs with `time`: from a series to its differential equations."""
