"""What a run does with an answer that is partly right, or exact but long."""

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


def test_the_sure_terms_come_off_once_and_leave_a_sub_problem():
    proposer, findings = step(
        "residuals", "3*a - 2*b*b + sin(c)", "3*a - 2*b*b + 0.9734 - 0.4211*(c - 1.5731)**2"
    )
    rest = findings.tree.nodes[1].problem.train
    np.testing.assert_allclose(rest.y, np.sin(rest.X[:, 0]), atol=1e-12)
    assert rest.X.shape[1] == 1
    table = findings.tree.nodes[0].problem.train
    whole = findings.tree.splits[0].template.evaluate(np.column_stack([table.X, rest.y]))
    np.testing.assert_allclose(whole, table.y, atol=1e-12)
    assert proposer.step(News(), Budget()).tree is None


def test_terms_that_free_no_input_stay_on():
    _, findings = step("residuals", "3*a + sin(a*c/4)", "3*a + 0.3171*(a*c)**0.713")
    assert findings.tree is None


def test_a_long_exact_answer_gives_way_to_a_short_one():
    long = "(exp(a + log(b)) + c*exp(a)*(sin(b)**2 + cos(b)**2))/sqrt(exp(2*a))"
    _, findings = step("abridging", "b + c", long)
    (fit,) = findings.fits
    assert fit.exact and fit.size == 3


def test_a_part_gives_way_to_a_smaller_one_with_the_same_values():
    _, findings = step("shortening", "a/(exp(b*c) - 1)", "a/sqrt((1 - exp(b*c))**2)")
    shortest = min(findings.fits, key=lambda fit: fit.size)
    assert shortest.exact and op.SQRT not in shortest.formula.tokens
