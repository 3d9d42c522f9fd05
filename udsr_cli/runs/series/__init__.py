"""What a run with `time` does with a series."""
