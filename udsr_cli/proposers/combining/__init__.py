"""Substituting the formulas of sub-problems back."""
