"""What a run does with a table."""
