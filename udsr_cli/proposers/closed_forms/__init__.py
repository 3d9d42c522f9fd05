"""The `linear` stage: formulas that are solved for, not searched for."""
