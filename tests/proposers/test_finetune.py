import threading

import numpy as np
import pytest

from udsr_cli.expression import operators as op
from udsr_cli.expression.limits import Limits
from udsr_cli.expression.parsing import parse
from udsr_cli.expression.sampling import trace_trees
from udsr_cli.fitting.budget import Budget
from udsr_cli.fitting.problem import make_problem, split_rows
from udsr_cli.networks.finetuning import Replay
from udsr_cli.networks.settings import LsptSettings
from udsr_cli.proposers.dsr_gp.dsr import Dsr, risk_seeking_weights
from udsr_cli.proposers.dsr_gp.finetune import Finetune, search_grammar
from udsr_cli.proposers.dsr_gp.population import empty_population
from udsr_cli.proposers.dsr_gp.scoring import Scorer
from udsr_cli.proposers.dsr_gp.settings import SELECTIONS, ConstantSettings, DsrSettings, GpSettings
from udsr_cli.proposers.settings import SearchSettings
from udsr_cli.selection.curve_front import CurveFront

NAMES = ["x", "y"]
FRESH = np.random.default_rng(99).uniform(0.5, 3, (50, 2))


def problem_of(law, noise=0.0, rows=200, loss="auto"):
    rng = np.random.default_rng(0)
    X = rng.uniform(0.5, 3, (rows, 2))
    y = parse(law, NAMES).evaluate(X) + noise * rng.normal(size=rows)
    return make_problem(X, y, split_rows(rows, rng), loss=loss)


def search(problem, limits=None, **settings):
    front = CurveFront(problem, limits or Limits())
    settings = SearchSettings(lspt=LsptSettings(enabled=False), **settings)
    return Finetune(front, settings, np.random.default_rng(0))


@pytest.mark.parametrize(
    ("law", "engine"),
    [
        ("3.7e-9*x*exp(-1.3*y)", "native"),
        ("sin(2.3*x)/y + 5", "native"),
        ("x/(1 + x*y**2)", "native"),
        pytest.param("x*cos(y) + 2.5*x", "deap", marks=pytest.mark.slow),
    ],
)
def test_finds_the_law_and_stops(law, engine):
    finetune, budget = (
        search(problem_of(law), gp=GpSettings(engine=engine)),
        Budget(None, 1_000_000),
    )
    finetune.run(budget)
    assert finetune.front.exact and not budget.exhausted
    found = finetune.front.best.formula.evaluate(FRESH)
    np.testing.assert_allclose(found, parse(law, NAMES).evaluate(FRESH), rtol=1e-9)


@pytest.mark.parametrize("selection", SELECTIONS)
@pytest.mark.slow
def test_every_deap_selection_improves_on_the_sample(selection):
    gp = GpSettings(engine="deap", selection=selection, generations=6)
    finetune = search(
        problem_of("exp(x)*sin(y) + log(x + y)", 0.01), gp=gp, dsr=DsrSettings(batch_size=40)
    )
    finetune.run(Budget(None, 1120))
    assert "gp" in {member.found_by for member in finetune.front.members}


@pytest.mark.parametrize("loss", ["absolute", "relative", "robust"])
def test_a_screened_score_is_that_of_the_formula(loss):
    problem, settings = problem_of("x*exp(y)", noise=0.1, rows=45, loss=loss), SearchSettings()
    grammar = search_grammar(settings, Limits(), 2)
    trees = Dsr(
        grammar, settings.dsr, LsptSettings(enabled=False), problem, np.random.default_rng(0)
    ).sample(grammar)
    scorer = Scorer(problem, 45, grammar, settings)
    scorer.score(trees, 0, 500, 0)
    defined = np.flatnonzero(trees.errors < 10)
    errors = [
        problem.error(scorer.formula(trees, k).evaluate(problem.train.X), problem.train)
        for k in defined
    ]
    assert len(defined) > 200
    # The rest are trees such as cos(x**200), whose values are all rounding error.
    assert np.isclose(errors, trees.errors[defined], rtol=1e-4).mean() > (
        0.8 if loss == "robust" else 0.95
    )


def test_seeds_join_the_search():
    law = "2*exp(-0.3*x*y)*cos(7.1*x + y) + 0.4*sqrt(x)"
    finetune = search(problem_of(law))
    finetune.seed([parse("exp(-0.25*x*y)*cos(7*x + y) + sqrt(x)", NAMES)])
    finetune.run(Budget(None, 2000))
    assert finetune.front.exact


def test_the_front_obeys_the_limits():
    limits = Limits(frozenset({op.ADD, op.MUL, op.COS}), max_size=12, required=frozenset({1}))
    finetune = search(problem_of("exp(x)/x"), limits=limits)
    finetune.run(Budget(None, 20_000))
    allowed = {op.ADD, op.SUB, op.NEG, op.MUL, op.SQUARE, op.POW, op.COS}
    assert finetune.front.members
    for member in finetune.front.members:
        assert member.size <= 12 and 1 in member.formula.variables
        assert {token for token in member.formula.tokens if token < op.CONST} <= allowed


def test_a_stop_request_ends_it():
    stop = threading.Event()
    stop.set()
    budget = Budget(stop=stop)
    search(problem_of("x", noise=1)).run(budget)
    assert budget.spent == 0


def test_state_round_trip():
    first, second = (search(problem_of("x*y", noise=0.1)) for _ in range(2))
    first.run(Budget(None, 60_000))
    second.restore(first.state())
    for name, array in first.state().items():
        if not name.startswith("hall/"):
            np.testing.assert_array_equal(second.state()[name], array, err_msg=name)
    second.run(Budget(None, 600))
    assert second.front.best.error == pytest.approx(first.front.best.error, rel=0.05)


def test_risk_seeking_weights():
    top, weights = risk_seeking_weights(np.arange(10) / 10, risk=0.25)
    assert top.tolist() == [7, 8, 9]
    np.testing.assert_allclose(weights, np.array([0, 0.1, 0.2]) / 3)


@pytest.mark.parametrize(
    ("objective", "enabled"),
    [("priority_queue", True), ("risk_seeking", True), ("risk_seeking", False)],
)
def test_the_controller_learns_unless_it_is_off(objective, enabled):
    dsr_settings = DsrSettings(enabled, objective, batch_size=200, learning_rate=0.02, risk=0.1)
    settings = SearchSettings(dsr=dsr_settings, constants=ConstantSettings(scale_terms=False))
    settings.lm.enabled = False
    problem, grammar = problem_of("x*y + x"), search_grammar(settings, Limits(), 2)
    dsr = Dsr(grammar, dsr_settings, LsptSettings(enabled=False), problem, np.random.default_rng(0))
    scorer, good = Scorer(problem, 32, grammar, settings), []
    for step in range(40):
        batch = dsr.sample(grammar)
        scorer.score(batch, 0, 200, step)
        good.append(np.mean(batch.errors < 0.6))
        dsr.learn(batch)
    assert (np.mean(good[-5:]) > 2 * np.mean(good[:5])) == enabled


def test_repeated_trees_are_replayed_once_with_all_their_weight():
    settings, problem = (
        SearchSettings(dsr=DsrSettings(objective="risk_seeking", risk=1)),
        problem_of("x"),
    )
    grammar, lspt = search_grammar(settings, Limits(), 2), LsptSettings()
    dsr, plain = (Dsr(grammar, settings.dsr, lspt, problem, np.random.default_rng(0)) for _ in "ab")
    trees = dsr.sample(grammar).take(np.arange(60) % 7)
    trees.fitness[:] = np.random.default_rng(0).normal(size=60)
    dsr.learn(trees)
    _, weights = risk_seeking_weights(trees.rewards, 1)
    trace = trace_trees(grammar, trees.tokens, trees.lengths)
    gradient = Replay(plain.controller, trace).gradient(weights, np.full(60, 0.03 / 60), 0.7)
    plain.optimiser.ascend(gradient)
    ours, theirs = (each.optimiser.state()["head.weight.mean"] for each in (dsr, plain))
    np.testing.assert_allclose(ours, theirs, atol=1e-7)


def test_the_sampler_follows_the_probabilities_that_training_sees(log_probabilities):
    settings, problem = SearchSettings(), problem_of("x")
    settings.dsr.batch_size, settings.dsr.learning_rate = 4000, 0.03
    grammar = search_grammar(settings, Limits(), 2)
    dsr = Dsr(grammar, settings.dsr, LsptSettings(enabled=False), problem, np.random.default_rng(0))
    tree = empty_population(1, grammar.max_length)
    tree.tokens[0, :6] = list(map(op.token_named, ["add", "sin", "x0", "div", "x1", "x0"]))
    tree.lengths[0], tree.fitness[0] = 6, 0.0
    for _ in range(22):
        dsr.learn(tree)
    trace = trace_trees(grammar, tree.tokens, tree.lengths)
    (log_p,) = log_probabilities(Replay(dsr.controller, trace))
    share = (dsr.sample(grammar).tokens == tree.tokens).all(axis=1).mean()
    assert 0.02 < share < 0.98
    assert share == pytest.approx(np.exp(log_p), abs=0.025)
