"""Suites of problems, and the judging of answers to them.

`suites.py` names the problems, `protocol.py` draws their rows, `runner.py` gives those to a solver,
`judge.py` scores its answer, and `store.py` keeps the record. `systems/` has what differs for
differential equations.
"""
