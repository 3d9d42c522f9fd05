"""Exact rational functions of low degree, with any number of terms, by linear algebra alone."""

from math import comb

import numpy as np

from udsr_cli.fitting.regression import novelty, rooted_least_squares, unit_rows
from udsr_cli.fitting.sparse import Backward
from udsr_cli.proposers.closed_forms.terms import Basis, Relation, without_target

_MAX_DEGREE = 10
_MAX_TERMS = 40
# An approximation gains a digit or two with each term. The law's last term gains far more.
_GAP = 1e-3


def lowest_null_vector(basis: Basis, most: int, rational: bool, floor: float) -> Relation | None:
    """Try each degree that has at most `most` monomials, and fewer than there are rows."""
    for degree in range(1, _MAX_DEGREE + 1):
        if not 1 < comb(basis.width - 1 + degree, degree) <= min(most, basis.n_rows - 3):
            break
        if relation := _null_vector(basis, degree, rational, floor):
            return relation
    return None


def _null_vector(basis: Basis, degree: int, rational: bool, floor: float) -> Relation | None:
    """The P/Q in lowest terms that equals t to within `floor`, if there is one of this degree.

    With the monomials in order of degree, followed by t times each, the first column that depends
    on those before it is the leading term of t·Q. An unpivoted QR shows it on the diagonal.
    """
    above = basis.monomials(degree)
    below = above[: min(len(above), basis.n_rows - len(above) - 2) if rational else 1].copy()
    below[:, 0] = 1
    powers = np.concatenate([above, below])
    values = basis.head(len(powers) + 30).evaluate(powers)
    # Equal lengths for rows as well as for columns keep large targets from drowning the rest.
    columns, lengths = unit_rows(unit_rows(values.T)[0].T)
    left = novelty(columns)
    # An identity between atoms, such as sin² + cos² = 1, holds times t too, and says nothing of t.
    repeats = left[: len(below)] < floor
    dependent = np.flatnonzero((left[len(above) :] < floor) & ~repeats)
    if not len(dependent):
        return None
    lead = len(above) + dependent[0]
    if left[lead] > _GAP * left[len(above) : lead][~repeats[: dependent[0]]].min(initial=1):
        return None
    terms = np.flatnonzero(left[:lead] > 1e-13)
    fit, slack = Backward(columns[terms], columns[lead]), max(30 * left[lead], 1e-13)
    while (losses := fit.losses()).min(initial=np.inf) < slack**2:
        fit.drop(losses.argmin())
    terms = terms[fit.kept]
    if not 0 < len(terms) <= _MAX_TERMS or powers[terms[0], 0]:
        return None
    divisor = without_target(powers[lead])
    coefficients = rooted_least_squares(columns[terms], columns[lead])[0]
    coefficients *= lengths[lead] / lengths[terms]
    return Relation(basis, powers[terms] - divisor, coefficients, left[lead])
