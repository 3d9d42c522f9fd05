"""The report of `udsr pretrain` runs."""
