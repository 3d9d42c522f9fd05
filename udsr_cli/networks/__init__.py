"""Neural networks and their trainers: all that knows torch."""
