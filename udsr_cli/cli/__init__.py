"""The `udsr` command: a module for each subcommand, and their arguments, sweeps and output."""
