"""The scheduler and its workers. It alone reads the clock and merges results."""
