"""Asking a model for next tokens and whole sequences, in batches and through TPSR's two caches."""

from collections.abc import Generator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from udsr_cli.expression import operators as op
from udsr_cli.expression.formula import Floats
from udsr_cli.expression.grammar import Grammar
from udsr_cli.expression.sampling import GrammarCheck, trace_prefixes
from udsr_cli.networks.sequence_model import ModelState, SequenceModel
from udsr_cli.proposers.decoding.settings import TpsrSettings

Prefix = tuple[int, ...]
_NOISE_ROWS = 509  # of the table in which a prefix's hash picks its noise


class Choices(NamedTuple):
    """The tokens that the grammar allows next, likeliest first. There may be none."""

    tokens: list[int]
    log_p: Floats


@dataclass(eq=False)
class DecodingContext:
    """The model's work on one bag."""

    grammar: Grammar
    states: dict[Prefix, ModelState]  # they hold the model's key-value cache
    # Gumbel noise of this scale reorders the tokens. It is fixed for each prefix, as caching needs.
    temperature: float = 0.0
    seed: int = 0
    top_k: dict[Prefix, Choices] = field(default_factory=dict)
    greedy: dict[Prefix, Prefix] = field(default_factory=dict)

    @cached_property
    def obeys(self) -> GrammarCheck:
        return GrammarCheck(self.grammar)

    @cached_property
    def noise(self) -> Floats:
        shape = _NOISE_ROWS, len(self.grammar.logits)
        return np.random.default_rng(self.seed).gumbel(0, self.temperature, shape)


Request = tuple[DecodingContext, Prefix]
# A strategy yields each whole sequence and is sent its reward. None is only a chance to pause.
Strategy = Generator[Request | None, float, None]


def is_whole(prefix: Prefix) -> bool:
    return sum(map(op.arity, prefix)) < len(prefix)


class Sequences:
    """Its generators yield None after each call of the model, and return what was asked for."""

    def __init__(self, model: SequenceModel, settings: TpsrSettings) -> None:
        self._model, self._settings = model, settings

    def choices(self, requests: Sequence[Request]) -> list[Choices]:
        """Each prefix, but for its last token, must have been asked about before."""
        asked = [(c, prefix) for c, prefix in dict.fromkeys(requests) if prefix not in c.top_k]
        if steps := [(context, prefix) for context, prefix in asked if prefix]:
            before = [context.states[prefix[:-1]] for context, prefix in steps]
            after = self._model.advance(before, [prefix[-1] for _, prefix in steps])
            for (context, prefix), state in zip(steps, after, strict=True):
                context.states[prefix] = state
        ranked: dict[Request, Choices] = {}
        for context in dict.fromkeys(context for context, _ in asked):
            own = [request for request in asked if request[0] is context]
            ranked.update(zip(own, _ranked(context, [prefix for _, prefix in own]), strict=True))
        if self._settings.top_k_cache:
            for (context, prefix), choices in ranked.items():
                context.top_k[prefix] = choices
        return [ranked.get((c, prefix)) or c.top_k[prefix] for c, prefix in requests]

    def complete(
        self, requests: Sequence[Request], width: int
    ) -> Generator[None, float, list[list[Prefix]]]:
        """Beam search from each prefix: up to `width` whole sequences, likeliest first."""
        # Only greedy decoding ends in the same sequence from every one of its prefixes.
        cached = width == 1 and self._settings.sequence_cache
        beams = [
            [(0.0, c.greedy.get(prefix, prefix) if cached else prefix)] for c, prefix in requests
        ]
        while True:
            open_ = [
                (context, prefix)
                for (context, _), beam in zip(requests, beams, strict=True)
                for _, prefix in beam
                if not is_whole(prefix)
            ]
            if not open_:
                break
            answers = dict(zip(open_, self.choices(open_), strict=True))
            for (context, _), beam in zip(requests, beams, strict=True):
                grown = []
                for score, prefix in beam:
                    if (choices := answers.get((context, prefix))) is None:
                        grown.append((score, prefix))
                    else:
                        best = zip(choices.tokens[:width], choices.log_p, strict=False)
                        grown += [(score + log_p, (*prefix, token)) for token, log_p in best]
                beam[:] = sorted(grown, reverse=True)[:width]
            yield None
        for (context, prefix), beam in zip(requests, beams, strict=True):
            for _, whole in beam if cached else ():
                context.greedy.update((whole[:n], whole) for n in range(len(prefix), len(whole)))
        return [[whole for _, whole in beam] for beam in beams]

    def sample(
        self, contexts: Sequence[DecodingContext], count: int, rng: np.random.Generator
    ) -> Generator[None, float, list[Request]]:
        """So many whole sequences for each context, less those that the grammar cuts off."""
        starts: list[Request] = [(context, ()) for _ in range(count) for context in contexts]
        drawn = dict(enumerate(starts))
        while places := [place for place, (_, prefix) in drawn.items() if not is_whole(prefix)]:
            ranked = self.choices([drawn[place] for place in places])
            for place, (tokens, log_p) in zip(places, ranked, strict=True):
                context, prefix = drawn[place]
                if tokens:
                    token = tokens[int(np.argmax(log_p + rng.gumbel(size=len(tokens))))]
                    drawn[place] = context, (*prefix, token)
                else:
                    del drawn[place]
            yield None
        return list(drawn.values())


def _ranked(context: DecodingContext, prefixes: Sequence[Prefix]) -> list[Choices]:
    logits = np.array([context.states[prefix].logits for prefix in prefixes], dtype=float)
    trace = trace_prefixes(context.grammar, prefixes)
    logits[~np.isfinite(logits + trace.priors[range(len(prefixes)), trace.lengths - 1])] = -np.inf
    scores = logits
    if context.temperature:
        scores = logits + context.noise[[hash(prefix) % _NOISE_ROWS for prefix in prefixes]]
    orders = np.argsort(-scores, axis=1, kind="stable")
    logits = np.take_along_axis(logits, orders, 1)
    with np.errstate(invalid="ignore"):  # where nothing is allowed
        log_p = logits - np.logaddexp.reduce(logits, axis=1, keepdims=True)
    counts = np.isfinite(logits).sum(axis=1).tolist()
    return [Choices(o[:n], p[:n]) for o, p, n in zip(orders.tolist(), log_p, counts, strict=True)]
