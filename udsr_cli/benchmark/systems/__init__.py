"""Benchmarks on differential equations: their protocol and judge, and PySINDy as a solver."""
