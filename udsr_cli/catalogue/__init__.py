"""The standard models: their entries, the context that sets their odds, and sums of them."""
