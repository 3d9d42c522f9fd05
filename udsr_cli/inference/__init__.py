"""Scoring and fitting: constants, LINEAR, closed forms, snapping and the Pareto front."""
