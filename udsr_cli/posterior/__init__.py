"""What the fits say: errors, predictions, intervals and what to measure next."""
