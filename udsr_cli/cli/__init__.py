"""Arguments, Hydra and terminal output."""
