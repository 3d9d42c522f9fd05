"""The controller's label for a tree: one order of its terms and factors, so none must be guessed.

Sums and products become chains that lean right, with their short members first: the controller
sees a slot's parent and left sibling, so only then does it see the inputs that it has drawn.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from udsr_cli.expression.operators import ADD, CONST, DIV, EXP, MUL, ONE, POW, SUB, arity
from udsr_cli.pretrain.problems.spelling import Spelling, chain


class _Term(NamedTuple):
    negative: bool
    has_coefficient: bool
    above: tuple[Spelling, ...] = ()
    below: tuple[Spelling, ...] = ()


class _Redundant(Exception):
    """The tree holds the like of x/x or x - x."""


def label(tokens: Sequence[int], any_units: bool) -> Spelling | None:
    """The tree without what the search fits for free: an intercept, and the terms' coefficients.

    With `any_units`, it gets the constants that it needs if its inputs are rescaled.
    None if the tree is redundant.
    """
    try:
        terms = _terms(iter(tokens), any_units)
        bare = [
            _product(_Term(False, False, t.above, t.below)) for t in terms if t.above or t.below
        ]
        return _chain(ADD, SUB, bare, []) if len(set(bare)) == len(bare) > 0 else None
    except _Redundant:
        return None


def _terms(tokens: Iterator[int], any_units: bool) -> list[_Term]:
    token = next(tokens)
    if token in (CONST, ONE):
        return [_Term(False, token == CONST)]
    if not arity(token):
        return [_Term(False, False, ((token,),))]
    first = _terms(tokens, any_units)
    second = _terms(tokens, any_units) if arity(token) == 2 else []
    if token == ADD:
        return first + second
    if token == SUB:
        return first + [_Term(not term.negative, *term[1:]) for term in second]
    if token in (MUL, DIV):
        a, b = (
            terms[0] if len(terms) == 1 else _Term(False, False, (_sum(terms, any_units),))
            for terms in (first, second)
        )
        above, below = (b.above, b.below) if token == MUL else (b.below, b.above)
        return [
            _Term(False, a.has_coefficient or b.has_coefficient, a.above + above, a.below + below)
        ]
    tree = (token, *_sum(first, any_units, needs_scale=token >= EXP))
    return [_Term(False, False, (tree + _sum(second, False) if token == POW else tree,))]


def _sum(terms: list[_Term], any_units: bool, needs_scale: bool = False) -> Spelling:
    if len({(frozenset(term.above), frozenset(term.below)) for term in terms}) < len(terms):
        raise _Redundant
    if any_units:  # one term sets the scale, unless a function needs its own
        terms = sorted(terms, key=lambda term: (term.negative, len(term.above) + len(term.below)))
        free = 0 if needs_scale else 1
        terms[free:] = [_Term(t.negative, True, t.above, t.below) for t in terms[free:]]
    signed = [(t.negative and not t.has_coefficient, _product(t)) for t in terms]
    return _chain(ADD, SUB, *([tree for n, tree in signed if n == side] for side in (False, True)))


def _product(term: _Term) -> Spelling:
    if not set(term.above).isdisjoint(term.below):
        raise _Redundant
    above = [(CONST,), *term.above] if term.has_coefficient else term.above or [(ONE,)]
    return _chain(MUL, DIV, above, term.below)


def _chain(
    join: int, inverse: int, members: Sequence[Spelling], inverted: Sequence[Spelling]
) -> Spelling:
    """a·(b·(c/(d·e))), and likewise for sums."""
    ordered = sorted(members, key=lambda member: (len(member), member))
    if inverted:
        ordered[-1] = (inverse, *ordered[-1], *_chain(join, inverse, inverted, []))
    return chain(join, ordered)
