"""The parts of a run that are particular to tables."""
