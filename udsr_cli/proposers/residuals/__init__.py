"""Sub-problems from a partly right answer."""
