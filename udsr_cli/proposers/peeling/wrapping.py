"""Starts that put a further function around a call of a nest: log(u) becomes sqrt(log(u))."""

from collections.abc import Generator, Sequence

import numpy as np

from udsr_cli.fitting.regression import solve_each
from udsr_cli.proposers.peeling.fitting import NestFit
from udsr_cli.proposers.peeling.links import LINKS
from udsr_cli.proposers.peeling.nest import Nest
from udsr_cli.proposers.peeling.openings import Opening, Remainder, Starts, openings

_FITTED = 6


def wrapped(rests: Sequence[Remainder], fit: NestFit) -> Generator[int, None, Starts]:
    """The best openings that have all the calls of a sum inside their link."""
    starts = []
    for rest in rests:
        keeps_a_call = rest.kept.calls[rest.kept.homes == rest.home].any()
        if fit.nest.calls[rest.dropped].any() and not keeps_a_call:
            placed = {opening[1:4]: opening for opening in openings(rest, fit.library)}
            starts += [_around(fit, opening) for opening in placed.values()]
            yield 50 * len(placed)
    starts = [start.improved(3) for start in sorted(starts, key=lambda s: s.merit)[:_FITTED]]
    return [(s.merit - 0.5, s.nest) for s in starts if s.nll < fit.nll + 0.5]


def _around(fit: NestFit, opening: Opening) -> NestFit:
    """The opening, with the terms that were not kept inside its link, calls and all."""
    nest, rest, home = fit.nest, opening.rest, opening.rest.home
    moved = np.isin(np.arange(len(nest.homes)), rest.dropped)
    homes, calls = nest.homes + (nest.homes > home) + moved, nest.calls + (nest.calls > home)
    links = (*nest.links[: home + 1], opening.link, *nest.links[home + 1 :])
    nest = Nest(links, homes, calls, nest.powers - np.outer(moved, rest.factor), nest.coefficients)
    nest = nest.plus(home, rest.factor, opening.scale, home + 1)
    nest = nest.plus(home, rest.factor, opening.offset) if opening.offset else nest
    if not len(nest.find(home + 1, 0 * rest.factor)):
        nest = nest.plus(home + 1, 0 * rest.factor, 0.0)
    inside, values = nest.members[home + 1], (rest.quotient - opening.offset) / opening.scale
    target = LINKS[opening.link].inverse(values, np.full_like(values, 0.1))
    called = fit.calls[nest.calls[inside] - (nest.calls[inside] > home)]
    columns, known = fit.library.evaluate(nest.powers[inside]) * called, np.abs(target) < 1e100
    target = np.where(known, target, 0)
    weights = known / np.hypot(target, np.median(np.abs(target)))
    c = nest.coefficients.copy()
    for _ in range(3):
        c[inside] = solve_each((columns * weights)[None], target * weights, 1e-12)[0]
        weights = known * fit.library.weights(target - c[inside] @ columns, 1e-100, None)
    return NestFit(nest.with_coefficients(c), fit.library)
