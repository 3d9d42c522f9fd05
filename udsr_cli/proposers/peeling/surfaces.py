"""Poles and zeros. The rows where a remainder is extreme lie near a surface Q = 0."""

from collections.abc import Generator, Iterator, Sequence
from itertools import combinations

import numpy as np

from udsr_cli.expression import operators as op
from udsr_cli.expression.formula import Floats
from udsr_cli.fitting.regression import unit_rows
from udsr_cli.proposers.closed_forms.terms import monomials
from udsr_cli.proposers.peeling.fitting import Fitted
from udsr_cli.proposers.peeling.links import IDENTITY, LINKS
from udsr_cli.proposers.peeling.nest import Nest
from udsr_cli.proposers.peeling.openings import Remainder, Starts
from udsr_cli.proposers.peeling.sample import Sample
from udsr_cli.proposers.peeling.stepwise import Leap, leapt

_MONOMIALS, _SHORTLIST = 36, 100
_KEPT, _HELD = 6, Leap(16, held=True)
_EXTREME = 0.1  # the share of the rows that are taken to be near the surface
_SIGNIFICANT = 30  # χ², as the best of thousands


def singular(rests: Sequence[Remainder], fit: Fitted) -> Generator[int, None, Starts]:
    """Poles show once the larger terms are taken off, and zeros before any is."""
    whole, starts = [rest for rest in rests if not rest.factor.any()], []
    for pole in (True, False) if whole else ():
        rest = min(whole, key=lambda rest: abs(len(rest.kept.homes) - _KEPT * pole))
        for nest in _surfaces(rest, fit.sample, pole):
            # Free to move, Q would shrink to make up for what its factor lacks.
            start = leapt(leapt(Fitted(nest, fit.sample), _HELD), _HELD)
            if start.nest.links == nest.links and start.beats(fit):
                starts.append((start.merit - 0.5, start.nest))
            yield 1000
    return starts


def _surfaces(rest: Remainder, sample: Sample, pole: bool) -> Iterator[Nest]:
    """Nests with a function of the likeliest Q of two terms, and of three."""
    powers = monomials(sample.n_inputs, 3 if sample.n_inputs <= 3 else 2)[:_MONOMIALS]
    powers = powers @ np.eye(sample.n_inputs, sample.width)
    terms, lengths = unit_rows(sample.evaluate(powers))
    sizes = np.abs(rest.quotient)
    logs = np.log(sizes + 1e-3 * np.median(sizes))
    nearness = (logs - logs @ sample.envelopes.T @ sample.envelopes) * (1 if pole else -1)
    weights = np.exp(np.minimum(nearness - np.quantile(nearness, 1 - _EXTREME / 3), 0))
    weights *= nearness > np.quantile(nearness, 1 - _EXTREME)
    near, everywhere = terms * weights**2 @ terms.T, terms @ terms.T
    near += 1e-12 * np.eye(len(terms))
    bar = np.sqrt(_SIGNIFICANT / len(logs))
    for size in (2, 3)[: len(terms) - 1]:
        subsets = np.array(list(combinations(range(len(terms)), size)))
        a, b = (gram[subsets[:, :, None], subsets[:, None]] for gram in (near, everywhere))
        # Inverse iteration, for the sum that is smallest there for its size elsewhere.
        step = np.linalg.solve(a, b)
        step /= np.trace(step, axis1=1, axis2=2)[:, None, None]
        step = np.linalg.matrix_power(step, 8)
        c = step.sum(axis=2) + 0.37 * step[:, :, 0]
        ratios = np.einsum("si,sij,sj->s", c, a, c) / np.einsum("si,sij,sj->s", c, b, c)
        best = np.argsort(ratios)[:_SHORTLIST]
        parts = c[best, :, None] * terms[subsets[best]]
        depths = -np.log(np.abs(parts.sum(axis=1)) + 0.01 * np.abs(parts).sum(axis=1) + 1e-300)
        depths = unit_rows(depths - depths @ sample.envelopes.T @ sample.envelopes)[0]
        likeness = depths @ nearness / np.linalg.norm(nearness)
        if likeness.max() > bar:
            bar = 1.05 * likeness.max()
            chosen = best[likeness.argmax()]
            subset, weight = subsets[chosen], c[chosen] / lengths[subsets[chosen]]
            inside = powers[subset] - powers[subset].min(axis=0)
            for link in filter(sample.allows, (op.RECIPROCAL, op.LOG) if pole else (IDENTITY,)):
                yield _nest(rest, sample, link, inside, weight / np.abs(weight).max())


def _nest(rest: Remainder, sample: Sample, link: int, powers: Floats, c: Floats) -> Nest:
    q = c @ sample.evaluate(powers)
    sign = np.sign(np.median(q))
    ratios = rest.quotient / LINKS[link].value(sign * q)
    factor = sample.nearest_term(ratios)
    ratios /= sample.evaluate(factor)
    scale = np.copysign(np.median(np.abs(ratios)), np.sign(ratios).sum())
    nest = rest.without().calling(link, rest.home, rest.factor + factor, scale)
    for term, coefficient in zip(powers, sign * c, strict=True):
        nest = nest.plus(len(rest.kept.links), term, coefficient)
    return nest
