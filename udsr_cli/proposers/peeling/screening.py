"""A quick look at many openings at once: forward selection on each one's inverted target."""

from collections import Counter, defaultdict
from collections.abc import Generator, Sequence

import numpy as np

from udsr_cli.expression import operators as op
from udsr_cli.expression.formula import Floats
from udsr_cli.fitting.regression import solve_each, unit_rows
from udsr_cli.proposers.peeling.fitting import SURCHARGE, Fitted
from udsr_cli.proposers.peeling.links import LINKS
from udsr_cli.proposers.peeling.nest import Nest
from udsr_cli.proposers.peeling.openings import Opening, Remainder, Starts, openings
from udsr_cli.proposers.peeling.sample import NODE_PRICE, Sample

_LISTED, _TERMS = 500, 5
_BATCH, _MOST_AHEAD, _DELAY = 48, 12, 0.1
_CREDIT = 0.5
_STRAIGHT = 0.25  # the range of the logarithm of its slope
_DEPENDENT = 1e-5  # the products are in single precision


def screened(rests: Sequence[Remainder], fit: Fitted) -> Generator[int, None, Starts]:
    """The best openings of these remainders, with variety in the link and in how much is kept."""
    sample = fit.sample
    batches: dict[int, list[Opening]] = defaultdict(list)
    for opening in (opening for rest in rests for opening in openings(rest, sample)):
        batches[opening.link].append(opening)
    found = []
    for batch in batches.values():
        for some in (batch[start : start + _BATCH] for start in range(0, len(batch), _BATCH)):
            for opening, (score, powers, c) in zip(some, _selected(some, sample), strict=True):
                kept, new = sample.cost(opening.rest.kept.powers).sum(), sample.cost(powers).sum()
                merit = score + NODE_PRICE * kept + SURCHARGE * (kept + new)
                # An opening that keeps more has less to explain, and no credit is due for that.
                promise = merit - _CREDIT * opening.rest.misfit
                found += [(float(promise), opening, powers, c)] * (score < np.inf)
            yield 50 * len(some)
    links, sizes = Counter[int](), Counter[int]()
    starts: dict[int, tuple[float, Nest]] = {}
    for _, opening, powers, c in sorted(found, key=lambda each: each[0]):
        ahead = links[opening.link] + sizes[len(opening.rest.kept.homes)]
        if ahead <= _MOST_AHEAD and (nest := opening.nest(powers, c)).key not in starts:
            start = Fitted(nest, sample).improved(2)
            merit = min(start.merit, fit.merit + _DELAY * len(starts) / 2) + _DELAY * ahead
            starts[nest.key] = merit if start.beats(fit) else np.inf, start.nest
            links[opening.link] += 1
            sizes[len(opening.rest.kept.homes)] += 1
            yield 50
    return list(starts.values())


def _selected(openings: Sequence[Opening], sample: Sample) -> list[tuple[float, Floats, Floats]]:
    """For openings of one link: the score, and the powers and coefficients of the new sum."""
    token, listed = openings[0].link, sample.terms
    link, count = LINKS[token], len(openings)
    values = np.array([(o.rest.quotient - o.offset) / o.scale for o in openings])
    reach = np.array([o.rest.slopes * o.scale for o in openings])
    seeds = np.array([o.seed for o in openings])
    units = listed.units[:_LISTED].astype(np.float32)

    bases = sample.evaluate(seeds)
    targets = link.inverse(values, np.full_like(values, 0.1))
    known = np.abs(targets) < 1e100
    ratios = np.where(known, targets / bases, 0)
    signs = 1 if token in (op.SQUARE, op.COS) else np.sign(np.sign(ratios).sum(axis=1) + 0.5)
    middle = np.sort(np.abs(ratios))[np.arange(count), (2 * len(sample.y) - known.sum(1)) // 2 - 1]
    sums = (signs * middle)[:, None] * bases
    steepness = np.log(np.abs(reach * link.slope(targets, values)))
    steepness = np.where(np.isfinite(steepness), steepness, 0)

    def weighted(sums: Floats) -> tuple[Floats, Floats]:
        targets = np.where(known, link.inverse(values, sums), 0)
        gaps = np.where(known, targets - sums, 0)
        gaps = np.where(known, gaps, np.abs(gaps).mean(axis=1)[:, None])
        weights = known * sample.weights(gaps, 1e-13 * np.abs(targets) + 1e-100, steepness)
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
        misfits = -np.log(sample.weights(residuals, sample.floor, steepness)).mean(axis=1)
        powers = listed.powers[chosen] + seeds[:, None]
        costs = sample.cost(powers.reshape(-1, sample.width)).reshape(count, -1).sum(axis=1)
        # Where the link is all but straight, a plain sum would do as well.
        bends = np.sort(np.log(np.abs(link.slope(sums, link.value(sums)))))
        edge = len(sample.y) // 30
        misfits[~(bends[:, -edge - 1] - bends[:, edge] > _STRAIGHT)] = np.inf
        for i, score in enumerate((misfits + NODE_PRICE * costs).tolist()):
            if score < best[i][0]:
                best[i] = score, powers[i], c[i]
        if size > _TERMS:
            break
        axes = np.linalg.qr(columns.transpose(0, 2, 1))[0].transpose(0, 2, 1)
        probes = np.concatenate(
            [unit_rows(aims - (c[:, None] @ columns)[:, 0])[0][:, None], axes], 1
        )
        sites = unit_rows(weights * bases)[0]
        products = (probes * sites[:, None]).astype(np.float32).reshape(
            -1, units.shape[1]
        ) @ units.T
        products = np.square(products).reshape(count, size + 1, -1)
        whole = np.square(sites).astype(np.float32) @ np.square(units).T
        left = whole - products[:, 1:].sum(axis=1)
        shares = products[:, 0] / np.where(left > _DEPENDENT * whole + 1e-30, left, np.inf)
        after = np.maximum(1 - shares, 1e-4) * np.exp(2 * NODE_PRICE * listed.costs[:_LISTED])
        chosen = np.column_stack([chosen, after.argmin(axis=1)])
    return best
