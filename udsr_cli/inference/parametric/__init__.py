"""Formulas with named parameters: their fit from no given start, and their standard errors."""
