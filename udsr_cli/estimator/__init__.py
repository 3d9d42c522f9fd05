"""The Python API: scikit-learn estimators, `fit` and `load`."""

from udsr_cli.estimator.classifier import SymbolicClassifier
from udsr_cli.estimator.fitting import fit
from udsr_cli.estimator.regressor import SymbolicRegressor, load

__all__ = ["SymbolicClassifier", "SymbolicRegressor", "fit", "load"]
