"""From formulas for the holes to their best version in the frame: fit, group, tie and snap."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from udsr_cli import tuning
from udsr_cli.expression import algebra
from udsr_cli.expression import operators as op
from udsr_cli.expression.formula import Formula
from udsr_cli.expression.limits import Limits
from udsr_cli.expression.subtrees import Subtrees
from udsr_cli.fitting.covariance import Covariance
from udsr_cli.likelihoods.rows import Rows
from udsr_cli.models.curve import Curve
from udsr_cli.proposers.framing.views import arguments_of
from udsr_cli.selection import moves
from udsr_cli.selection.curve_fit import CurveFit
from udsr_cli.selection.curve_front import CurveFront
from udsr_cli.selection.judge import dimensions_of
from udsr_cli.selection.prior import either, form_nats
from udsr_cli.selection.refine import REACH, opened
from udsr_cli.selection.specified import SpecifiedFitter

_FAILURES = 3
_SAVING = 0.8  # of a form's prior: what snaps and ties may take off its score
_RUNAWAY = 100.0
_PROBE_ROWS = 64


class Lifter:
    """`limits` are the user's, which hold for each hole."""

    def __init__(self, front: CurveFront, fitter: SpecifiedFitter, limits: Limits) -> None:
        self._front, self._fitter, self._judge = front, fitter, front.judge
        self._limits = replace(limits, required=frozenset())
        self._frame = fitter.frame

    def lift(
        self, holes: Sequence[Curve], values: Sequence[float], linked: bool, found_by: str
    ) -> None:
        if linked:  # the standard models are those of a prediction, and not of its log-odds
            holes = [Curve(hole.formula, hole.slots) for hole in holes]
        front, positive = self._front, self._positive(holes, values)
        loose = [
            opened(h.formula, p, self._frame.template.arity(k))
            for k, (h, p) in enumerate(zip(holes, positive, strict=True))
        ]
        fit = self._fitted(holes, values, linked, found_by)
        is_freer = sum(hole.count for hole in loose) > sum(hole.count for hole in holes)
        # In another spelling of the same curve, fewer constants may have to vary.
        may_gain = fit is None or (len(fit.model.varying) > 1 and self._may_lead(fit))
        is_other = [hole.key[:2] for hole in holes] != [h.key[:2] for h in loose]
        fits = [fit]
        is_enough = fit is not None and (fit.exact or self._judge.is_hurried)
        if is_other and (is_freer or may_gain) and not is_enough:
            fits.append(self._fitted(loose, values, linked, found_by))
        for fit in sorted(filter(None, fits), key=lambda fit: fit.rank):
            front.insert(self._descend(fit) if self._may_lead(fit) else fit)

    def adopt(self, fit: CurveFit, found_by: str) -> None:
        """Offer a fit of the frame as it is, with its price. There is no time to refine it."""
        holes, values = self._frame.template.take_apart(fit.model)
        if priced := self.fill(holes, values, fit.model.linked):
            model = replace(fit.model, nats=priced.nats)
            self._front.insert(self._judge.assess(model, found_by))

    def _fitted(
        self, holes: Sequence[Curve], values: Sequence[float], linked: bool, found_by: str
    ) -> CurveFit | None:
        if (model := self.fill(holes, values, linked)) is None:
            return None
        fit = self._fitter.fit(model, found_by, self._bar(model))
        if fit and any(hole.title for hole in holes):
            # A standard model whose parameter has run away is another curve.
            ratios = (fit.model.values / model.values)[len(values) :]
            if (
                np.isinf(fit.covariance.errors[len(values) :]).any()
                or np.abs(ratios).max() > _RUNAWAY
            ):
                return None
        return fit

    def _may_lead(self, fit: CurveFit) -> bool:
        best, hope = self._front.best, fit.score - _SAVING * fit.prior - REACH
        return best is None or hope < best.score or fit.error <= self._front.problem.tolerance

    def fill(self, holes: Sequence[Curve], values: Sequence[float], linked: bool) -> Curve | None:
        """With its price. None if it breaks a limit."""
        frame, rows = self._frame, self._judge.rows
        model = frame.fill(holes, values, linked)
        if model is None or model.count > rows.most_parameters:
            return None
        if not all(self._limits.admits(hole.formula, 0) for hole in holes):
            return None
        nats = frame.link_nats(linked)
        for k, (hole, positive) in enumerate(
            zip(holes, self._positive(holes, values), strict=True)
        ):
            own = form_nats(hole.formula, positive, frame.template.arity(k))
            if self._dimensions(holes, values, k) is None:
                if frame.template.names and _dimensions_on(model, rows.X) is not None:
                    # The template has the factor that carries the units, as A*f(x) has.
                    scaled = math.e**2 * hole.formula
                    own = min(own, form_nats(scaled, positive, frame.template.arity(k)))
                else:
                    own += tuning.UNITS_NATS
            nats += either(own, hole.nats)
        title = holes[0].title if frame.is_blank and not linked else None
        return replace(model, nats=nats, title=title)

    def _bar(self, model: Curve) -> float:
        """The misfit above which a form is of no use, even if pruned."""
        rows, size = len(self._judge.rows), algebra.size(model.formula) * 3 // 4
        others = (fit.nll for fit in self._front.fits if fit.size <= size)
        return min(others, default=math.inf) + max(REACH, 0.02 * rows)

    def _descend(self, fit: CurveFit) -> CurveFit:
        front = self._front
        while True:
            key, nll = ("reached", fit.model.key), fit.nll / len(self._judge.rows)
            if self._judge.is_hurried or not nll < front.refined.get(key, math.inf) - 1e-3:
                return fit
            front.refined[key] = nll
            for _, model in zip(range(_FAILURES), self._moves(fit), strict=False):
                moved = self._refit(model, fit)
                if moved and moved.rank < (fit.rank[0], fit.rank[1] - 1e-3):
                    front.insert(fit)
                    fit = moved
                    break
                front.insert(moved)
                if self._judge.is_hurried:
                    return fit
            else:
                return fit

    def _moves(self, fit: CurveFit) -> Iterator[Curve]:
        """Snaps and ties within each hole, the likeliest first."""
        model, template = fit.model, self._frame.template
        (holes, values), starts = template.take_apart(model), template.starts(model.holes)
        found: list[tuple[float, int, Formula]] = []
        for k, hole in enumerate(holes if self._front.settings.snap else ()):
            own = slice(starts[k], starts[k + 1])
            part = replace(
                fit,
                model=hole,
                covariance=Covariance.of(fit.covariance.errors[own], fit.covariance.root[own]),
                dimensions=self._dimensions(holes, values, k),
            )
            varied = {abs(model.values[j]) for j in model.varying} & set(np.abs(hole.values))
            for kind in (moves.ties, moves.snaps):
                moved = kind(self._judge, part)
                found += [(gain, k, m.formula) for gain, m in moved if varied <= set(m.values)]
            # The template may already have this factor or offset, as A*f(x) has.
            found += [
                (math.inf, k, f) for f in _without_each(hole, np.isinf(part.covariance.errors))
            ]
        positive = self._positive(holes, values)
        for _, k, formula in sorted(found, key=lambda move: -move[0]):
            tidied = Curve.of(algebra.tidy(formula, positive[k]))
            if other := self.fill([*holes[:k], tidied, *holes[k + 1 :]], values, model.linked):
                yield other

    def _refit(self, model: Curve, before: CurveFit) -> CurveFit | None:
        """A parameter that a move has left as it was keeps its value in each group."""
        old, fitter = before.model, self._fitter
        if old.by_group is None or fitter.grouper is None:
            return fitter.fit(model, before.found_by)
        table, varying = model.table(len(old.by_group)), []
        for column, value in zip(old.by_group.T, old.values[list(old.varying)], strict=True):
            same = np.flatnonzero(np.isclose(np.abs(model.values), abs(value), 1e-12, 0))
            if len(same) != 1 or not value:
                return fitter.fit(model, before.found_by)
            table[:, same[0]] = column * model.values[same[0]] / value
            varying.append(int(same[0]))
        fit = fitter.grouper.refitted(model.with_table(table, varying), varying, before.found_by)
        return fit and fitter.grouper.stepwise(fit, fitter.choices(model)[0])

    def _arguments(self, holes: Sequence[Curve], values: Sequence[float], k: int) -> np.ndarray:
        rows = self._judge.rows
        if self._frame.is_blank:
            return rows.X
        return arguments_of(self._frame.template, holes, values, k, rows.X)

    def _positive(self, holes: Sequence[Curve], values: Sequence[float]) -> list[frozenset[int]]:
        lowest = (self._arguments(holes, values, k).min(axis=0) for k in range(len(holes)))
        return [frozenset(np.flatnonzero(each >= 0).tolist()) for each in lowest]

    def _dimensions(
        self, holes: Sequence[Curve], values: Sequence[float], k: int
    ) -> np.ndarray | None:
        return _dimensions_on(holes[k], self._arguments(holes, values, k))


def _without_each(hole: Curve, is_open: np.ndarray) -> Iterator[Formula]:
    parents = Subtrees(hole.formula).parents
    for k in np.flatnonzero(is_open):
        values, node = hole.values, hole.nodes[hole.firsts[k]]
        values[k] = 0 if node and hole.formula.tokens[parents[node]] in (op.ADD, op.SUB) else 1
        yield hole.with_values(values).formula


def _dimensions_on(model: Curve, X: np.ndarray) -> np.ndarray | None:
    X = X[:_PROBE_ROWS]
    return dimensions_of(model, Rows(X, np.ones(len(X)), np.ones(len(X))))
