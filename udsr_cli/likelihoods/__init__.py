"""Likelihoods: how measurements scatter about a prediction."""
