"""TPSR's decoding: on a toy model whose probabilities are known, and on the shipped weights."""

import itertools
import math
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from udsr_cli.errors import UsageError
from udsr_cli.expression import operators as op
from udsr_cli.expression.formula import Formula, constant, variable
from udsr_cli.expression.grammar import make_grammar
from udsr_cli.expression.grammar_settings import GrammarSettings
from udsr_cli.expression.limits import Limits
from udsr_cli.expression.parsing import parse
from udsr_cli.fitting.budget import Budget
from udsr_cli.fitting.problem import make_problem, split_rows
from udsr_cli.likelihoods.rows import Rows
from udsr_cli.proposers.decoding import search
from udsr_cli.proposers.decoding.bags import Bag, choose_inputs
from udsr_cli.proposers.decoding.fitter import BagFitter
from udsr_cli.proposers.decoding.mcts import _SearchNode, beam_search, mcts, sampling
from udsr_cli.proposers.decoding.remainders import Gapped, draw_gapped
from udsr_cli.proposers.decoding.search import Decode
from udsr_cli.proposers.decoding.sequences import DecodingContext, Sequences
from udsr_cli.proposers.decoding.settings import TpsrSettings
from udsr_cli.proposers.decoding.splicing import splice
from udsr_cli.runs.settings import make_settings
from udsr_cli.selection.curve_front import CurveFront

X0, X1 = op.VARIABLE, op.VARIABLE + 1
# Whatever came before. Greedy decoding writes x0 alone.
TOY = {X0: 0.4, op.MUL: 0.3, X1: 0.2, op.SIN: 0.1}
PAPER = make_settings(preset="tpsr_paper").tpsr


class Toy:
    max_inputs, max_length = 2, 5

    def __init__(self):
        self.steps = 0
        logits = np.full(X1 + 1, -np.inf)
        logits[list(TOY)] = np.log(list(TOY.values()))
        self.state = SimpleNamespace(logits=logits)

    def start(self, rows, grammar):
        return self.state

    def advance(self, states, tokens):
        self.steps += len(states)
        return [self.state] * len(states)

    def formula(self, state, last):
        return None


def toy_context(model):
    grammar = make_grammar(GrammarSettings(max_length=5), Limits(), 2, ())
    return DecodingContext(grammar, {(): model.state})


def played(strategy, reward=lambda tokens: 0.0):
    """The sequences that a strategy asks to have scored."""
    seen, answer = [], None
    try:
        while True:
            if request := strategy.send(answer):
                seen.append(request[1])
                answer = reward(request[1])
    except StopIteration:
        return seen


def front_of(law, d, rows=300, limits=None, noise=0.0, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.uniform(0.5, 3, (rows, d))
    y = law(*X.T)
    y = y + noise * y.std() * rng.normal(size=rows)
    return CurveFront(make_problem(X, y, split_rows(rows, rng)), limits or Limits())


def decoded(front, evaluations=None, **keys):
    decode, budget = (
        Decode(front, TpsrSettings(**keys), np.random.default_rng(0)),
        Budget(None, evaluations),
    )
    decode.run(budget)
    return decode, budget.spent


def hard(a, b, c):
    return np.sin(a * b) / (1 + c) + np.sqrt(a + c * c) * np.log(b + 0.2)


def test_mcts_finds_the_best_sequence_where_greedy_decoding_does_not():
    model, best = Toy(), (op.MUL, X1, op.MUL, X0, X1)

    def reward(tokens):
        return np.mean([tokens[:n] == best[:n] for n in range(1, 6)])

    sequences = Sequences(model, TpsrSettings())
    assert played(beam_search(sequences, [toy_context(model)], 1)) == [(X0,)]
    seen = played(mcts(sequences, [toy_context(model)], PAPER), reward)
    assert max(seen, key=reward) == best
    # The reward led it there: beam search does not reach it with as many candidates.
    assert best not in played(beam_search(sequences, [toy_context(model)], len(set(seen))))


@pytest.mark.parametrize("keys", [{"k": 2}, {"k": 4, "min_probability": 0.25}])
def test_only_the_likeliest_tokens_get_children(keys):
    model, settings = Toy(), replace(PAPER, rollouts=20, **keys)
    seen = played(mcts(Sequences(model, settings), [toy_context(model)], settings), len)
    assert {tokens[0] for tokens in seen} == {X0, op.MUL}


@pytest.mark.parametrize(
    ("prefix", "best", "whole"),
    [
        ((op.MUL, X1), (op.MUL, X0, op.SIN, X1), (op.MUL, X1, op.SIN, X1)),
        ((op.MUL, X1), (op.MUL, op.SIN, X0, X1), (op.MUL, X1, X1)),
        ((op.MUL, op.SIN), (op.MUL, X1, X1), (op.MUL, op.SIN, X0, X1)),
        ((op.MUL,), (op.SIN, X1), (op.MUL, op.SIN, X1, X0)),
        ((op.MUL,), (), (op.MUL, X0, X0)),
        ((op.MUL, op.MUL), (op.MUL, X0, op.MUL, X1, X1), None),  # too long
    ],
)
def test_a_splice_changes_one_place_and_keeps_the_rest(prefix, best, whole):
    model = Toy()
    sequences, context = Sequences(model, TpsrSettings()), toy_context(model)
    for end in range(len(prefix)):
        sequences.choices([(context, prefix[:end])])

    def strategy():
        (wholes,) = yield from splice(sequences, [(context, prefix)], [best])
        for each in wholes:
            yield context, each

    assert played(strategy()) == ([whole] if whole else [])


def test_after_its_opening_the_search_mends_the_best_sample_place_by_place():
    model, best = Toy(), (op.MUL, op.MUL, X1, X1, X1)

    def reward(tokens):
        return len(tokens) + sum(a == b for a, b in zip(tokens, best, strict=False))

    seen = played(
        mcts(Sequences(model, TpsrSettings()), [toy_context(model)], TpsrSettings()), reward
    )
    assert best not in seen[: TpsrSettings().opening]
    assert max(seen, key=reward) == best


def test_uct_weighs_value_against_visits():
    good, rare = _SearchNode((X0,), 0.9, 9), _SearchNode((X1,), 0.5, 1)
    root = _SearchNode((), 0.9, 10, [good, rare], [])
    # The two are level at β = 0.4 / (√ln 10 · (1 - 1/3)) = 0.395.
    assert root.select(0.39) == [root, good]
    assert root.select(0.40) == [root, rare]


def test_a_wide_beam_lists_every_valid_sequence_once():
    model = Toy()
    seen = played(beam_search(Sequences(model, TpsrSettings()), [toy_context(model)], 500))

    def is_valid(tokens):
        try:
            Formula.from_json({"tokens": list(map(op.token_name, tokens)), "constants": []})
        except ValueError:
            return False
        nested = Limits(not_inside=frozenset({(op.SIN, op.SIN)}))
        return nested.admits(Formula(tokens), 0)

    every = (t for n in range(1, 6) for t in itertools.product(TOY, repeat=n))
    assert sorted(seen) == sorted(filter(is_valid, every))
    assert seen[:2] == [(X0,), (X1,)]


def test_sampling_follows_the_model():
    model, rng = Toy(), np.random.default_rng(0)
    seen = played(sampling(Sequences(model, TpsrSettings()), [toy_context(model)], 2000, rng))
    for token, probability in TOY.items():
        assert np.mean([s[0] == token for s in seen]) == pytest.approx(probability, abs=0.035)


@pytest.mark.parametrize("cache", ["top_k_cache", "sequence_cache"])
def test_each_cache_saves_model_calls(cache):
    plain = replace(PAPER, top_k_cache=False, sequence_cache=False)
    runs = []
    for settings in (plain, replace(plain, **{cache: True})):
        model = Toy()
        seen = played(mcts(Sequences(model, settings), [toy_context(model)], settings), len)
        runs.append((seen, model.steps))
    assert runs[1][0] == runs[0][0]
    assert runs[1][1] < runs[0][1]


@pytest.mark.parametrize(
    "keys",
    [
        {"bags": 4, "opening": 5},
        pytest.param({"opening": 0, "rollouts": 4, "k": 2, "beam": 2}, marks=pytest.mark.slow),
    ],
)
def test_caching_changes_no_answer(keys):
    outcomes = []
    for top_k, sequence in itertools.product((True, False), repeat=2):
        front = front_of(hard, 3)
        caches = {"top_k_cache": top_k, "sequence_cache": sequence}
        _, spent = decoded(front, 70, stop_r2=1, **keys, **caches)
        outcomes.append((front.to_json(), spent))
    assert len(outcomes[0][0]) > 1
    assert all(outcome == outcomes[0] for outcome in outcomes)


def test_the_reward_is_equation_1_after_fitting():
    rng = np.random.default_rng(0)
    X = rng.uniform(1, 2, (100, 1))
    y = 5 + X[:, 0] ** 4
    fit = BagFitter(Rows(X, y, np.ones(100)), 1e-11, Limits(), replace(PAPER, lam=0.5), 0).fit(
        (X0,), None
    )
    line = np.polyval(np.polyfit(X[:, 0], y, 1), X[:, 0])
    nmse = np.mean((y - line) ** 2) / np.mean(y**2)
    assert fit.reward == pytest.approx(1 / (1 + nmse) + 0.5 * math.exp(-1 / 200))


def test_the_default_reward_tells_a_law_from_a_shorter_approximation():
    X = np.random.default_rng(0).uniform(1, 2, (100, 1))
    rows, law = Rows(X, 50 + X[:, 0] * np.exp(X[:, 0]), np.ones(100)), (op.MUL, X0, op.EXP, X0)
    for settings, prefers_law in ((TpsrSettings(), True), (PAPER, False)):
        fitter = BagFitter(rows, 1e-11, Limits(), settings, 0)
        assert (fitter.fit(law, None).reward > fitter.fit((X0,), None).reward) == prefers_law


@pytest.mark.parametrize(
    "whole", ["exp(-{k}*a) + {hole}", "exp(-{k}*a)*{hole}", "a + 2/sqrt({k}*a + {hole})"]
)
def test_the_model_fills_a_hole_and_the_other_constants_are_refitted(whole):
    def gapped(k):
        formula = parse(whole.format(k=k, hole="b"), ["a", "b"])
        hole = formula.tokens.index(X1)
        return Gapped(Gapped(formula, hole).filled(constant(1)), hole)

    X = np.random.default_rng(0).uniform(1, 2, (100, 2))
    y = parse(whole.format(k=1.3, hole="sin(b)"), ["a", "b"]).evaluate(X)
    rows = Rows(X, y, np.ones(100))
    np.testing.assert_allclose(gapped(1.3).remainder(rows).y, np.sin(X[:, 1]))
    fitter = BagFitter(rows, 1e-11, Limits(), TpsrSettings(), 0, gapped(1.2))
    fit = fitter.fit((op.SIN, X1), None)
    np.testing.assert_allclose(fitter.formula(fit).evaluate(X), rows.y, rtol=1e-6)


def test_each_term_of_a_fit_is_sometimes_kept_alone_and_some_holes_are_inside_its_functions():
    front = front_of(lambda a, b, c: a * a + 3 * np.log(b) + 0.1 * np.sin(3 * c), 3)
    assert draw_gapped(front, np.random.default_rng(0)) is None
    front.offer(parse("a*a + 3*log(b)", ["a", "b", "c"]), "given")
    drawn = [draw_gapped(front, np.random.default_rng(seed)) for seed in range(60)]
    kept = {tuple(sorted(each.formula.variables)) for each in drawn if not each.is_inner}
    assert kept == {(0,), (1,), (0, 1)}
    in_logarithm = parse("a*a + 3*log(b + c)", ["a", "b", "c"]).evaluate(front.problem.train.X)
    filled = [each.filled(variable(2)).evaluate(front.problem.train.X) for each in drawn]
    assert any(np.allclose(values, in_logarithm) for values in filled)


@pytest.mark.slow
def test_reading_residuals_improves_a_fit_that_the_model_could_not_write():
    known, errors = parse("30*sin(a*b)/(1 + a*a) + 20*log(a + b*b)", ["a", "b"]), []
    for residuals in (0, 1):
        front = front_of(lambda a, b: known.evaluate(np.column_stack([a, b])) + a / np.exp(b), 2)
        front.offer(known, "given")
        decoded(front, residuals=residuals, bags=6, opening=10)
        errors.append(front.members[-1].error)
    assert errors[1] < errors[0] / 3


def test_a_skeleton_gets_its_signs_and_scales_from_the_fitter():
    rng = np.random.default_rng(0)
    X = rng.uniform(1, 2, (100, 2)) * [1e3, 1e-4]
    y = 7 * np.exp(-X[:, 0] / 800) * (1 - 3e3 * X[:, 1])
    fitter = BagFitter(Rows(X, y, np.ones(100)), 1e-11, Limits(), TpsrSettings(), 0)
    fit = fitter.fit((op.MUL, op.EXP, X0, op.ADD, op.CONST, X1), None)
    np.testing.assert_allclose(fitter.formula(fit).evaluate(X), y, rtol=1e-6)


@pytest.mark.parametrize("strategy", ["mcts", "beam", "sampling"])
def test_every_rollout_keeps_to_the_limits(strategy, monkeypatch):
    operators = frozenset({op.ADD, op.MUL, op.EXP, op.LOG})
    limits = Limits(operators, 14, 1, required=frozenset({3}))
    seen, fit = [], Bag.fit

    def watched(bag, tokens):
        inputs = [op.VARIABLE + column for column in bag._columns]
        seen.append(tuple(inputs[t - op.VARIABLE] if t >= op.VARIABLE else t for t in tokens))
        return fit(bag, tokens)

    monkeypatch.setattr(Bag, "fit", watched)
    front = front_of(lambda a, b, c, _: hard(a, b, c), 4, limits=limits)
    decoded(front, strategy=strategy, bags=2)
    assert len(seen) > 10
    for tokens in seen:
        stored = {
            "tokens": list(map(op.token_name, tokens)),
            "constants": [1.5] * tokens.count(op.CONST),
        }
        assert {token for token in tokens if token < op.CONST} <= operators
        assert limits.admits(Formula.from_json(stored), len(tokens))


@pytest.mark.parametrize("strategy", ["mcts", "beam", "sampling"])
def test_limits_that_no_formula_meets_end_the_search(strategy):
    limits = Limits(frozenset({op.EXP}), required=frozenset({0, 1}))
    decode, spent = decoded(front_of(np.add, 2, limits=limits), strategy=strategy, bags=2)
    assert decode.finished
    assert spent == 0


@pytest.mark.parametrize(
    ("law", "d"),
    [
        (lambda a, b, c: 2.5 * a * b**2 / c, 3),
        (lambda a, b: a * np.exp(-0.7 * b), 2),
        (lambda a, b: 3 * a / (1.4 + b), 2),
    ],
)
def test_the_shipped_weights_recover_simple_laws(law, d):
    front = front_of(law, d)
    decoded(front, stop_r2=1)
    assert front.exact
    assert front.best.found_by == "tpsr"


def test_the_controller_can_be_decoded_too():
    front = front_of(lambda a, b: 2 * a * b, 2)
    decoded(front, model="controller", stop_r2=1)
    assert front.exact


def test_no_bag_is_begun_once_a_formula_fits():
    for stop_r2, bags in ((0.99, 1), (1, 3)):
        decode, _ = decoded(front_of(np.multiply, 2, noise=0.02), stop_r2=stop_r2, bags=3)
        assert decode.finished
        assert decode.state()["position"][1] == bags


def test_a_restored_search_goes_on_from_its_bag():
    whole, parts = front_of(hard, 3), front_of(hard, 3)
    _, total = decoded(whole, bags=2, stop_r2=1)
    _, first_bag = decoded(front_of(hard, 3), bags=1, stop_r2=1)
    paused, spent = decoded(parts, first_bag + 1, bags=2, stop_r2=1)
    assert (spent, paused.finished) == (first_bag + 1, False)
    resumed = Decode(parts, TpsrSettings(bags=2, stop_r2=1), np.random.default_rng(5))
    resumed.restore(paused.state())
    resumed.run(budget := Budget())
    assert budget.spent == total - first_bag
    assert parts.best.score <= whole.best.score


def test_wide_tables_keep_inputs_that_correlation_would_miss():
    rng = np.random.default_rng(0)
    X = rng.uniform(-1, 1, (800, 25))
    rows = Rows(X, X[:, 20] ** 2 + X[:, 13] * X[:, 17], np.ones(800))
    chosen = choose_inputs(rows, 4, frozenset({24}))
    assert chosen.tolist() == [13, 17, 20, 24]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("count", "scale"), [(2, 1.0), (300, 0.0), (300, 1e300)])
def test_inputs_are_chosen_among_ties_and_constants(count, scale):
    X = np.random.default_rng(0).integers(2, size=(count, 15)) * 1e-200
    X[:, :3] = 7
    y = (X[:, 12] > X[:, 9]) * scale
    chosen = choose_inputs(Rows(X, y, np.ones(count)), 2, frozenset()).tolist()
    assert chosen == ([9, 12] if scale > 1 else [0, 1])


def test_a_wide_table_is_answered_in_its_own_columns():
    front = front_of(lambda *x: x[11] * x[13], 14)
    decode, _ = decoded(front, stop_r2=1)
    assert front.exact
    assert front.best.formula.variables == {11, 13}
    assert "of 14" in decode.notes[0]


@pytest.mark.parametrize(("rows", "value"), [(3, 1.0), (60, 0.0), (60, 1e200)])
def test_tiny_tables_and_constant_columns_do_no_harm(rows, value):
    rng = np.random.default_rng(0)
    X = np.column_stack([np.full(rows, value), rng.uniform(-1, 1, rows)])
    front = CurveFront(make_problem(X, 3 * X[:, 1], split_rows(rows, rng)), Limits())
    decoded(front, bags=2)
    assert front.members[-1].error < 1e-6


@pytest.mark.parametrize(
    ("target", "message"),
    [("no_such.module", "cannot be imported"), ("math.pi", "neither"), ("builtins.str", "lacks")],
)
def test_a_bad_target_is_named(target, message):
    with pytest.raises(UsageError, match=message):
        search.load_model(TpsrSettings(_target_=target))
