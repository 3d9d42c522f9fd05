"""Differential equations: systems, and how they are integrated, fitted and scored."""
