"""Differential equations: systems, their integration, their judge and the weak form."""
