"""The search that fits each standard model of `udsr_cli.catalogue` to a table."""
