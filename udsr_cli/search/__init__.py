"""The stochastic search: a neural controller that seeds genetic programming."""
