"""Long formulas, found from the outside in: take off the sure terms, invert a function, repeat."""
