"""A remainder as a sparse sum or a quotient of two, by the closed forms' lattice search."""

from collections.abc import Generator

import numpy as np

from udsr_cli.expression import operators as op
from udsr_cli.likelihoods.rows import Rows
from udsr_cli.proposers.closed_forms.lattice import Lattice
from udsr_cli.proposers.closed_forms.terms import Basis
from udsr_cli.proposers.peeling.fitting import Fitted
from udsr_cli.proposers.peeling.nest import Nest
from udsr_cli.proposers.peeling.openings import Remainder
from udsr_cli.proposers.peeling.sample import Sample

_ROUNDS, _MOST_TERMS, _FLOOR = 3, 8, 1e-9
_FEW = 3  # inputs, whose functions are then atoms too


def quotient(rest: Remainder, sample: Sample) -> Generator[int, None, Fitted | None]:
    used = sample.inputs @ rest.inputs
    used[sample.n_inputs :] &= rest.inputs.sum() <= _FEW
    if not used.any():
        return None
    t, slopes = rest.quotient, np.abs(rest.slopes)
    weights = np.minimum(slopes / np.median(slopes), 1) / np.hypot(t, np.quantile(np.abs(t), 0.7))
    atoms = [sample.atoms[i] for i in np.flatnonzero(used)]
    basis = Basis(atoms, Rows(sample.X, t, weights), np.ones(len(t)))
    lattice = Lattice(basis, sample.allows(op.RECIPROCAL), _MOST_TERMS, _FLOOR)
    yield from lattice.run(_ROUNDS, waves=True)  # which keeps the exponents whole
    nests = []
    for relation in (r for r in lattice.relations if not r.powers[:, 0].all()):
        powers = np.zeros((len(relation.powers), sample.width))
        powers[:, list(map(sample.atoms.index, basis.atoms))] = relation.powers[:, 1:]
        c = relation.coefficients / np.prod(basis.scales[1:] ** relation.powers[:, 1:], axis=1)
        below, nest, home = relation.powers[:, 0] > 0, rest.without(), rest.home
        call = len(nest.links) if below.any() else 0
        if call:
            nest = Nest(
                (*nest.links, op.RECIPROCAL), nest.homes, nest.calls, nest.powers, nest.coefficients
            )
            nest = nest.plus(call, 0 * powers[0], 1.0)
        for term, weight, is_below in zip(powers, c, below, strict=True):
            if is_below:
                nest = nest.plus(call, term, -weight)
            else:
                nest = nest.plus(home, term, weight * basis.scales[0], call)
        nests.append(nest)
    return min((Fitted(nest, sample) for nest in nests), key=lambda f: f.merit, default=None)
