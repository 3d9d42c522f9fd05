"""Decoding with no feedback from the fit: the paper's baselines."""

from collections.abc import Generator, Sequence

import numpy as np

from udsr_cli.proposers.decoding.sequences import Context, Request, Sequences, Strategy, is_whole


def beam_search(sequences: Sequences, contexts: Sequence[Context], count: int) -> Strategy:
    beams = yield from sequences.complete([(context, ()) for context in contexts], count)
    for rank in range(count):  # so that a budget cuts off the least likely
        for context, beam in zip(contexts, beams, strict=True):
            if rank < len(beam):
                yield context, beam[rank]


def sampling(
    sequences: Sequences, contexts: Sequence[Context], count: int, rng: np.random.Generator
) -> Strategy:
    for request in (yield from sampled(sequences, contexts, count, rng)):  # noqa: UP028
        yield request  # since a list cannot be sent rewards


def sampled(
    sequences: Sequences, contexts: Sequence[Context], count: int, rng: np.random.Generator
) -> Generator[None, float, list[Request]]:
    starts: list[Request] = [(context, ()) for _ in range(count) for context in contexts]
    drawn = dict(enumerate(starts))
    while places := [place for place, (_, prefix) in drawn.items() if not is_whole(prefix)]:
        ranked = sequences.choices([drawn[place] for place in places])
        for place, (tokens, log_p) in zip(places, ranked, strict=True):
            context, prefix = drawn[place]
            if tokens:
                token = tokens[int(np.argmax(log_p + rng.gumbel(size=len(tokens))))]
                drawn[place] = context, (*prefix, token)
            else:
                del drawn[place]
        yield None
    return list(drawn.values())
