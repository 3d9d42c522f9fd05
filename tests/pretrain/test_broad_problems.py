"""`generator=broad`: what its problems are like, and that their skeletons are true of them."""

import runpy
import zlib
from pathlib import Path

import numpy as np
import pytest

from udsr_cli.cli.main import main
from udsr_cli.expression import operators as op
from udsr_cli.expression.limits import Limits
from udsr_cli.expression.parsing import parse
from udsr_cli.likelihoods.rows import Rows
from udsr_cli.networks.transformer import vocabulary
from udsr_cli.networks.transformer.stepping import TransformerModel
from udsr_cli.networks.weights import SHIPPED, load_weights
from udsr_cli.pretrain.problems.broad import draw_remainder, draw_short, draw_tree
from udsr_cli.pretrain.problems.forms import OFFSET, count_inputs, prior_form
from udsr_cli.pretrain.problems.pieces import Dice
from udsr_cli.pretrain.problems.skeletons import skeleton
from udsr_cli.pretrain.settings import TransformerSettings
from udsr_cli.pretrain.transformer.broad_examples import BroadExamples
from udsr_cli.pretrain.transformer.task import TransformerTask
from udsr_cli.proposers.decoding.fitter import BagFitter
from udsr_cli.proposers.decoding.settings import TpsrSettings

SCRIPTS = Path(__file__).parents[2] / "scripts"
TRANSFORMER = SHIPPED / "transformer.safetensors"
X_SIGNS = np.array([[1.0, 1.0, -1.0]])  # a and b are positive, and s is signed


def spelling(text):
    tokens = skeleton(parse(text, ("a", "b", "s")), X_SIGNS)
    return tokens and " ".join(map(op.token_name, tokens))


def holds_nested_sinusoids(formula):
    def depth(token, *depths):
        return max(depths) + (token in (op.SIN, op.COS))

    return formula.fold(lambda _: 0, lambda _: 0, depth) > 1


@pytest.mark.parametrize(
    ("expected", "texts"),
    [
        ("mul x0 add const x1", ["a*(2 + b)", "3*a*b - a + 7", "a*b*(1 + 2/b)"]),
        ("div x1 x0", ["(a + b)/a", "2*b/a"]),
        ("add x0 add mul x0 x1 x2", ["s + a*(1 - b)", "a + 2*a*b + s"]),
        ("div mul x0 x1 add x0 x1", ["1/(1/a + 2/b)", "a*b/(a + b)", "a/(1 + 3*a/b)"]),
        ("div x0 sqrt add square x0 square x1", ["1/sqrt(1 - (b/a)**2)", "a/sqrt(a*a + b*b)"]),
        ("sin add const x2", ["cos(2*s + 1)", "sin(1 - s)"]),
        ("cos x2", ["cos(2*s)", "3 - cos(-s)"]),
        ("log div x0 x1", ["log(2*b/a)", "log(a/b)", "log(3*a**2/b**2)"]),
        ("mul x1 exp x0", ["b*exp(1 - a)", "b/exp(a)"]),
        ("add exp x0 exp x0", ["exp(-a) + 2*exp(-3*a)"]),
        ("mul x2 square x2", ["s**3", "s*s*s"]),
        ("pow x0 const", ["a**3", "a**1.7"]),
        ("div const add const div const pow x0 const", ["1/(1 + (2/a)**1.7)"]),
        (None, ["3", "a - a", "a**b"]),
    ],
)
def test_one_family_has_one_skeleton(expected, texts):
    assert {spelling(text) for text in texts} == {expected}


def test_the_fitter_gets_most_short_laws_back_from_their_skeletons():
    rng, errors = np.random.default_rng(0), []
    for d in [1, 2, 3] * 20:
        formula, X, _ = draw_short(d, 50, rng)
        rows = Rows(X, formula.evaluate(X), np.ones(50))
        fitter = BagFitter(rows, 1e-11, Limits(), TpsrSettings(), 0)
        errors.append(fitter.fit(skeleton(formula, X), None).error)
    assert np.mean(np.array(errors) < 1e-3) > 0.7


def test_trees_are_long_and_reuse_inputs_that_are_often_signed():
    rng = np.random.default_rng(0)
    trees = [draw_tree(3, 100, rng) for _ in range(300)]
    exact = [np.allclose(formula.evaluate(X), y, 1e-9, 0) for formula, X, y in trees]
    assert 0.65 < np.mean(exact) < 0.85  # the rest have noise
    assert all(X.shape == (100, 3) and np.isfinite(y).all() for _, X, y in trees)
    assert np.median([len(skeleton(formula, X) or ()) for formula, X, _ in trees]) >= 15
    assert np.mean([sum(t >= op.VARIABLE for t in f.tokens) > 3 for f, _, _ in trees]) > 0.85
    assert 0.35 < np.mean([X.min() < 0 for _, X, _ in trees]) < 0.7
    assert sum(holds_nested_sinusoids(formula) for formula, _, _ in trees) > 15


def test_some_trees_oscillate_many_times():
    rng, turns = np.random.default_rng(0), []
    for _ in range(150):
        formula, X, _ = draw_tree(1, 400, rng)
        slopes = np.diff(formula.evaluate(np.sort(X, axis=0)))
        turns.append(np.count_nonzero(slopes[1:] * slopes[:-1] < 0))
    assert np.median(turns) < 6
    assert 0.05 < np.mean(np.array(turns) > 12) < 0.4


def test_a_remainder_follows_its_formula_but_is_seldom_just_that():
    rng, correlations = np.random.default_rng(0), []
    for d in [1, 2, 4] * 50:
        formula, X, y = draw_remainder(d, 100, rng)
        correlations.append(np.corrcoef(formula.evaluate(X), y)[0, 1])
    assert min(correlations) > 0.5
    assert np.mean(np.array(correlations) < 0.9999) > 0.5


def test_forms_have_the_priors_frequencies():
    """The oracle is the corpus that the prior was counted from."""
    corpus = list(runpy.run_path(SCRIPTS / "learn_prior.py")["formulas"]())
    dice = Dice(np.random.default_rng(0))
    forms = [prior_form(2, dice) for _ in range(1500)]
    assert min(map(count_inputs, forms)) == 2

    def holds(form, tokens):
        return form[0] in tokens or any(holds(p, tokens) for p in form[1:] if isinstance(p, tuple))

    several = [formula for formula in corpus if sum(t >= op.VARIABLE for t in formula.tokens) > 1]
    for tokens in ({op.EXP}, {op.LOG}, {op.SIN, op.COS}):
        expected = np.mean([not tokens.isdisjoint(formula.tokens) for formula in several])
        assert np.mean([holds(form, tokens) for form in forms]) == pytest.approx(expected, abs=0.08)
    assert 0.1 < np.mean([OFFSET in form for form in forms]) < 0.4


def test_short_tables_are_noisy_and_may_have_replicates():
    rng = np.random.default_rng(0)
    tables = [draw_short(1, 12, rng) for _ in range(100)]
    assert sum(not np.allclose(f.evaluate(X), y, 1e-9, 0) for f, X, y in tables) > 85
    assert 20 < sum(len(np.unique(X)) < 12 for _, X, _ in tables) < 60
    counts = [BroadExamples(48).row_count(1, rng) for _ in range(500)]
    assert (min(counts), max(counts)) == (8, 200)


def test_any_width_gives_finite_summaries_and_whole_skeletons():
    task, rng = TransformerTask(TransformerSettings(generator="broad")), np.random.default_rng(0)
    for d in range(1, 11):
        group = task._group(d, 24, 1 + d % 2, rng)
        assert all(np.isfinite(part).all() for part in group.prepared)
        for words in group.words:
            tokens = vocabulary.TOKENS[words[words >= 0]]
            assert sum(op.arity(token) - 1 for token in tokens) == -1
            assert len(tokens) <= 48 and tokens.max() < op.VARIABLE + d


@pytest.mark.parametrize(
    ("generator", "checksums"),
    [("laws", [781362497, 1180874734]), ("hard", [2332378385, 2838077839])],
)
def test_stored_trainings_keep_their_problems(generator, checksums):
    task = TransformerTask(TransformerSettings(generator=generator, batch_size=32))
    batch = task.make_batch(np.random.default_rng(0))
    assert [zlib.crc32(group.words.tobytes()) for group in batch] == checksums


def test_a_broad_training_from_the_shipped_weights_resumes_to_the_same_bits(tmp_path):
    command = ["pretrain", "model=transformer", f"start_from={TRANSFORMER}", "device=cpu"]
    command += ["transformer.generator=broad", "transformer.batch_size=4", "threads=1"]
    for name, steps in (("whole", 3), ("broken", 2), ("broken", 3)):
        assert main([*command, f"budget.steps={steps}", f"out={tmp_path / name}"]) == 0
    whole, broken = (load_weights(tmp_path / name, "transformer") for name in ("whole", "broken"))
    np.testing.assert_equal(whole.arrays, broken.arrays)
    assert whole.training["curve"][-1]["generator"] == "broad"


def test_the_scripts_loss_is_that_of_the_searchs_own_network():
    script = runpy.run_path(SCRIPTS / "form_losses.py")
    problems = list(script["fresh"]("prior", 6))
    asked, model = list(script["questions"](problems)), TransformerModel(TRANSFORMER)

    def nats(X, y, words):
        state, total = model.start(Rows(X, y, np.ones(len(y)))), 0.0
        for word in words:
            total += np.logaddexp.reduce(state.word_logits) - state.word_logits[word]
            (state,) = model.advance([state], [int(vocabulary.TOKENS[word])])
        return total

    expected = [
        min(nats(X, y, words) for words in question.spellings)
        for (_, X, y), question in zip(problems, asked, strict=True)
    ]
    assert script["losses"](script["load"](TRANSFORMER), asked) == pytest.approx(expected, abs=0.02)
