"""Pre-training: the problem generators, each model's task, and the loop that they share."""
