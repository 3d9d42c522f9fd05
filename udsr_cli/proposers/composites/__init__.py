"""Sums of the catalogue's parts, and quotients of polynomials."""
