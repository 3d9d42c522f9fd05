"""Laws that the search for systems should find, and what its prior prefers."""

import json
from pathlib import Path

import numpy as np
import pytest

from udsr_cli.data.series import Series
from udsr_cli.dynamics.grid import Grid
from udsr_cli.dynamics.judge import SystemJudge
from udsr_cli.dynamics.symmetry import ring_sites
from udsr_cli.dynamics.system import System
from udsr_cli.expression.normal_form import Normaliser
from udsr_cli.expression.parsing import parse
from udsr_cli.proposers.weak_form.moves import complements

NAMES = "x", "y", "z", "w"
KEYS = "time=t", "threads=1", "catalogue=off", "tpsr=off", "budget.seconds=null"


@pytest.fixture
def solved(command, write_table, integrate):
    """The result for a path of these rates, and the answer's own rates."""

    def solved(rates, start, noise=0.0):
        t = np.linspace(0, 12, 120)
        path = integrate(rates, start, t)
        path *= np.random.default_rng(0).normal(1, noise, path.shape)
        table = write_table(t=t, **dict(zip(NAMES, path, strict=False)))
        command("solve", table, *KEYS, "budget.evaluations=12000", "out=run")
        names = {}
        exec(command("export", "run", "format=numpy").out, names)
        return json.loads(Path("run/result.json").read_text()), names["rhs"]

    return solved


def grid_of(count, order=1):
    t = np.arange(20.0)
    values = 2 + np.sin(t[:, None] + np.arange(count))
    series = Series(t, values, values[:, :0], np.zeros(20, int), NAMES[:count], order=order)
    return Grid.of(series)


def price(*rates):
    grid = grid_of(len(rates))
    return SystemJudge(grid).prior.nats(System.of(parse(each, NAMES) for each in rates), grid)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("hill", "start"),
    [
        (lambda y: 310 / (1 + (y / 43) ** 9), 2.0),
        (lambda y: 61 * y**3.4 / (37**3.4 + y**3.4), 2.0),
        (lambda y: 61 * y**5 / (37**5 + y**5), 0.0),
    ],
    ids=["repression", "activation", "from_zero"],
)
def test_a_hill_term_comes_back_with_its_exponent(solved, hill, start):
    def rates(_, s):
        return [hill(s[1]) - 0.83 * s[0], 31 - 0.37 * s[1]]

    result, rhs = solved(rates, [20, start])
    assert result["status"] == "exact"
    assert rhs(0, [3, 120]) == pytest.approx(rates(0, [3, 120]), rel=1e-5)


@pytest.mark.slow
def test_a_noisy_repressilator_gets_one_equation_for_its_genes(solved):
    def rates(_, s):
        return 47 / (1 + (np.roll(s, 1) / 6.1) ** 4) - 1.23 * s

    result, rhs = solved(rates, [1, 20, 4], noise=0.03)
    assert len(result["parameters"]) == 3
    assert rhs(0, [2, 9, 50]) == pytest.approx(rates(0, np.array([2, 9, 50])), rel=0.05)


def test_a_ring_relabels_velocities_with_their_states():
    (site,) = ring_sites(grid_of(2, order=2))
    assert site.ring == ((0, 1, 2, 3, 4), (1, 0, 3, 2, 4))
    assert [each.states for each in ring_sites(grid_of(4))] == [[0, 1, 2, 3], [0, 2], [1, 3]]


@pytest.mark.parametrize(
    "rate", ["3.1*y - 3.1*y*x**2.7/(5.3 + x**2.7) - 0.7*x", "1.3 - 2.6/(2 + 0.37*x) + y"]
)
def test_a_complement_is_the_same_rate_with_one_term_less(rate):
    normal, formula = Normaliser(frozenset({0, 1})), parse(rate, NAMES)
    (shorter,) = complements(normal(formula))
    X = np.random.default_rng(0).uniform(0.1, 5, (20, 2))
    assert shorter.evaluate(X) == pytest.approx(formula.evaluate(X))
    assert len(normal(shorter)) == 2


def test_activation_costs_no_more_than_repression():
    assert price("1.7*x**2.63/(4.1 + x**2.63)") <= price("1.7/(4.1 + x**2.63)")


@pytest.mark.parametrize(
    ("cheap", "dear"),
    [
        (["1.7*x*y**2", "1.7*y*x**2"], ["1.7*x*y**2", "1.7*y**3"]),
        (["1.7*x*y**2", "2.3*y*x**2"], ["1.7*x*y**2", "2.3*y**3"]),
        (["1.7*x**3 - 0.3*x**5"], ["1.7*x**3 - 0.3*x**4"]),
        (["1.7*x/(2.3 + x)"], ["1.7*x/(1 + x)"]),
        (["1.7*y*sin(x)", "2.3*cos(x)"], ["1.7*y*sin(x)", "2.3*cos(y)"]),
    ],
)
def test_the_prior_prefers_symmetry_and_free_units(cheap, dear):
    assert price(*cheap) < price(*dear) - 1
