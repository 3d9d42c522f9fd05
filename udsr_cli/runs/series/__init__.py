"""The parts of a run that are particular to time series and differential equations."""
