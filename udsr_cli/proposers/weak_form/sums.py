"""New formulas for one site of a system: sparse sums of library terms, fitted on the weak form."""

from collections.abc import Hashable, Iterable, Sequence

import numpy as np

from udsr_cli.dynamics import tuning
from udsr_cli.dynamics.outline import EquationSite
from udsr_cli.dynamics.prior import SystemPrior, shape
from udsr_cli.dynamics.symmetry import twins
from udsr_cli.expression import algebra
from udsr_cli.expression import operators as op
from udsr_cli.expression.formula import Formula, variable
from udsr_cli.expression.limits import Limits
from udsr_cli.expression.terms import total
from udsr_cli.fitting.sparse import Subset
from udsr_cli.proposers.weak_form import library
from udsr_cli.proposers.weak_form.linearisation import WeakForm
from udsr_cli.proposers.weak_form.subsets import Subsets
from udsr_cli.proposers.weak_form.variable_projection import sums_with_a_curve

PLAIN = ("quadratic", "polynomial")  # the families with no inner constants
PER_CAPITA = ("per capita",)  # the quadratic terms that hold the equation's own state
Entries = dict[Formula, tuple[str, float]]  # each term's family and price
_SHARED_NATS = 2.5  # the most that a term costs if another equation has it
_DEPTH = 7  # terms that a beam adds
_WIDTH = 24  # of the beam
_PATIENCE = 2  # it stops once so many terms more have not paid
_LEADERS = 12  # the best sums, which are integrated if they are close
# Behind the best sum by this many nats, one is not worth integrating.
_HOPELESS = 30.0
_MOST_FOUND = 150  # terms that came from elsewhere


class TermLibrary:
    """The library of one site, with each term's family and price."""

    def __init__(self, weak: WeakForm, site: EquationSite, limits: Limits) -> None:
        X = np.vstack([use.arguments for use in weak.uses(site)])
        self._inputs = [i for i in range(site.arity) if i != site.time and np.ptp(X[:, i]) > 0]
        positive = weak.grid.positive if site.is_whole else frozenset()
        self._prior, self._limits = SystemPrior(positive, len(self._inputs), site.time), limits
        self._known: Entries = {}
        self._found: dict[Hashable, tuple[Formula, tuple[str, float]]] = {}
        self._spellings: dict[
            Formula, Formula
        ] = {}  # the library's own, in which inner constants are fitted
        for family, terms in library.families({variable(i): X[:, i] for i in self._inputs}).items():
            self._spellings |= {self.bare(term): term for term in terms if op.POW in term.tokens}
            new = self.priced(terms, family)
            self._known |= {term: entry for term, entry in new.items() if term not in self._known}

    def priced(self, terms: Iterable[Formula], family: str) -> Entries:
        usable = (term for term in terms if self._limits.admits(term, 0))
        return {self.bare(term): (family, self._prior.term_nats(term)) for term in usable}

    def learn(self, formula: Formula) -> None:
        """Its terms may serve in other sums, and in other equations."""
        for term, entry in self.priced(self.of(formula), "found").items():
            if term not in self._known:
                key = shape(self._prior.terms(term))
                self._found.pop(key, None)
                self._found[key] = term, entry
        while len(self._found) > _MOST_FOUND:
            del self._found[next(iter(self._found))]

    def of(self, formula: Formula) -> list[Formula]:
        """Its terms, without their coefficients."""
        return [algebra.spell(((product, 1.0),)) for product, _ in self._prior.terms(formula)]

    def bare(self, term: Formula) -> Formula:
        return self.of(term)[0]

    def sums(
        self, weak: WeakForm, site: EquationSite, families: Sequence[str] | None = None
    ) -> "Sums":
        """Over these families of the library, or else over every term that is known."""
        system, state = weak.fit.model, site.states[0]
        own = self.of(weak.outline.formula(system, site))
        others = {i: f for i, f in enumerate(system.formulas) if i != state and site.is_whole}
        shared = [term for i, f in others.items() if i not in site.states for term in self.of(f)]
        if families == PER_CAPITA:
            plain = (item for item in self._known.items() if item[1][0] == PLAIN[0])
            entries = {term: entry for term, entry in plain if state in term.variables}
        elif families:
            entries = {term: entry for term, entry in self._known.items() if entry[0] in families}
        else:
            entries = self._of_time(weak, site) | dict(self._found.values())
            alike = (twin for i, f in others.items() for twin in twins(weak.grid, f, i, state))
            relabelled = [term for twin in alike for term in self.of(twin)]
            entries |= self.priced(own + shared + relabelled, "found") | self._known
        for term in entries.keys() & shared:
            entries[term] = entries[term][0], min(entries[term][1], _SHARED_NATS)
        if site.is_whole and (term := variable(state)) in entries:
            entries[term] = entries[term][0], tuning.TERM_NATS
        return Sums(weak, site, entries, own)

    def with_a_curve(
        self, weak: WeakForm, site: EquationSite, sums: "Sums"
    ) -> tuple[list[Formula], int]:
        """Sums with one of the curves of `sums`, and how many were fitted to find them."""
        plain = [term for term, (family, _) in self._known.items() if family == PLAIN[0]]
        curves = {self._spellings.get(t, t): price for t, (_, price) in sums.entries.items()}
        return sums_with_a_curve(weak, site, plain, curves)

    def _of_time(self, weak: WeakForm, site: EquationSite) -> Entries:
        if site.time is None:
            return {}
        grid, state = weak.grid, site.places[0][0]
        missing, rates = weak.unexplained(state), weak.values([weak.fit.model.formulas[state]])[0]
        signals, inputs = np.array([missing, rates[: len(grid)]]), list(map(variable, self._inputs))
        return self.priced(library.of_time(grid.times, site.time, signals, inputs), "time")


class Sums:
    """The regression of one site on some terms, among which are its `own`."""

    def __init__(
        self, weak: WeakForm, site: EquationSite, entries: Entries, own: list[Formula]
    ) -> None:
        self.entries, self._terms = entries, list(entries)
        self._families = np.array([family for family, _ in entries.values()], dtype=str)
        self._present = [k for k, term in enumerate(self._terms) if term in own]
        columns, target = weak.regression(site, self._terms)
        prices, self._rows = np.array([price for _, price in entries.values()]), len(target)
        # Twice the judge's share, since a term too many is soon cut, and one too few is lost.
        share = min(2 * weak.fit.share, 1.0)
        self._search = Subsets(columns, target, prices, weak.floor(site) * len(target), share)

    @property
    def fitted(self) -> int:
        return len(self._search.found)

    def plain(self) -> list[Formula]:
        """The best sum of each length up to the likeliest's, which comes first."""
        self._explore(np.arange(len(self._terms)), 1, from_all=True)
        ranked = self._search.best()
        by_length = _best_by_length(ranked)
        lengths = range(len(ranked[0].columns) if ranked else 0, 0, -1)
        return [self._formula(by_length[k]) for k in lengths if k in by_length]

    def thorough(self, effort: int) -> list[Formula]:
        """The sums that are worth integrating, the likeliest first."""
        search, present, families = self._search, self._present, self._families
        # Each family on its own too, since its terms would be crowded out by the others' mimicry.
        pools = [PLAIN[:1], PLAIN, (*PLAIN, "found"), tuple(set(families) - {"time"})]
        pools += ((PLAIN[0], name) for name in ("sinusoids", "saturation", "curves", "time"))
        chosen: list[tuple[int, ...]] = []
        for names in pools:
            allowed = np.flatnonzero(np.isin(families, names))
            chosen += self._explore(allowed, effort, from_all=set(names) <= set(PLAIN))
        for start in [present, *([k for k in present if k != out] for out in present)]:
            for grown in search.grow(np.arange(len(families)), 2, _WIDTH // 4, [start]):
                chosen.append(grown)
                search.prune(grown)
        if not (ranked := search.best()):
            return []
        leader = ranked[0]
        by_length = _best_by_length(ranked)
        near = [
            each.columns for each in ranked[: _LEADERS * effort] if each.nats < leader.nats + 10
        ]

        def is_worth(subset: tuple[int, ...]) -> bool:
            """A short sum with constants inside may be far better once they are fitted."""
            is_short = len(subset) < len(leader.columns)
            is_nonlinear = not np.isin(families[list(subset)], PLAIN).all()
            return (is_short and is_nonlinear) or search.found[subset] < leader.nats + _HOPELESS

        subsets = dict.fromkeys([*near, *filter(is_worth, [*by_length.values(), *chosen])])
        return list(map(self._formula, sorted(subsets, key=search.found.__getitem__)))

    def is_promising(self) -> bool:
        """Whether a quick search explains most of what the present equations do."""
        grown = list(self._search.grow(np.arange(len(self._terms)), _DEPTH, _WIDTH // 6))
        return bool(grown) and self._search.comes_close(grown[-1])

    def _explore(self, allowed: np.ndarray, effort: int, from_all: bool) -> list[tuple[int, ...]]:
        grown: list[tuple[int, ...]] = []
        for subset in self._search.grow(allowed, _DEPTH + effort - 1, _WIDTH * effort):
            grown.append(subset)
            best = min(grown, key=self._search.found.__getitem__)
            if len(subset) - len(best) >= _PATIENCE * effort:
                break
        if grown:
            self._search.prune(grown[-1])
        if from_all:
            self._search.prune(allowed[: min(self._rows // 3, 60)])
        return grown

    def _formula(self, subset: tuple[int, ...]) -> Formula:
        pairs = zip(subset, self._search.coefficients(subset).tolist(), strict=True)
        return total([c * self._terms[k] for k, c in pairs])


def _best_by_length(ranked: list[Subset]) -> dict[int, tuple[int, ...]]:
    return {len(each.columns): each.columns for each in reversed(ranked)}
