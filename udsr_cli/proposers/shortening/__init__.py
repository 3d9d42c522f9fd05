"""Looking for a shorter way to write the answer."""
