"""The encoder-decoder that reads a table and writes a formula (Kamienny et al., 2022)."""
