"""The page of a run with `time`."""
