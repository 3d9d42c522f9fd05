"""uDSR's stochastic search: a controller samples trees, and GP breeds them."""
