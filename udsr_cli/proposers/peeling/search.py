"""One round of peeling: an agenda of nests on one library's rows and atoms."""

from __future__ import annotations

import math
from collections.abc import Generator, Hashable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from udsr_cli.expression.formula import Formula
from udsr_cli.proposers.closed_forms.proposals import hopeful
from udsr_cli.proposers.peeling import stepwise
from udsr_cli.proposers.peeling.agenda import Agenda, AgendaItem, Extension
from udsr_cli.proposers.peeling.factors import Product, products
from udsr_cli.proposers.peeling.fitting import NestFit
from udsr_cli.proposers.peeling.library import Library
from udsr_cli.proposers.peeling.nest import Nest, nest_of
from udsr_cli.proposers.peeling.openings import Remainder, remainders
from udsr_cli.proposers.peeling.screening import screened
from udsr_cli.proposers.peeling.sinusoids import MOST_REACH, bounded_remainder, sinusoid
from udsr_cli.proposers.peeling.wrapping import wrapped
from udsr_cli.selection.curve_front import CurveFront
from udsr_cli.selection.refine import refine

FOUND_BY = "peeling"
NEWS = 0.2  # nats for each row
_MOST_CALLS = 4  # functions of sums in a formula
_REFINED_TERMS = 10, 15  # inexact and exact. With more it is a series, and slow to refine
_MOST_REMAINDERS = 24
_MOST_PRODUCTS = 4
_BANK_WORK = 6000  # evaluations that take about as long as a search for factors


class NestSearch:
    """Its generators yield their work, and it offers the front its best nests."""

    def __init__(self, front: CurveFront, library: Library) -> None:
        self._front, self._library = front, library
        self._agenda = Agenda([math.inf] * (1 + _MOST_CALLS))
        self._leaders: dict[int, NestFit] = {}  # by the number of calls

    @property
    def merit(self) -> float:
        return min(self._agenda.best)

    def begin(self) -> None:
        """From a constant, and from the nearest power product."""
        library = self._library
        for powers in np.unique([np.zeros(library.width), library.nearest_term(library.y)], axis=0):
            c = float(np.nan_to_num(np.median(library.y / library.evaluate(powers))))
            nest = Nest.empty(library.width).plus(0, powers, c)
            self._agenda.add(AgendaItem(-math.inf, Extension.GROW, nest))

    def take_up(self, formulas: list[Formula]) -> None:
        """Go on from the best two that a nest can hold."""
        fits = []
        for formula in (formula for formula in formulas if formula.variables):
            with suppress(ValueError, ArithmeticError):
                nest = nest_of(formula, self._library.atoms, self._front.problem.positive)
                fits.append(NestFit(nest, self._library))
        for fit in sorted(fits, key=lambda fit: fit.merit)[:2]:
            self._agenda.add(AgendaItem(fit.merit, Extension.GROW, fit.nest))

    def advance(self) -> Generator[int, None, bool]:
        """Work on the next item. False at the end of a cycle."""
        if item := self._agenda.next():
            work = (self._grow, self._find_sinusoid, self._open)[item.kind]
            with suppress(np.linalg.LinAlgError):  # degenerate terms cost only their item
                yield from work(item, NestFit(item.nest, self._library))
        return bool(item)

    def factored(
        self, inputs: Sequence[Formula], rng: np.random.Generator
    ) -> Generator[int, None, NestSearch | None]:
        """A search that has a remainder's factors among its atoms, if its first fit is ahead.

        The factors are formulas in these `inputs`.
        """
        rests: dict[Hashable, Remainder] = {}
        for fit in sorted(self._leaders.values(), key=lambda fit: fit.merit):
            for home in range(len(fit.nest.links)):
                for rest in remainders(fit, home):
                    rests.setdefault((rest.without().key, rest.home), rest)
        if not rests:
            return None
        tried = list(rests.values())[:_MOST_REMAINDERS]
        candidates = products(tried, inputs, self._library, rng)
        yield _BANK_WORK
        best, count = self, 0
        for found in candidates:
            key = frozenset(found.powers.items())
            if key not in self._agenda.tried and count < _MOST_PRODUCTS:
                self._agenda.tried[key] = self.merit
                count += 1
                best = yield from self._better_branch(found, best)
        return None if best is self else best

    def _better_branch(self, found: Product, rival: NestSearch) -> Generator[int, None, NestSearch]:
        """A search with this product, after its first fit, or else the `rival` if that is ahead.

        The loser is dropped at once, since a library takes tens of megabytes.
        """
        branch = self._with_product(found)
        yield from branch.advance()
        return branch if branch.merit < rival.merit else rival

    def _with_product(self, found: Product) -> NestSearch:
        rest, library = found.rest, self._library.with_atoms(found.powers)
        powers = np.array([found.powers.get(atom, 0.0) for atom in library.atoms])
        ratios = rest.quotient * self._library.evaluate(rest.factor) / library.evaluate(powers)
        nest = rest.without()
        added = np.zeros((len(nest.powers), library.width - self._library.width))
        nest = replace(nest, powers=np.hstack([nest.powers, added]))
        nest = nest.plus(rest.home, powers, float(np.nan_to_num(np.median(ratios))))
        search = NestSearch(self._front, library)
        search._agenda.add(AgendaItem(-math.inf, Extension.GROW, nest))
        return search

    def _grow(self, item: AgendaItem, fit: NestFit) -> Iterator[int]:
        fit = yield from stepwise.grown(fit, self._agenda.best[len(fit.nest.links) - 1] + 1)
        agenda, calls = self._agenda, len(fit.nest.links) - 1
        if not agenda.is_due(fit.nest.key, fit.score, NEWS):
            return
        agenda.tried[fit.nest.key] = fit.score
        if fit.exact or fit.merit < min(agenda.best) + NEWS:
            formula = fit.nest.formula(fit.library.atoms)
            if len(fit.terms) <= _REFINED_TERMS[fit.exact] and hopeful(self._front, formula):
                refine(self._front, formula, FOUND_BY)
            else:
                self._front.offer(formula, FOUND_BY)
        if fit.merit < agenda.best[calls]:
            agenda.best[calls], self._leaders[calls] = fit.merit, fit
        for home in range(calls + 1) if calls < _MOST_CALLS else ():
            for kind in (Extension.SINUSOID, Extension.OPEN):
                agenda.add(AgendaItem(fit.merit + 0.1 * (calls - home), kind, fit.nest, home))

    def _open(self, item: AgendaItem, fit: NestFit) -> Iterator[int]:
        agenda, rests = self._agenda, list(remainders(fit, item.home))
        rests = [rest for rest in rests if agenda.is_due(rest.key, fit.score, 1)]
        starts = yield from screened(rests, fit)
        starts += yield from wrapped(rests, fit)
        agenda.tried |= {rest.key: fit.score for rest in rests}
        for merit, nest in starts:
            agenda.add(AgendaItem(merit, Extension.GROW, nest))

    def _find_sinusoid(self, item: AgendaItem, fit: NestFit) -> Iterator[int]:
        """Ever deeper, until a sinusoid explains much."""
        found = False
        for depth in range(len(MOST_REACH)):
            if not (rest := bounded_remainder(fit, item.home, depth)):
                return
            # Nests that leave residuals of one size are likely to leave the same sinusoid.
            size = float(np.nan_to_num(np.round(rest.nll / NEWS)))
            key = size, depth, *rest.factor.tolist()
            if key not in self._agenda.tried:
                start = yield from sinusoid(rest, fit.library, depth)
                self._agenda.tried[key] = fit.score
                if start:
                    self._agenda.add(AgendaItem(start.merit - 1, Extension.GROW, start.nest))
                    # A power of a sinusoid gains nothing until it is whole.
                    self._agenda.add(
                        AgendaItem(fit.merit - 1, Extension.OPEN, start.nest, item.home)
                    )
                    found |= start.nll < fit.nll - NEWS
            if found and depth:  # one or two terms can mimic a longer phase on some rows
                return
