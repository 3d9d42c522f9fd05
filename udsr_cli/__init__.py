"""Symbolic regression: a table goes in, the formula behind it comes out.

`SymbolicRegressor`, `SymbolicClassifier`, `fit` and `load` are the whole public API.
"""

import importlib
from typing import Any

__all__ = ["SymbolicClassifier", "SymbolicRegressor", "fit", "load"]


def __getattr__(name: str) -> Any:
    # scikit-learn takes a second to import, which the command must not wait for.
    if name in __all__:
        return getattr(importlib.import_module("udsr_cli.estimator"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
