"""Whose turn it is."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

from udsr_cli.engine.board import Board
from udsr_cli.engine.queue import Queue
from udsr_cli.expression.formula import variable
from udsr_cli.expression.limits import Limits
from udsr_cli.expression.parsing import parse
from udsr_cli.fitting.problem import make_problem, split_rows
from udsr_cli.models.curve import Curve
from udsr_cli.proposers.protocol import Method, StepOutput, Task
from udsr_cli.proposers.settings import ProposerSettings
from udsr_cli.proposers.subproblems import Node, Split, Tree


def problem(inputs):
    rng = np.random.default_rng(0)
    X = rng.uniform(1, 2, (100, inputs))
    return make_problem(X, np.exp(X[:, 0]), split_rows(100, rng))


def tree_of(*inputs):
    nodes = [Node(problem(n), 0, tuple(map(variable, range(n)))) for n in inputs]
    splits = [Split(0, (i + 1,), variable(9), "scaling") for i in range(len(nodes))]
    return Tree([Node(problem(9)), *nodes], splits)


def board_of(*inputs):
    settings = ProposerSettings()
    settings.answer.patience = None
    board = Board(Task(problem(9), Limits(), settings))
    board.graft(0, tree_of(*inputs))
    return board


def method(name, weight=1.0, **traits):
    return Method(name, "linear", None, lambda task: weight, **traits)


def step(queue, board, gains=False, finished=False, tree=None):
    entry = queue.waiting()[0]
    best = board.fronts[entry.node].best
    queue.take(entry, 0, 1)
    entry.busy.clear()
    fits = [replace(best, nll=best.nll - 50, error=best.error / 2)] if gains else []
    queue.settle(entry, StepOutput(fits, tree, (), finished), 1, 1)
    return entry.method.name, entry.node


def turns(board, methods, gaining=(), count=300):
    queue = Queue(board, methods)

    def gains():
        entry = queue.waiting()[0]
        return entry.method.name in gaining or entry.node in gaining

    return [step(queue, board, gains()) for _ in range(count)]


def test_the_smallest_sub_problem_goes_first_and_the_root_last():
    assert [node for _, node in turns(board_of(2, 1, 3), [method("a")], count=4)] == [2, 1, 3, 0]


def test_time_follows_the_weights_while_none_gains():
    taken = Counter(turns(board_of(), [method("a", 3), method("b", 1)], count=1000))
    assert taken["a", 0] / taken["b", 0] == pytest.approx(3, rel=0.15)


@pytest.mark.parametrize("parts", [0, 2, 6])
def test_no_method_waits_longer_for_its_first_turn_among_many_sub_problems(parts):
    taken = turns(board_of(*[1] * parts), [method("a", 4), method("b", 1, delay=1)], count=30)
    assert [name for name, _ in taken].index("b") <= 8


def test_once_it_is_late_a_method_that_has_had_no_turn_goes_first():
    board = board_of()
    queue = Queue(board, [method("a", 10), method("b", 1, delay=3)])
    assert step(queue, board) == ("a", 0)
    assert queue.waiting()[0].method.name == "a"
    assert queue.waiting(untried_first=True)[0].method.name == "b"


def test_a_method_that_gains_nothing_fades_as_fast_among_many_sub_problems():
    def idle_turns(board):
        taken = turns(board, [method("a"), method("b")], gaining={"b"}, count=60)
        return sum(name == "a" for name, _ in taken)

    assert idle_turns(board_of(*[1] * 6)) == idle_turns(board_of()) < 20


def test_seeds_bring_their_breeder_as_much_time_as_they_took():
    queue = Queue(board_of(), [method("writer", 2), method("breeder", breeds=True), method("c")])
    taken = Counter()
    for _ in range(1500):
        entry = queue.waiting()[0]
        name = entry.method.name
        queue.take(entry, 0, 1)
        entry.busy.clear()
        queue.settle(
            entry, StepOutput([], None, (), False, [variable(0)] * (name == "writer")), 1, 1
        )
        taken[name] += 1
    assert taken["breeder"] == pytest.approx(taken["c"] + taken["writer"], rel=0.15)


def test_time_goes_to_the_method_and_the_sub_problem_that_gain_but_none_starves():
    taken = Counter(turns(board_of(), [method("a"), method("b")], gaining={"b"}))
    assert taken["b", 0] > 3 * taken["a", 0] > 60
    taken = Counter(turns(board_of(1, 2), [method("a")], gaining={2}))
    assert taken["a", 2] > 3 * taken["a", 1] > 60


def test_the_root_keeps_a_share_among_many():
    taken = Counter(turns(board_of(*[1] * 8), [method("a")]))
    assert taken["a", 0] > 1.5 * taken["a", 1] > 0


def test_a_solved_sub_problem_gets_nothing():
    board = board_of(1, 2)
    board.fronts[1].insert(board.fronts[1].judge.assess(Curve.of(parse("exp(x)", "x")), "gp"))
    assert {node for _, node in turns(board, [method("a")])} == {0, 2}


def test_a_finished_method_returns_only_if_it_asks_to_and_the_answer_has_changed():
    board = board_of()
    queue = Queue(board, [method("returns", returns=True), method("once"), method("endless")])
    assert [step(queue, board, finished=True)[0] for _ in range(2)] == ["returns", "once"]
    assert {step(queue, board)[0] for _ in range(20)} == {"endless"}
    step(queue, board, gains=True)
    assert {step(queue, board)[0] for _ in range(20)} == {"endless", "returns"}


def test_new_parts_are_joined_at_once_and_examined_in_their_turn():
    board = board_of()
    examine = Method("examine", "simplify", None, lambda task: not task.is_examined)
    queue = Queue(board, [examine, method("join", joins=True), method("search", delay=2)])
    assert step(queue, board, finished=True, tree=tree_of(2)) == ("examine", 0)
    assert step(queue, board, finished=True) == ("join", 0)
    assert step(queue, board, finished=True) == ("examine", 1)
    assert step(queue, board, gains=True) == ("search", 1)
    assert step(queue, board, finished=True) == ("join", 0)


@pytest.mark.parametrize(
    ("law", "beside_gp", "least", "most"),
    [("3*x", True, 0, 0), ("3*x + 2*sin(5*x)*exp(x) + log(x)", True, 1, 9), ("3*x", False, 12, 12)],
)
def test_beside_gp_a_short_answer_with_only_noise_left_needs_no_decoding(
    law, beside_gp, least, most
):
    rng, formula = np.random.default_rng(0), parse(law, "x")
    X = rng.uniform(1, 2, (60, 1))
    noisy = make_problem(X, formula.evaluate(X) + rng.normal(0, 0.01, 60), split_rows(60, rng))
    board = Board(Task(noisy, Limits(), ProposerSettings()))
    board.root.insert(board.root.judge.assess(Curve.of(formula), "gp"))
    queue = Queue(board, [method("long", aims_long=True, delay=3), method("gp", breeds=beside_gp)])
    taken = Counter()
    while queue.waiting():
        taken[step(queue, board)[0]] += 1
    # Whichever goes first has its first turn taken for the answer's.
    assert least <= taken["long"] <= most + (most > 0)
    assert taken["gp"] >= 12
