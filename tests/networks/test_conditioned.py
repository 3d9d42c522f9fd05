"""The pre-trained controller, as a search gets it."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from udsr_cli.errors import UsageError
from udsr_cli.expression import operators as op
from udsr_cli.expression.limits import Limits
from udsr_cli.expression.sampling import sample_trees, trace_trees
from udsr_cli.fitting.budget import Budget
from udsr_cli.fitting.problem import Problem
from udsr_cli.likelihoods.rows import Rows
from udsr_cli.networks.conditioned import Pretrained
from udsr_cli.networks.finetuning import Replay
from udsr_cli.networks.settings import LsptSettings
from udsr_cli.networks.weights import load_weights, save_weights
from udsr_cli.pretrain.characterisation import characterise, column_entropy
from udsr_cli.pretrain.problems.generator import ProblemGenerator
from udsr_cli.proposers.dsr_gp.finetune import Finetune, search_grammar
from udsr_cli.proposers.dsr_gp.population import empty_population
from udsr_cli.proposers.settings import SearchSettings
from udsr_cli.selection.curve_front import CurveFront

SHIPPED = LsptSettings(weights="sl").path
FIXTURE = Path(__file__).parents[1] / "fixtures" / "pretrain_v1"


def rows_of(law, inputs, count=100):
    X = np.random.default_rng(0).uniform(1, 4, (count, inputs))
    return Rows(X, law(*X.T), np.ones(count))


def grammar_for(inputs, limits=None):
    return search_grammar(SearchSettings(), limits or Limits(), inputs)


def replay(controller, grammar):
    trace = trace_trees(grammar, *sample_trees(grammar, 30, np.random.default_rng(0)))
    return Replay(controller, trace)


@pytest.mark.parametrize("law", [lambda a, b: a / (1 + b), lambda a, b: np.round(a / b)])
def test_the_encoding_ignores_row_order_but_not_the_rows(law):
    rows, rng = rows_of(law, 2, 128), np.random.default_rng(1)
    pretrained, grammar = Pretrained(SHIPPED), grammar_for(2)
    shuffled, unrelated = rows.take(rng.permutation(128)), replace(rows, y=rng.permutation(rows.y))
    plain, same, other = (
        np.array(pretrained.controller(each, grammar).encoding)
        for each in (rows, shuffled, unrelated)
    )
    assert np.abs(plain - same).max() < 1e-3
    assert np.abs(plain - other).max() > 0.5


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("count", [1, 2, 7, 300])
@pytest.mark.parametrize("scale", [0.0, 1e-300, 1e-9, -1e12, 1e300])
def test_no_scale_or_shape_of_data_upsets_the_encoder(scale, count):
    rows = rows_of(lambda a, b, c: a * b, 3, count)
    X = np.column_stack([rows.X[:, 0] * scale, rows.X[:, 0], rows.X[:, 1], np.full(count, 2020.0)])
    controller = Pretrained(SHIPPED).controller(
        Rows(X, rows.y * scale, rows.weights), grammar_for(4)
    )
    assert np.abs(controller.encoding).max() < 50


@pytest.mark.parametrize("columns", [(0, 1, 2), (2, 0, 1), (1, 2, 0)])
def test_the_shipped_weights_guess_a_simple_law_whatever_the_order_of_its_columns(columns):
    rows, grammar = rows_of(lambda a, b, c: a * b / c, 3), grammar_for(3)
    controller = Pretrained(SHIPPED).controller(replace(rows, X=rows.X[:, columns]), grammar)
    policy = controller.policy(np.zeros(200, int))
    tokens, _ = sample_trees(grammar, 200, np.random.default_rng(0), policy)
    a, b, c = (op.VARIABLE + columns.index(i) for i in range(3))
    laws = [op.MUL, a, op.DIV, b, c], [op.MUL, b, op.DIV, a, c]
    assert sum(tree in laws for tree in tokens[:, :5].tolist()) > 30


@pytest.mark.slow
def test_the_shipped_weights_beat_an_untrained_controller_and_other_data():
    drawn = ProblemGenerator("laws", 128)(40, np.random.default_rng(5))
    controllers = {name: Pretrained(LsptSettings(weights=name).path) for name in ("sl", "rl")}
    measured = characterise(controllers, list(map(drawn.problem, range(40))), False, 100)
    for name, own in measured.own.items():
        for other in (measured.untrained, measured.misled[name]):
            assert ((own - other).mean(axis=0)[:2] > 0.02).all()


def test_column_entropy():
    trees = empty_population(4, 5)
    trees.tokens[:, :2], trees.lengths[:] = [[7, 1], [7, 2], [7, 3], [7, 3]], [2, 2, 2, 1]
    assert column_entropy(trees) == pytest.approx((0 + np.log(4)) / 2)


def reordered(weights, places):
    """The same network, in a release that numbers its tokens otherwise or lacks some."""
    n, arrays = len(weights.tokens), dict(weights.arrays)
    inputs = [0, *(1 + p for p in places), n + 1, *(n + 2 + p for p in places)]
    arrays["controller.lstm.weight_ih_l0"] = arrays["controller.lstm.weight_ih_l0"][
        :, inputs
    ].copy()
    for name in ("controller.head.weight", "controller.head.bias"):
        arrays[name] = arrays[name][places]
    return replace(weights, tokens=[weights.tokens[p] for p in places], arrays=arrays)


def test_tokens_are_matched_by_name(tmp_path, log_probabilities):
    weights, rows, grammar = (
        load_weights(SHIPPED, "controller"),
        rows_of(np.hypot, 2),
        grammar_for(2),
    )
    places = np.random.default_rng(0).permutation(len(weights.tokens)).tolist()
    save_weights(tmp_path / "w", reordered(weights, places))
    original, renumbered = (
        log_probabilities(replay(Pretrained(path).controller(rows, grammar), grammar))
        for path in (SHIPPED, tmp_path / "w")
    )
    np.testing.assert_allclose(renumbered, original, rtol=1e-5)


def test_half_weights_give_nearly_the_same_controller(tmp_path, log_probabilities):
    weights, rows, grammar = (
        load_weights(SHIPPED, "controller"),
        rows_of(np.hypot, 2),
        grammar_for(2),
    )
    halved = {name: array.astype(np.float16) for name, array in weights.arrays.items()}
    save_weights(tmp_path / "w", replace(weights, arrays=halved))
    full, half = (
        log_probabilities(replay(Pretrained(path).controller(rows, grammar), grammar))
        for path in (SHIPPED, tmp_path / "w")
    )
    np.testing.assert_allclose(half, full, rtol=1e-2)


def search(inputs, evaluations=600, **lspt):
    problem = Problem(rows_of(lambda *x: np.sin(x[0] ** 2.3) + x[-1] ** x[0], inputs), 1e-11)
    settings = SearchSettings(lspt=LsptSettings(**lspt))
    settings.gp.enabled = False
    finetune = Finetune(CurveFront(problem, Limits()), settings, np.random.default_rng(0))
    finetune.run(Budget(evaluations=evaluations))
    return finetune


def test_the_search_says_what_the_weights_could_not_do(tmp_path):
    weights = load_weights(SHIPPED, "controller")
    places = [p for p, name in enumerate(weights.tokens) if name not in ("sin", "tanh")]
    save_weights(tmp_path / "w", reordered(weights, places))
    (note,) = search(2, checkpoint=str(tmp_path / "w")).notes
    assert "has not seen sin." in note
    (note,) = search(7).notes
    assert "up to 6 inputs" in note
    assert search(6).notes == search(7, enabled=False).notes == []


def test_fine_tuning_moves_the_controller_and_leaves_the_encoding():
    before, after = search(2, 100).state(), search(2, 2500).state()
    assert (before["controller/start.cell"] == after["controller/start.cell"]).all()
    assert (before["controller/head.weight"] != after["controller/head.weight"]).any()


@pytest.mark.parametrize(
    "change", [{"hidden_size": 5}, {"width": 6, "heads": 3}, {"statistics_width": 0}]
)
def test_a_config_that_does_not_fit_its_tensors_is_a_usage_error(tmp_path, change):
    weights = load_weights(FIXTURE, "controller")
    Pretrained(FIXTURE).controller(rows_of(np.hypot, 2), grammar_for(2))
    save_weights(tmp_path / "w", replace(weights, config=weights.config | change))
    with pytest.raises(UsageError, match="damaged"):
        Pretrained(tmp_path / "w")
