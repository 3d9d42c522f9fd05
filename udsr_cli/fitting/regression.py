"""Linear least squares in NumPy, and the covariance of any fit. A column is a matrix's row."""

import numpy as np

from udsr_cli.expression.formula import Floats

# A direction that keeps less than this share of its length is not determined by the data.
_SINGULAR = 1e-13


def solve_each(columns: Floats, targets: Floats, ridge: Floats | float = 0.0) -> Floats:
    """A stack of small regressions at once, with a ridge relative to each column's length."""
    gram = columns @ columns.transpose(0, 2, 1)
    diagonal = np.einsum("bii->bi", gram)
    diagonal[:] = diagonal * (1 + 2e-15 + ridge) + 1e-200
    gram[~np.isfinite(diagonal).all(axis=1)] = np.eye(gram.shape[1])
    moments = columns @ targets[..., None]
    try:
        return np.asarray(np.linalg.solve(gram, moments)[:, :, 0], dtype=np.float64)
    except np.linalg.LinAlgError:  # rounding can cancel a ridge that is at its own level
        return (np.linalg.pinv(gram, hermitian=True) @ moments)[:, :, 0]


def rooted_least_squares(columns: Floats, target: Floats) -> tuple[Floats, Floats, float]:
    """By QR, to the last digit: the coefficients, a root R of their covariance, and the RSS.

    R·Rᵀ is the covariance for a noise of 1. Unlike `Span` this keeps every direction, however
    faint: an exact law may lie in one.
    """
    columns, lengths = unit_rows(columns)
    # The ridge only keeps columns that repeat each other from making the triangle singular.
    ridge = 1e-15 * np.eye(len(columns) + 1)
    triangle = np.asarray(np.linalg.qr(np.vstack([np.vstack([columns, target]).T, ridge]), "r"))
    inverse = np.linalg.inv(triangle[:-1, :-1]) / lengths[:, None]
    return inverse @ triangle[:-1, -1], inverse, float(triangle[-1, -1] ** 2)


@np.errstate(all="ignore")
def power_law(
    bases: Floats, values: Floats, weights: Floats | float = 1.0
) -> tuple[Floats, Floats]:
    """The exponents a of |values| ≈ c·Π |base|^a by log-log regression, and its residuals.

    A row is left out if it has no logarithm. Bases that are powers of each other share an exponent.
    """
    logs = np.log(np.abs(np.vstack([bases, values])))
    usable = np.isfinite(logs).all(axis=0)
    # Centred, a base whose size is constant gets no exponent.
    logs -= logs[:, usable].sum(axis=1, keepdims=True) / max(usable.sum(), 1)
    design = np.vstack([logs[:-1], np.ones(len(values))])
    columns, target = (design * weights)[:, usable], (logs[-1] * weights)[usable]
    solution = np.asarray(np.linalg.lstsq(columns.T, target, rcond=1e-6)[0], dtype=np.float64)
    return solution[:-1], logs[-1] - solution @ design


def novelty(columns: Floats) -> Floats:
    """The length of what each column adds to those before it: the diagonal of an unpivoted QR."""
    return np.abs(np.diag(np.asarray(np.linalg.qr(columns.T, mode="r"))))


class Span:
    """The space that some columns span: a Jacobian's, which may lack full rank."""

    def __init__(self, columns: Floats) -> None:
        columns, self._lengths = unit_rows(columns)
        axes, singular, directions = np.linalg.svd(columns.T, full_matrices=False)
        known = singular > _SINGULAR
        self.axes = axes.T[known]  # orthonormal
        self.root = singular[:, None] * directions * self._lengths  # of the Gram matrix
        self._inverse = directions[known].T / singular[known]
        # The columns that others can stand in for.
        self.is_open = np.einsum("ij,ij->j", directions[known], directions[known]) < 1 - 1e-10

    def solve(self, targets: Floats) -> Floats:
        return targets @ self.axes.T @ self._inverse.T / self._lengths

    def remainder(self, targets: Floats) -> Floats:
        return targets - targets @ self.axes.T @ self.axes

    @property
    def covariance_root(self) -> Floats:
        """A square matrix R for which R·Rᵀ is the covariance. It has twice the range and digits."""
        root = np.zeros((len(self._lengths), len(self._lengths)))
        root[:, : self._inverse.shape[1]] = self._inverse / self._lengths[:, None]
        return root

    @property
    def deviations(self) -> Floats:
        """The coefficients' standard errors, which are infinite where the data cannot tell."""
        return np.where(self.is_open, np.inf, np.linalg.norm(self._inverse, axis=1) / self._lengths)


def unit_rows(matrix: Floats) -> tuple[Floats, Floats]:
    """Each row at unit length, and the lengths. A row with no finite length becomes zero."""
    lengths = np.sqrt(np.einsum("ij,ij->i", matrix, matrix))
    in_range = (lengths > 1e-140) & (lengths < 1e140)
    if in_range.all():
        return matrix / lengths[:, None], lengths
    lengths[~in_range] = np.hypot.reduce(matrix[~in_range], axis=1, initial=0.0)
    usable = (lengths > 1e-300) & (lengths < np.inf)
    lengths = np.where(usable, lengths, 1.0)
    return np.where(usable[:, None], matrix / lengths[:, None], 0.0), lengths
