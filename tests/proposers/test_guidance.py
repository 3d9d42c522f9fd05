"""How the networks steer GP, and how the controller keeps its pre-training."""

import numpy as np
import pytest

from udsr_cli.expression import operators as op
from udsr_cli.expression.limits import Limits
from udsr_cli.expression.parsing import parse
from udsr_cli.fitting.budget import Budget
from udsr_cli.fitting.problem import make_problem, split_rows
from udsr_cli.networks.settings import LsptSettings
from udsr_cli.proposers.dsr_gp.dsr import Dsr
from udsr_cli.proposers.dsr_gp.finetune import Finetune, search_grammar
from udsr_cli.proposers.dsr_gp.narrowing import within
from udsr_cli.proposers.dsr_gp.native_gp import breed, make_breeder
from udsr_cli.proposers.dsr_gp.population import empty_population
from udsr_cli.proposers.dsr_gp.scoring import Scorer
from udsr_cli.proposers.dsr_gp.seeding import as_population
from udsr_cli.proposers.dsr_gp.settings import DsrSettings, GpSettings
from udsr_cli.proposers.protocol import News
from udsr_cli.proposers.settings import SearchSettings
from udsr_cli.selection.curve_front import CurveFront

NAMES = ["x", "y"]
GRAMMAR = search_grammar(SearchSettings(), Limits(), 2)


def trees(*texts):
    population = as_population([parse(text, NAMES) for text in texts], GRAMMAR, False)
    assert len(population.lengths) == len(texts)
    return population


def problem_of(law, loss="auto"):
    rng = np.random.default_rng(0)
    X = rng.uniform(0.5, 3, (200, 2))
    return make_problem(X, parse(law, NAMES).evaluate(X), split_rows(200, rng), loss=loss)


def sequences(population):
    return [tuple(t[:n]) for t, n in zip(population.tokens, population.lengths, strict=True)]


def mutants(donors):
    parents, offspring = trees("x*y + x/y"), empty_population(2000, GRAMMAR.max_length)
    settings = GpSettings(crossover=0, mutation=1)
    breed(parents, offspring, 0, 2000, 0, make_breeder(GRAMMAR, settings, donors))
    return sequences(offspring)


def test_mutations_draw_the_guides_tokens_and_still_try_the_others():
    breeders = (
        make_breeder(GRAMMAR, GpSettings(), each) for each in (trees(), trees("log(x)", "log(y)*x"))
    )
    plain, guided = (np.bincount(b.operators.pool) / len(b.operators.pool) for b in breeders)
    assert guided[op.LOG] > 2 * plain[op.LOG]
    assert 0 < guided[op.SIN] < 0.7 * plain[op.SIN]


def test_mutations_borrow_whole_subtrees():
    donors = trees("exp(sqrt(y)/(x + log(y)))")
    (part,) = sequences(donors)

    def borrowers(guide):
        return sum(t[i : i + len(part)] == part for t in mutants(guide) for i in range(len(t)))

    assert borrowers(trees()) == 0
    assert borrowers(donors) > 10


def test_no_donor_has_a_token_that_the_round_lacks():
    narrow = search_grammar(SearchSettings(), Limits(frozenset({op.ADD, op.MUL})), 2)
    assert sequences(within(trees("x*y", "sin(x)*y"), narrow)) == sequences(trees("x*y"))


@pytest.mark.parametrize(("guidance", "is_found"), [(1, True), (0, False)])
def test_drafts_that_each_hold_a_part_of_the_law_are_bred_into_it(guidance, is_found):
    first, second = "sin(x*y)/(x + y*y)", "log(y + exp(x/y))"
    front = CurveFront(problem_of(f"{first}*{second}"), Limits())
    settings = SearchSettings(lspt=LsptSettings(enabled=False), gp=GpSettings(guidance=guidance))
    seeds = [parse(text, NAMES) for text in (f"{first}*x", f"y*{second}")]
    Finetune(front, settings, np.random.default_rng(0)).step(
        News(seeds=seeds), Budget(None, 50_000)
    )
    assert front.exact == is_found


@pytest.mark.parametrize(("anchor", "is_kept"), [(1, True), (0, False)])
def test_an_anchored_round_samples_as_before_any_learning(anchor, is_kept):
    problem, settings = problem_of("x*exp(y)"), DsrSettings(anchor=anchor, learning_rate=0.02)
    dsr = Dsr(GRAMMAR, settings, LsptSettings(), problem, np.random.default_rng(0))
    series = trees("x + sin(x + y*y)*y + sin(y)*x*x + cos(x)*y*y")
    Scorer(problem, 64, GRAMMAR, SearchSettings()).score(series, 0, 1, 0)
    before = dsr.sample(GRAMMAR).lengths.mean()
    for _ in range(60):
        dsr.learn(series)
    assert (dsr.sample(GRAMMAR).lengths.mean() == pytest.approx(before, rel=0.2)) == is_kept


def test_the_queue_is_judged_by_the_present_scorer_alone():
    problems = [problem_of("exp(3*x) + y", loss) for loss in ("absolute", "relative")]
    old, new = (Scorer(problem, 64, GRAMMAR, SearchSettings()) for problem in problems)
    dsr = Dsr(GRAMMAR, DsrSettings(), LsptSettings(False), problems[0], np.random.default_rng(0))
    queued, fresh = trees("x*x*x"), trees("x*x*x")
    old.score(queued, 0, 1, 0)
    new.score(fresh, 0, 1, 0)
    dsr.rescore(old)
    dsr.enqueue(queued)
    dsr.rescore(new)
    assert dsr.queue.errors[0] == pytest.approx(fresh.errors[0])
    assert queued.errors[0] != pytest.approx(fresh.errors[0])
