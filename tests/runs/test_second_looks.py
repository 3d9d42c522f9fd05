"""What a run does with an answer that is exact but long."""

import numpy as np

from udsr_cli.expression import operators as op
from udsr_cli.expression.limits import Limits
from udsr_cli.expression.parsing import parse
from udsr_cli.fitting.budget import Budget
from udsr_cli.fitting.problem import make_problem, split_rows
from udsr_cli.proposers.methods import METHODS
from udsr_cli.proposers.protocol import News, Task
from udsr_cli.proposers.settings import ProposerSettings


def step(name, law, known):
    """One step of the method, on a front that holds the formula `known`."""
    rng = np.random.default_rng(0)
    X = rng.uniform(0.5, 3, (400, 3))
    problem = make_problem(X, parse(law, "abc").evaluate(X), split_rows(400, rng))
    front = Task(problem, Limits(), ProposerSettings()).front()
    assert front.offer(parse(known, "abc"), "gp")
    task = Task(problem, Limits(), ProposerSettings(), answer=front.best)
    assert METHODS[name].weight(task)
    proposer = METHODS[name].start(task, task.front(), rng)
    return proposer, proposer.step(News(front.fits), Budget())


def test_a_long_exact_answer_gives_way_to_a_short_one():
    long = "(exp(a + log(b)) + c*exp(a)*(sin(b)**2 + cos(b)**2))/sqrt(exp(2*a))"
    _, findings = step("abridging", "b + c", long)
    (fit,) = findings.fits
    assert fit.exact and fit.size == 3


def test_a_part_gives_way_to_a_smaller_one_with_the_same_values():
    _, findings = step("shortening", "a/(exp(b*c) - 1)", "a/sqrt((1 - exp(b*c))**2)")
    shortest = min(findings.fits, key=lambda fit: fit.size)
    assert shortest.exact and op.SQRT not in shortest.formula.tokens
