"""Suites of differential equations: their protocol, their judge and the peer."""
