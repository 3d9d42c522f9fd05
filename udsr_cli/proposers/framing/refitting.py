"""Refitting a template under the true likelihood, with working problems' formulas in its holes."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from udsr_cli import tuning
from udsr_cli.expression import algebra
from udsr_cli.expression import operators as op
from udsr_cli.expression.formula import Formula
from udsr_cli.expression.limits import Limits
from udsr_cli.expression.normal_form import positive_inputs
from udsr_cli.expression.subtrees import Subtrees
from udsr_cli.fitting.covariance import Covariance
from udsr_cli.likelihoods.rows import Rows
from udsr_cli.models.curve import Curve
from udsr_cli.proposers.framing.working import arguments_of
from udsr_cli.selection import moves
from udsr_cli.selection.curve_fit import CurveFit
from udsr_cli.selection.curve_front import CurveFront
from udsr_cli.selection.judge import dimensions_of
from udsr_cli.selection.prior import either, form_nats
from udsr_cli.selection.refine import descend, hurdle, may_lead, opened
from udsr_cli.selection.specified import SpecifiedFitter

_RUNAWAY = 100.0  # the factor by which a standard model's parameter may grow in the refit
_PROBE_ROWS = 64


class Refitter:
    """Brings the working problems' formulas to the front. The `limits` hold for each hole."""

    def __init__(self, front: CurveFront, fitter: SpecifiedFitter, limits: Limits) -> None:
        self._front, self._fitter, self._judge = front, fitter, front.judge
        self._limits = replace(limits, required=frozenset())
        self._specification = fitter.specification
        self._template = fitter.specification.template

    def refit(
        self, holes: Sequence[Curve], values: Sequence[float], linked: bool, found_by: str
    ) -> None:
        """Fit the template with these holes, group, tie and snap it, and offer it to the front.

        `values` are those of the template's own constants. If `linked`, it stands inside the link.
        """
        if linked:  # the standard models are those of a prediction, and not of its log-odds
            holes = [Curve(hole.formula, hole.slots) for hole in holes]
        pairs = zip(holes, self._arguments(holes, values), strict=True)
        loose = [opened(hole.formula, positive_inputs(X), X.shape[1]) for hole, X in pairs]
        fit = self._fitted(holes, values, linked, found_by)
        is_freer = sum(hole.count for hole in loose) > sum(hole.count for hole in holes)
        # In another spelling of the same curve, fewer constants may have to vary.
        may_gain = fit is None or (len(fit.model.varying) > 1 and may_lead(self._front, fit))
        is_other = [hole.key[:2] for hole in holes] != [h.key[:2] for h in loose]
        fits = [fit]
        is_enough = fit is not None and (fit.exact or self._judge.is_hurried)
        if is_other and (is_freer or may_gain) and not is_enough:
            fits.append(self._fitted(loose, values, linked, found_by))
        for fit in sorted(filter(None, fits), key=lambda fit: fit.rank):
            key, nll = ("reached", fit.model.key), fit.nll / len(self._judge.rows)
            if may_lead(self._front, fit) and self._front.is_new_start(key, nll):
                fit = descend(self._front, fit, [self._trials])[0]
            self._front.insert(fit)

    def adopt(self, fit: CurveFit, found_by: str) -> None:
        """Offer a fit as it is, with its price. There is no time to refine it."""
        holes, values = self._template.take_apart(fit.model)
        if priced := self._fill(holes, values, fit.model.linked):
            model = replace(fit.model, nats=priced.nats)
            self._front.insert(self._judge.assess(model, found_by))

    def _fitted(
        self, holes: Sequence[Curve], values: Sequence[float], linked: bool, found_by: str
    ) -> CurveFit | None:
        if (model := self._fill(holes, values, linked)) is None:
            return None
        bar = hurdle(self._front, model.formula) * len(self._judge.rows)
        fit = self._fitter.fit(model, found_by, bar)
        if fit and any(hole.title for hole in holes):
            # A standard model whose parameter has run away is another curve.
            errors = fit.covariance.errors[len(values) :]
            ratios = (fit.model.values / model.values)[len(values) :]
            if np.isinf(errors).any() or np.abs(ratios).max() > _RUNAWAY:
                return None
        return fit

    def _fill(self, holes: Sequence[Curve], values: Sequence[float], linked: bool) -> Curve | None:
        """The whole model, with the price of its holes. None if it breaks a limit."""
        specification, rows = self._specification, self._judge.rows
        model = specification.fill(holes, values, linked)
        if model is None or model.count > rows.most_parameters:
            return None
        if not all(self._limits.admits(hole.formula, 0) for hole in holes):
            return None
        nats = specification.link_nats(linked)
        for hole, X in zip(holes, self._arguments(holes, values), strict=True):
            positive = positive_inputs(X)
            own = form_nats(hole.formula, positive, X.shape[1])
            if _dimensions_on(hole, X) is None:
                if self._template.names and _dimensions_on(model, rows.X) is not None:
                    # The template has the factor that carries the units, as A*f(x) has.
                    own = min(own, form_nats(math.e**2 * hole.formula, positive, X.shape[1]))
                else:
                    own += tuning.UNITS_NATS
            nats += either(own, hole.nats)
        return replace(model, nats=nats)

    def _trials(self, fit: CurveFit) -> Iterator[CurveFit | None]:
        """The fits after each snap or tie within a hole, the likeliest first."""
        model, template = fit.model, self._template
        holes, values = template.take_apart(model)
        starts, arguments = template.starts(holes), self._arguments(holes, values)
        found: list[tuple[float, int, Formula]] = []
        for k, hole in enumerate(holes if self._front.settings.snap else ()):
            own = slice(starts[k], starts[k + 1])
            part = replace(
                fit,
                model=hole,
                covariance=Covariance.of(fit.covariance.errors[own], fit.covariance.root[own]),
                dimensions=_dimensions_on(hole, arguments[k]),
            )
            varied = {abs(model.values[j]) for j in model.varying} & set(np.abs(hole.values))
            for kind in (moves.ties, moves.snaps):
                moved = kind(self._judge, part)
                found += [(gain, k, m.formula) for gain, m in moved if varied <= set(m.values)]
            # The template may already have this factor or offset, as A*f(x) has.
            is_open = np.isinf(part.covariance.errors)
            found += [(math.inf, k, formula) for formula in _without_each(hole, is_open)]
        for _, k, formula in sorted(found, key=lambda move: -move[0]):
            if self._judge.is_hurried:
                return
            tidied = Curve.of(algebra.tidy(formula, positive_inputs(arguments[k])))
            if other := self._fill([*holes[:k], tidied, *holes[k + 1 :]], values, model.linked):
                yield self._fitter.fit(other, fit.found_by)

    def _arguments(self, holes: Sequence[Curve], values: Sequence[float]) -> list[np.ndarray]:
        return arguments_of(self._template, holes, values, self._judge.rows.X)


def _without_each(hole: Curve, is_open: np.ndarray) -> Iterator[Formula]:
    """The hole without each undetermined parameter: 0 for a term, and 1 for any other."""
    parents = Subtrees(hole.formula).parents
    for k in np.flatnonzero(is_open).tolist():
        node = hole.nodes[hole.firsts[k]]
        is_term = node and hole.formula.tokens[parents[node]] in (op.ADD, op.SUB)
        yield hole.with_value(k, 0 if is_term else 1).formula


def _dimensions_on(model: Curve, X: np.ndarray) -> np.ndarray | None:
    X = X[:_PROBE_ROWS]
    return dimensions_of(model, Rows(X, np.ones(len(X)), np.ones(len(X))))
