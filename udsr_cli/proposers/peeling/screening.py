"""A quick look at many openings at once: forward selection on each one's inverted target."""

from collections import Counter, defaultdict
from collections.abc import Generator, Hashable, Sequence

import numpy as np

from udsr_cli.expression import operators as op
from udsr_cli.expression.formula import Floats
from udsr_cli.fitting.regression import solve_each, unit_rows
from udsr_cli.fitting.sparse import ColumnPool, Forward, orthonormal
from udsr_cli.proposers.peeling.fitting import SURCHARGE, NestFit
from udsr_cli.proposers.peeling.library import NODE_PRICE, Library
from udsr_cli.proposers.peeling.links import LINKS
from udsr_cli.proposers.peeling.nest import Nest
from udsr_cli.proposers.peeling.openings import Opening, Remainder, Starts, openings

_LISTED = 500  # the plainest terms, of which the new sum is made
_TERMS = 5  # that it may have beside its seed
_BATCH = 48
# A start waits this long for each better one with its link or its size, up to this many.
_DELAY = 0.1
_MOST_AHEAD = 12
_STRAIGHT = 0.25  # the range of the logarithm of a link's slope, below which it is a line


def screened(rests: Sequence[Remainder], fit: NestFit) -> Generator[int, None, Starts]:
    """The best openings of these remainders, with variety in the link and in how much is kept."""
    library = fit.library
    batches: dict[int, list[Opening]] = defaultdict(list)
    for opening in (opening for rest in rests for opening in openings(rest, library)):
        batches[opening.link].append(opening)
    found = []
    for batch in batches.values():
        for some in (batch[start : start + _BATCH] for start in range(0, len(batch), _BATCH)):
            for opening, (score, powers, c) in zip(some, _selected(some, library), strict=True):
                kept, new = library.cost(opening.rest.kept.powers).sum(), library.cost(powers).sum()
                merit = score + NODE_PRICE * kept + SURCHARGE * (kept + new)
                # An opening that keeps more has less to explain, and less credit is due for that.
                if score < np.inf:
                    found.append((float(merit - opening.rest.nll / 2), opening, powers, c))
            yield 50 * len(some)
    links, sizes = Counter[int](), Counter[int]()
    starts: dict[Hashable, tuple[float, Nest]] = {}
    for _, opening, powers, c in sorted(found, key=lambda each: each[0]):
        ahead = links[opening.link] + sizes[len(opening.rest.kept.homes)]
        if ahead <= _MOST_AHEAD and (nest := opening.nest(powers, c)).key not in starts:
            start = NestFit(nest, library).improved(2)
            merit = min(start.merit, fit.merit + _DELAY * len(starts) / 2) + _DELAY * ahead
            starts[nest.key] = merit if start.beats(fit) else np.inf, start.nest
            links[opening.link] += 1
            sizes[len(opening.rest.kept.homes)] += 1
            yield 50
    return list(starts.values())


def _selected(openings: Sequence[Opening], library: Library) -> list[tuple[float, Floats, Floats]]:
    """For openings of one link: the score, and the powers and coefficients of the new sum."""
    token, listed = openings[0].link, library.terms
    link, count = LINKS[token], len(openings)
    values = np.array([(o.rest.quotient - o.offset) / o.scale for o in openings])
    reach = np.array([o.rest.slopes * o.scale for o in openings])
    seeds = np.array([o.seed for o in openings])
    units = listed.units[:_LISTED].astype(np.float32)

    bases = library.evaluate(seeds)
    targets = link.inverse(values, np.full_like(values, 0.1))
    known = np.abs(targets) < 1e100
    ratios = np.where(known, targets / bases, 0)
    signs = 1 if token in (op.SQUARE, op.COS) else np.sign(np.sign(ratios).sum(axis=1) + 0.5)
    medians = (2 * len(library.y) - known.sum(axis=1)) // 2 - 1  # of the known, which sort last
    middle = np.sort(np.abs(ratios))[np.arange(count), medians]
    sums = (signs * middle)[:, None] * bases
    steepness = np.log(np.abs(reach * link.slope(targets, values)))
    steepness = np.where(np.isfinite(steepness), steepness, 0)

    def weighted(sums: Floats) -> tuple[Floats, Floats]:
        targets = np.where(known, link.inverse(values, sums), 0)
        gaps = np.where(known, targets - sums, 0)
        gaps = np.where(known, gaps, np.abs(gaps).mean(axis=1)[:, None])
        weights = known * library.weights(gaps, 1e-13 * np.abs(targets) + 1e-100, steepness)
        return weights, weights * targets

    chosen = np.zeros((count, 1), np.intp)
    best = [(np.inf, seeds[:1], np.ones(1))] * count
    for size in range(1, _TERMS + 2):
        terms = listed.values[chosen] * bases[:, None]
        for _ in range(2):
            weights, aims = weighted(sums)
            columns = np.nan_to_num(terms * weights[:, None])
            c = solve_each(columns, np.nan_to_num(aims), 1e-12)
            sums = (c[:, None] @ terms)[:, 0]
        residuals = reach * (values - link.value(sums))
        nlls = -np.log(library.weights(residuals, library.floor, steepness)).mean(axis=1)
        powers = listed.powers[chosen] + seeds[:, None]
        costs = library.cost(powers.reshape(-1, library.width)).reshape(count, -1).sum(axis=1)
        # Where the link is all but straight, a plain sum would do as well.
        bends = np.sort(np.log(np.abs(link.slope(sums, link.value(sums)))))
        edge = len(library.y) // 30
        nlls[~(bends[:, -edge - 1] - bends[:, edge] > _STRAIGHT)] = np.inf
        for i, score in enumerate((nlls + NODE_PRICE * costs).tolist()):
            if score < best[i][0]:
                best[i] = score, powers[i], c[i]
        if size > _TERMS:
            break
        candidates = ColumnPool((unit_rows(weights * bases)[0][:, None], units))
        residuals = unit_rows(aims - (c[:, None] @ columns)[:, 0])[0]
        shares = Forward(candidates, residuals, orthonormal(columns)).gains()
        after = np.maximum(1 - shares, 1e-4) * np.exp(2 * NODE_PRICE * listed.costs[:_LISTED])
        chosen = np.column_stack([chosen, after.argmin(axis=1)])
    return best
