"""One run of `solve` or `fit`: its stages and budget, its result, and its folder."""
