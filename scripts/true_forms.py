"""How often the fitter reaches a law when handed its form: `python scripts/true_forms.py SUITE`.

`trees` stands for 70 generated laws. The form is the transformer's skeleton, with a constant for
each term and argument. It is fitted as any candidate is, and then by the restarts that a user's
own formula gets.
"""

import sys

import numpy as np

from udsr_cli.benchmark.protocol import make_instance
from udsr_cli.benchmark.suites import load_suite
from udsr_cli.data.table import LARGEST_VALUE
from udsr_cli.expression.formula import Formula, constant
from udsr_cli.expression.limits import Limits
from udsr_cli.expression.operators import CONST
from udsr_cli.expression.terms import signed_terms, total
from udsr_cli.fitting.starts import Multistart
from udsr_cli.likelihoods.rows import Rows
from udsr_cli.models.curve import Curve
from udsr_cli.pretrain.problems.broad import draw_tree
from udsr_cli.pretrain.problems.skeletons import skeleton
from udsr_cli.proposers.decoding.bags import BAG_ROWS
from udsr_cli.proposers.decoding.fitter import BagFitter, with_coefficients
from udsr_cli.proposers.decoding.settings import TpsrSettings

REACHED = 1e-6


def laws(suite):
    if suite != "trees":
        return [(each.law, each.X) for each in map(make_instance, load_suite(suite))]
    rng = np.random.default_rng(0)
    return [draw_tree(2 + k % 5, 1000, rng)[:2] for k in range(70)]


def errors(law, X):
    """As any candidate is fitted, and by the restarts."""
    rows, form = Rows(X, law.evaluate(X), np.ones(len(X))), skeleton(law, X[:BAG_ROWS])
    if not form or np.abs(rows.y).max() > LARGEST_VALUE:
        return np.inf, np.inf
    fitter = BagFitter(rows.take(slice(BAG_ROWS)), 1e-11, Limits(), TpsrSettings(), 0)
    first = fitter.fit(form, None).error
    terms = signed_terms(with_coefficients(Formula(form, (np.nan,) * form.count(CONST))))
    whole = total([constant(np.nan), *(np.nan * term for _, term in terms if term.variables)])
    count = len(whole.constants)
    model = Curve(whole.with_constants([1.0] * count), tuple(range(1, count + 1)))
    starts = Multistart(rows, law.variables, np.random.default_rng(0))
    return first, min(first, starts.continued(model)[1])


if __name__ == "__main__":
    with np.errstate(all="ignore"):
        reached = np.array([errors(*each) for each in laws(sys.argv[1])]) < REACHED
    first, restarted = reached.sum(axis=0)
    print(f"Of {len(reached)} laws, the first fit reaches {first}, and the restarts {restarted}.")
