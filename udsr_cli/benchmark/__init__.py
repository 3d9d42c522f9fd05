"""Suites of problems, and the judging of answers to them."""
