"""The `linear` stage: formulas that are solved for, not searched for.

A *view* is an ansatz y = factor · f(some inputs), which the *survey*, a first regression, suggests.
An *attempt* solves for f by one technique.
"""
