"""Iterated local search: graft and cut while the cost falls, then shake the formula, and go on.

A chain starts with dear tokens and makes them cheaper by steps. So it finds the large features of a
table in their shortest form before it spends anything on the small ones.
"""

from collections.abc import Generator, Iterator

import numpy as np

from udsr_cli.expression.formula import Formula
from udsr_cli.proposers.growth.costs import Costs, Draft
from udsr_cli.proposers.growth.edits import Editor
from udsr_cli.proposers.growth.tangent import Tangent
from udsr_cli.selection.curve_front import CurveFront
from udsr_cli.selection.refine import refine
from udsr_cli.tuning import RIVAL_NATS

_FIRST_PRICE, _COOLING = 0.03, 2.5
# The last price as a share of the front's own, since a formula is often too long before it is cut.
_LAST_PRICE = 0.35
# The share of chains that try products before curves, if any input is a positive quantity.
_PRODUCTS_FIRST = 0.6
_FAILED_GRAFTS, _FAILED_SHAKES = 2, 5
# In tokens: how much dearer a graft or a cut may look and still be settled, since that shortens it;
_GRAFT_SLACK, _CUT_SLACK = 12, 4
# how much dearer a shaken formula may be, on average, and still be gone on from;
_TEMPERATURE = 3
# and how far behind the best a chain may fall before it is given up.
_LAG = 8

# These yield the number of candidates that they are about to evaluate.
Steps = Generator[int, None, Draft]


class Chains:
    def __init__(
        self, front: CurveFront, cost: Costs, editor: Editor, rng: np.random.Generator
    ) -> None:
        self._front, self._cost, self._editor, self._rng = front, cost, editor, rng
        self._offered: list[Draft] = []
        self._least, self._products_first = np.inf, False

    def run(self, start: Formula) -> Iterator[int]:
        cost = self._cost
        lowest = _LAST_PRICE * cost.true_price
        # At the first price, a formula that is already good would only be cut back.
        discount = self._rng.random() ** 2 if start.variables else 1
        cost.price = max(discount * _FIRST_PRICE, lowest)
        self._products_first = bool(cost.problem.positive) and self._rng.random() < _PRODUCTS_FIRST
        yield 1
        draft = cost.settled(cost.trial(start))
        while draft is not None:
            draft = yield from self._explore(draft)
            best = min(map(cost, self._offered), default=np.inf)
            if cost.price <= lowest or cost(draft) > best + _LAG * cost.price:
                return
            cost.price = max(cost.price / _COOLING, lowest)

    def descend(self, start: Formula) -> Iterator[int]:
        """Only the first descent, with products tried first, and at the score's own price."""
        cost, self._products_first = self._cost, True
        cost.price = cost.true_price
        yield 1
        if draft := cost.settled(cost.trial(start)):
            yield from self._descend(draft, 1)

    def _explore(self, draft: Draft) -> Steps:
        cost, failures = self._cost, 0
        best = current = yield from self._descend(draft)
        while failures < _FAILED_SHAKES:
            failures += 1
            yield 1
            shaken = cost.settled(cost.trial(self._editor.shaken(cost.tangent(current))))
            if shaken is None:
                continue
            found = yield from self._descend(shaken)
            if cost(found) < cost(current) + cost.price * self._rng.exponential(_TEMPERATURE):
                current = found
            if cost(found) < cost(best) - cost.price:
                best, failures = found, 0
        return best

    def _descend(self, draft: Draft, patience: int = _FAILED_GRAFTS) -> Steps:
        cost, editor, failures = self._cost, self._editor, 0
        draft, at = self._trimmed(draft)
        while failures < patience and draft.error > cost.problem.tolerance:
            # All but the curved grafts are the same each time, so they are tried once.
            is_early = self._products_first and not failures
            main = editor.product_and_power_grafts if is_early else editor.curved_grafts
            grafts = yield from main(at, cost.price)
            if not failures:
                grafts += yield from editor.plain_grafts(at, cost.price)
            failures += 1
            trial = min(map(cost.trial, grafts), key=cost, default=None)
            if trial and (grown := self._settled(trial, draft, _GRAFT_SLACK)):
                grown, there = self._trimmed(grown)
                if self._is_better(grown, draft):
                    draft, at, failures = grown, there, 0
        self._offer(draft)
        return draft

    def _trimmed(self, draft: Draft) -> tuple[Draft, Tangent]:
        cost = self._cost
        at = cost.tangent(draft)
        for cut in self._editor.cuts(at, cost.price):
            shorter = self._settled(cost.trial(cut), draft, _CUT_SLACK)
            if shorter and self._is_better(shorter, draft):
                return self._trimmed(shorter)
        return draft, at

    def _settled(self, trial: Draft, rival: Draft, slack: float) -> Draft | None:
        cost = self._cost
        return cost.settled(trial) if cost(trial) < cost(rival) + slack * cost.price else None

    def _is_better(self, draft: Draft, rival: Draft) -> bool:
        return self._cost(draft) < self._cost(rival) - 0.1 * self._cost.price

    def _offer(self, draft: Draft) -> None:
        """Refining takes as long as several steps, so it is for the best of a size, and rivals."""
        cost, rows = self._cost, len(self._cost.rows)
        bar = min((f.error for f in self._offered if f.nats <= draft.nats), default=np.inf)
        score = cost(draft, cost.true_price) * rows / 2
        self._least = min(self._least, score)
        if is_best := draft.error < bar * (1 - 0.5 / rows):
            self._offered.append(draft)
        if is_best or score < self._least + RIVAL_NATS:
            refine(self._front, draft.formula, "growth")
