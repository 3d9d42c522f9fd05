"""Choosing among forms: the prior, the score, refinement, the front and the ranking."""
