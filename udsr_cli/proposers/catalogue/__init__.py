"""The catalogue of standard models: the solver's one store of formulas."""
