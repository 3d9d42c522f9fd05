"""Operators, formulas, grammar rules and the kernels that evaluate them."""
