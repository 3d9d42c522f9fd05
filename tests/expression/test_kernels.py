import numpy as np
import pytest
from scipy import special

from udsr_cli.expression import operators as op
from udsr_cli.expression.compilation import source_digest
from udsr_cli.expression.formula import apply, variable
from udsr_cli.expression.interpreter import evaluate, evaluate_batch, to_arrays
from udsr_cli.fitting.fitter import Fitter
from udsr_cli.likelihoods.rows import Rows
from udsr_cli.models.curve import Curve

NUMPY = {
    "add": np.add,
    "sub": np.subtract,
    "mul": np.multiply,
    "div": np.divide,
    "pow": np.power,
    "neg": np.negative,
    "step": lambda a: np.heaviside(a, 0),
    "erf": special.erf,
    "gamma": lambda a: np.where((a < 0) & (a == np.floor(a)), np.nan, special.gamma(a)),
    "sigmoid": lambda a: 1 / (1 + np.exp(-a)),
    "min": np.minimum,
    "max": np.maximum,
}
SPECIAL = [
    0.0,
    -0.0,
    1.0,
    -1.0,
    2.0,
    -3.0,
    0.5,
    np.inf,
    -np.inf,
    np.nan,
    5e-324,
    1e308,
    709.7,
    -745,
]


def whole_range(rng):
    """In order of size, so that blocks of modest angles take the vectorised path."""
    sizes = np.concatenate([10 ** rng.uniform(-320, 308, 8000), 10 ** rng.uniform(-3, 9, 8000)])
    near_zeros = np.arange(1, 2000) * np.pi / 2
    near_one = 1 + rng.normal(size=1000) * 10 ** rng.uniform(-16, -1, 1000)
    sizes = np.sort(np.concatenate([sizes, near_zeros, near_one, rng.uniform(0, 750, 2000)]))
    return sizes * rng.choice([-1, 1], len(sizes))


@pytest.mark.parametrize("token", range(op.DEFINED), ids=op.token_name)
def test_operator_matches_numpy_over_the_float_range(token):
    rng, name = np.random.default_rng(token), op.token_name(token)
    a = whole_range(rng)
    b = np.where(rng.random(len(a)) < 0.5, rng.integers(-4, 5, len(a)), rng.normal(size=len(a)))
    grid = np.array(np.meshgrid(SPECIAL, SPECIAL)).reshape(2, -1)
    columns = np.hstack([[a, b], grid])[: op.arity(token)]
    if token == op.POW:  # (-1)**inf is 1 by IEEE's convention, and undefined to us
        columns = columns[:, ~np.isinf(columns[1]) | (columns[0] >= 0)]
    with np.errstate(all="ignore"):
        expected = (NUMPY.get(name) or getattr(np, name))(*columns)
    found = evaluate(apply(token, *map(variable, range(len(columns)))), columns)
    least = 1e-300 if token == op.GAMMA else 1e-322  # SciPy's underflows sooner
    np.testing.assert_allclose(found, expected, 3e-13 if token == op.POW else 2e-15, least)


@pytest.mark.parametrize("token", range(op.DEFINED), ids=op.token_name)
def test_operator_matches_numpy_in_single_precision(token):
    rng, name = np.random.default_rng(token), op.token_name(token)
    sizes = np.concatenate([10 ** rng.uniform(-45, 38, 8000), rng.uniform(0, 110, 8000)])
    a = np.concatenate([sizes, np.arange(1, 2000) * np.pi / 2]) * rng.choice([-1, 1], 17999)
    b = np.where(rng.random(len(a)) < 0.5, rng.integers(-4, 5, len(a)), rng.normal(size=len(a)))
    with np.errstate(all="ignore"):
        grid = np.array(np.meshgrid(SPECIAL, SPECIAL)).reshape(2, -1)
        columns = np.hstack([[a, b], grid])[: op.arity(token)].astype(np.float32)
        if token == op.POW:
            columns = columns[:, ~np.isinf(columns[1]) | (columns[0] >= 0)]
        expected = (NUMPY.get(name) or getattr(np, name))(*columns.astype(float)).astype(np.float32)
    if op.OPERATORS[token].periodic:
        expected[np.abs(columns[0]) > 1e6] = np.nan
    arrays = to_arrays([apply(token, *map(variable, range(len(columns))))])
    found = evaluate_batch(*arrays, columns, np.empty((1, len(expected)), np.float32))[0]
    least = 1e-38 if token == op.SIGMOID else 3e-45  # its exp overflows first
    np.testing.assert_allclose(found, expected, 2e-5 if token == op.POW else 5e-7, least)


@pytest.mark.parametrize("rows", [0, 1, 31, 32, 33, 100, 127, 128, 129, 161, 256])
def test_any_number_of_rows(rows):
    a, b = columns = np.random.default_rng(rows).uniform(1, 2, (2, rows))
    np.testing.assert_array_equal(evaluate(2 / variable(0) - variable(1), columns), 2 / a - b)


def test_trees_match_numpy(random_formulas, stable_rows):
    X = np.random.default_rng(0).uniform(-3, 3, (301, 3))
    formulas = random_formulas(400, seed=0)
    compared = 0
    for formula, found in zip(formulas, evaluate_batch(*to_arrays(formulas), X.T), strict=True):
        expected, stable = formula.evaluate(X), stable_rows(formula, X)
        np.testing.assert_allclose(found[stable], expected[stable], rtol=1e-9)
        compared += stable.sum()
    assert compared > 400 * 301 / 2


def test_operators_are_unprotected():
    x = np.array([[-1.0, 0.0]])
    assert not np.isfinite(evaluate(apply(op.LOG, variable(0)), x)).any()
    assert not np.isfinite(evaluate(1 / apply(op.SQRT, variable(0)), x)).any()


def jacobian(formula, X):
    model = Curve(formula, tuple(range(1, len(formula.constants) + 1)))
    at = Fitter(Rows(X, X[:, 0], np.ones(len(X)))).trace(model)
    return (at.jacobian / at.weights).T


def test_jacobians_match_finite_differences(random_formulas, stable_rows):
    X = np.random.default_rng(1).uniform(0.1, 0.9, (40, 3))
    covered = set()
    for formula in random_formulas(500, seed=1, depth=3):
        if not formula.constants or not stable_rows(formula, X).all():
            continue
        found = jacobian(formula, X)
        for j, unit in enumerate(np.eye(len(formula.constants))):
            with np.errstate(all="ignore"):
                coarse, fine = (
                    (
                        formula.with_constants(formula.constants + h * unit).evaluate(X)
                        - formula.with_constants(formula.constants - h * unit).evaluate(X)
                    )
                    / (2 * h)
                    for h in (1e-5, 1e-6)
                )
            # Away from kinks and edges, where differences themselves cannot be trusted.
            smooth = np.isclose(coarse, fine, rtol=1e-5, atol=0) & (np.abs(fine) > 1e-4)
            np.testing.assert_allclose(found[smooth, j], fine[smooth], rtol=1e-4)
            covered |= set(formula.tokens) if smooth.any() else set()
    assert covered >= set(range(op.DEFINED))


@pytest.mark.parametrize("token", range(op.DEFINED), ids=op.token_name)
def test_each_partial_derivative(token):
    X = np.random.default_rng(2).uniform(0.2, 0.8, (20, 2))
    arguments = [0.9 * variable(0), 1.1 * variable(1)][: op.arity(token)]
    formula = apply(token, *arguments)
    found = jacobian(formula, X)
    for j, step in enumerate(1e-6 * np.eye(len(arguments))):
        up, down = (
            formula.with_constants(formula.constants + s).evaluate(X) for s in (step, -step)
        )
        np.testing.assert_allclose(found[:, j], (up - down) / 2e-6, rtol=1e-6)


def test_an_edit_to_any_kernel_source_changes_the_cache(tmp_path):
    (tmp_path / "plain.py").write_text("x = 1")
    inner = tmp_path / "inner.py"
    inner.write_text("from udsr_cli.expression.compilation import kernel")
    before = source_digest(tmp_path)
    (tmp_path / "plain.py").write_text("x = 2")
    assert source_digest(tmp_path) == before
    inner.write_text(inner.read_text() + "\n# edited")
    assert source_digest(tmp_path) != before
