"""The grafts that laws of positive quantities need: products of powers, and free exponents."""

import numpy as np

from udsr_cli.expression import operators as op
from udsr_cli.expression.formula import Floats, Formula, apply, constant
from udsr_cli.proposers.growth.sites import TRIED, Grafts, Site, sites_of
from udsr_cli.proposers.growth.tangent import Tangent

_MOST_FACTORS, _BEAM = 4, 6
_Entry = tuple[Site, tuple[int, ...]]  # a site, and the indices of a product's factors


def product_grafts(at: Tangent, parts: list[Formula], values: Floats, price: float) -> Grafts:
    """A beam search over sites and products, which grow by one part or reciprocal at a time."""
    one_sign = np.flatnonzero(values.min(axis=1) * values.max(axis=1) > 0)
    factors = [*parts, *(1 / parts[k] for k in one_sign)]
    values = np.vstack([values, 1 / values[one_sign]])
    values /= np.abs(values).max(axis=1)[:, None]
    prices = 0.5 * price * np.array([len(factor.tokens) + 1 for factor in factors])

    beam: list[_Entry] = [(site, ()) for site in sites_of(at)]
    directions, spent = np.array([site.direction(at) for site, _ in beam]), np.zeros(len(beam))
    worths: dict[_Entry, float] = {}
    for _ in range(_MOST_FACTORS):
        yield len(beam) * len(factors)
        gains = at.gains(directions, values)
        worth = np.where(gains > 0, -np.log1p(-gains), -np.inf) - prices - spent[:, None]
        old, new = np.unravel_index(np.argsort(-worth, axis=None)[:_BEAM], worth.shape)
        beam = [
            (beam[i][0], tuple(sorted((*beam[i][1], k)))) for i, k in zip(old, new, strict=True)
        ]
        directions, spent = directions[old] * values[new], spent[old] + prices[new]
        worths |= {entry: w for entry, w in zip(beam, worth[old, new], strict=True) if w > -np.inf}

    grafts = []
    for rank, (site, product) in enumerate(sorted(worths, key=lambda e: -worths[e])[:TRIED]):
        graft = constant(0.0)
        for k in product:
            graft *= factors[k]
        grafts.append(site.grafted(at, graft))
        if site.scaling:
            # To first order these are all the same, so only a fit can choose.
            u, root = at.tree[site.node], apply(op.SQRT, 1 + graft)
            forms = u / (1 + graft), u * apply(op.EXP, graft), u * root, u / root
            grafts += [at.tree.replaced(site.node, form) for form in forms[: 1 if rank else None]]
    return grafts


def power_grafts(at: Tangent, price: float) -> list[Formula]:
    """The positive parts that would gain most from an exponent of their own."""
    nodes = [node for node in at.tree.varying if at.values[node].min() > 0]
    if not nodes:
        return []
    u = at.values[nodes]
    gains = at.gains(at.adjoints[nodes] * u * np.log(u), np.ones_like(u[:1]))[:, 0]
    best = (nodes[k] for k in np.argsort(-gains)[:2] if gains[k] > price)
    # An exponent of exactly 1 would be held, as part of the formula's form.
    return [at.tree.replaced(node, 1.0 * at.tree[node] ** 1.001) for node in best]
