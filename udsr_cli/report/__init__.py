"""Tables and plots for runs, benchmarks and sweeps."""
