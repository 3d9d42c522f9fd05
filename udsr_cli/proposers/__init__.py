"""The methods that suggest formulas, a folder each."""
