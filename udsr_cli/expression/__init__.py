"""Formulas: their operators, text, algebra and limits, and the kernels that evaluate them."""
