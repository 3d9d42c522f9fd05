"""The right sum in the wrong function: log(u) may be sqrt(u), or sqrt(log(u))."""

from collections.abc import Generator, Sequence
from dataclasses import replace
from itertools import product

import numpy as np

from udsr_cli.expression import operators as op
from udsr_cli.fitting.regression import solve_each
from udsr_cli.proposers.peeling.fitting import Fitted
from udsr_cli.proposers.peeling.links import LINKS
from udsr_cli.proposers.peeling.nest import Nest
from udsr_cli.proposers.peeling.openings import Opening, Remainder, Starts, openings

_FITTED = 6


def wrapped(rests: Sequence[Remainder], fit: Fitted) -> Generator[int, None, Starts]:
    starts = []
    for rest in rests:
        if (
            fit.nest.calls[rest.dropped].any()
            and not rest.kept.calls[rest.kept.homes == rest.home].any()
        ):
            placed = {opening[1:4]: opening for opening in openings(rest, fit.sample)}
            starts += [_around(fit, opening) for opening in placed.values()]
            yield 50 * len(placed)
    starts = [start.improved(3) for start in sorted(starts, key=lambda s: s.merit)[:_FITTED]]
    return [(s.merit - 0.5, s.nest) for s in starts if s.misfit < fit.misfit + 0.5]


def relinked(fit: Fitted, j: int) -> Generator[int, None, Starts]:
    """Other links for sum j, which is shifted so that their edges lie just beyond its values."""
    nest, sample, h, starts = fit.nest, fit.sample, fit.sums[j], []
    spread, zero = np.subtract(*np.quantile(h, [0.9, 0.1])), np.zeros(sample.width)
    for link in filter(sample.allows, (op.SQRT, op.LOG, op.RECIPROCAL, op.EXP) if j else ()):
        for sign, margin in product((1, -1), (0.05, 1)):
            scale = sign / spread
            shift = margin - np.min(scale * h)
            columns = np.array([LINKS[link].value(scale * h + shift), np.ones(len(h))])
            size, offset = solve_each(columns[None], fit.calls[j])[0]
            links = (*nest.links[:j], link, *nest.links[j + 1 :])
            c = nest.coefficients * np.select([nest.homes == j, nest.calls == j], [scale, size], 1)
            other = replace(nest, links=links, coefficients=c).shifted(j, zero, shift)
            for i in nest.callers[j]:
                other = other.shifted(nest.parent(j), nest.powers[i], offset * nest.coefficients[i])
            starts += [Fitted(other, sample).improved(3)] if link != nest.links[j] else []
        yield 200
    return [
        (s.merit - 0.5, s.nest) for s in sorted(starts, key=lambda s: s.merit)[:2] if s.beats(fit)
    ]


def _around(fit: Fitted, opening: Opening) -> Fitted:
    """The opening, with the terms that were not kept inside its link, calls and all."""
    nest, rest, home = fit.nest, opening.rest, opening.rest.home
    moved = np.isin(np.arange(len(nest.homes)), rest.dropped)
    homes, calls = nest.homes + (nest.homes > home) + moved, nest.calls + (nest.calls > home)
    links = (*nest.links[: home + 1], opening.link, *nest.links[home + 1 :])
    nest = Nest(links, homes, calls, nest.powers - np.outer(moved, rest.factor), nest.coefficients)
    nest = nest.plus(home, rest.factor, opening.scale, home + 1)
    nest = nest.plus(home, rest.factor, opening.offset) if opening.offset else nest
    nest = nest.shifted(home + 1, 0 * rest.factor, 0.0)
    inside, values = nest.members[home + 1], (rest.quotient - opening.offset) / opening.scale
    target = LINKS[opening.link].inverse(values, np.full_like(values, 0.1))
    called = fit.calls[nest.calls[inside] - (nest.calls[inside] > home)]
    columns, known = fit.sample.evaluate(nest.powers[inside]) * called, np.abs(target) < 1e100
    target = np.where(known, target, 0)
    weights = known / np.hypot(target, np.median(np.abs(target)))
    c = nest.coefficients.copy()
    for _ in range(3):
        c[inside] = solve_each((columns * weights)[None], target * weights, 1e-12)[0]
        weights = known * fit.sample.weights(target - c[inside] @ columns, 1e-100, None)
    return Fitted(nest.with_coefficients(c), fit.sample)
