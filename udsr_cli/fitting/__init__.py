"""Fitting a given form: least squares, starts, groups and the covariance."""
