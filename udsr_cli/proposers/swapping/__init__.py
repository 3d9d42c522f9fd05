"""Laws that are short in another variable: an input is the target, and the law is solved back."""
