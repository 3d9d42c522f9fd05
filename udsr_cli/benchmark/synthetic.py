"""The TPSR paper's in-domain suite: 400 problems from the generator of Kamienny et al. (2022)."""

from typing import NamedTuple

import numpy as np

from udsr_cli.benchmark.cases import Case
from udsr_cli.expression.formula import Floats, Formula
from udsr_cli.networks.transformer.sizes import MAX_INPUTS
from udsr_cli.pretrain.transformer.end_to_end import draw_formula, draw_inputs

PROBLEMS = 400
TEST_ROWS = 200
MAX_TEST_SCALE = 16
_TRAINING_ROWS = (50, 100, 150, 200)
_POOL = 2400
# Training draws from children of its seed, which no plain seed such as this can equal.
_SEED = 20230313


class SyntheticRows(NamedTuple):
    law: Formula
    X: Floats
    X_test: Floats
    X_fresh: Floats


def synthetic_cases() -> list[Case]:
    """Any 40 in a row hold each number of inputs with each number of rows."""
    return [
        Case(f"synthetic_{i:03}", "synthetic", rows=_TRAINING_ROWS[i // MAX_INPUTS % 4])
        for i in range(PROBLEMS)
    ]


def draw_synthetic(case: Case, test_scale: float, rng: np.random.Generator) -> SyntheticRows:
    """The law depends on the case alone, and `rng` splits its rows.

    The inputs have unit variance, and those of the test rows are multiplied by `test_scale`, σ.
    Rows on which the law is undefined are left out.
    """
    number = int(case.name.rpartition("_")[2])
    own = np.random.default_rng([_SEED, number])
    while True:
        pool = draw_inputs(1 + number % MAX_INPUTS, _POOL, own)
        law, _ = draw_formula(pool[: case.rows], own)
        pool = _where_defined(law, pool)
        # So that every scale has the same laws, and enough rows to test them on.
        if min(len(pool) / 8, len(_where_defined(law, MAX_TEST_SCALE * pool))) >= TEST_ROWS:
            break
    X, rest = np.split(rng.permutation(pool), [case.rows])
    X_test = _where_defined(law, test_scale * rest)[:TEST_ROWS]
    return SyntheticRows(law, X, X_test, rest[TEST_ROWS:])


def _where_defined(law: Formula, X: Floats) -> Floats:
    return X[np.abs(law.evaluate(X)) < 1e100]
