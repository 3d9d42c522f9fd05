"""Rollouts that change one place of the best sequence, and keep what follows it.

A greedy rollout writes the whole rest anew. Its reward then says more of that rest than of the
token under trial, and a good ending is lost with a bad beginning.
"""

from collections.abc import Generator, Sequence

from udsr_cli.expression import operators as op
from udsr_cli.expression.formula import Formula
from udsr_cli.expression.subtrees import Subtrees
from udsr_cli.proposers.decoding.sequences import Prefix, Request, Sequences

_OPEN = -1  # in a plan, a subtree that the model is to write


def splice(
    sequences: Sequences, requests: Sequence[Request], bests: Sequence[Prefix]
) -> Generator[None, float, list[list[Prefix]]]:
    """For each prefix, its whole sequence, or none if the grammar forbids that.

    Its best sequence must begin as it does, up to its last token, or be empty.
    """
    contexts, prefixes = [context for context, _ in requests], [prefix for _, prefix in requests]
    plans = {i: _plan(prefixes[i], best) for i, best in enumerate(bests)}
    while places := [i for i, plan in plans.items() if _OPEN in plan]:
        ranked = sequences.choices([(contexts[i], prefixes[i]) for i in places])
        for i, (allowed, _) in zip(places, ranked, strict=True):
            token, *rest = plans.pop(i)
            if token == _OPEN and allowed:
                token, rest = allowed[0], [_OPEN] * op.arity(allowed[0]) + rest
            if token in allowed:
                prefixes[i], plans[i] = (*prefixes[i], token), tuple(rest)
        yield None
    return [
        [whole] if i in plans and context.obeys(whole := prefixes[i] + plans[i]) else []
        for i, context in enumerate(contexts)
    ]


def _plan(prefix: Prefix, best: Prefix) -> Prefix:
    if not best:
        return (_OPEN,) * (1 + sum(map(op.arity, prefix)) - len(prefix))
    at, arity = len(prefix) - 1, op.arity(prefix[-1])
    if arity == op.arity(best[at]):  # it takes over the arguments
        return best[at + 1 :]
    end = Subtrees(Formula(best)).ends[at]
    # A binary operator joins what stood here to something new.
    return ((*best[at:end], _OPEN) if arity == 2 else (_OPEN,) * arity) + best[end:]
