"""Whose turn it is."""

from collections import Counter

from udsr_cli.stages.portfolio import Standing, next_node


def turns(shares, inputs, improving=(), count=200):
    standings, order = [Standing() for _ in shares], []
    for _ in range(count):
        order.append(node := next_node(standings, shares, inputs))
        standings[node].record(shares[node], gained=node in improving)
    return order


def test_the_smallest_goes_first_and_the_root_last():
    assert turns([0.4, 1, 1, 1], [5, 2, 1, 3], count=4) == [2, 1, 3, 0]


def test_turns_go_to_the_sub_problem_that_improves():
    taken = Counter(turns([0.4, 1, 1], [3, 1, 2], improving={2}))
    assert taken[2] > 3 * taken[1] > 0


def test_the_root_keeps_a_share_among_many_that_improve():
    taken = Counter(turns([0.4, *[1] * 8], [9, *[1] * 8], improving=range(1, 9)))
    assert taken[0] >= 200 // 5


def test_solved_and_finished_sub_problems_get_nothing():
    assert set(turns([0.4, 0, 1], [3, 1, 2])) == {0, 2}
    assert next_node([Standing(finished=True), Standing()], [1, 0], [2, 1]) is None
