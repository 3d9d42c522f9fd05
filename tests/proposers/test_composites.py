"""The search for sums of standard models, and how it goes on from a checkpoint."""

import numpy as np
import pytest

from udsr_cli.catalogue.context import Context
from udsr_cli.expression.limits import Limits
from udsr_cli.fitting.budget import Budget
from udsr_cli.fitting.problem import make_problem, split_rows
from udsr_cli.proposers.composites.search import CompositeSearch
from udsr_cli.proposers.protocol import News, Task, packed, unpacked
from udsr_cli.proposers.settings import ProposerSettings

CENTRES = [2.0, 4.6, 7.5]


def resumed(state=None):
    """A new search on three peaks, as a new process would make it."""
    rng, x = np.random.default_rng(0), np.linspace(0, 10, 120)
    peaks = sum((2 + k) * np.exp(-3 * (x - centre) ** 2) for k, centre in enumerate(CENTRES))
    y = 1 + peaks + rng.normal(0, 0.02, len(x))
    problem = make_problem(x[:, None], y, split_rows(len(x), rng))
    task = Task(problem, Limits(), ProposerSettings(), context=Context())
    search = CompositeSearch(task, task.front(), rng)
    if state is not None:
        search.restore(state)
    return search


def test_a_search_that_is_resumed_again_and_again_finds_the_law_and_ends():
    whole, unbroken = resumed(), Budget()
    whole.run(unbroken)
    search = resumed()
    for _ in range(12):
        fits, search = search.front.fits, resumed(search.state())
        if search.step(News(fits), Budget(evaluations=unbroken.spent // 5)).finished:
            break
    assert search.finished
    answer = {each.name: each.value for each in search.front.best.model.parameters}
    assert [answer["m1"], answer["m2"], answer["m3"]] == pytest.approx(CENTRES, abs=0.01)
    assert search.front.best.score == pytest.approx(whole.front.best.score, abs=0.1)


def test_a_state_with_no_branches_starts_afresh_and_a_damaged_one_is_refused():
    search = resumed({"is_over": np.array(False)})
    search.run(Budget(evaluations=600))
    state = search.state()
    branches = unpacked(state["branches"])
    next(each for each in branches if each["sums"])["sums"][0]["parts"][0][1].pop()
    with pytest.raises(ValueError, match="do not match"):
        resumed(state | {"branches": packed(branches)})
