"""The key `model`: an entry's id, or a sum of products of ids such as `3*gaussian + line`."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial, reduce

import numpy as np

from udsr_cli.catalogue.composite import (
    Part,
    joined,
    labelled,
    starts_of,
    summed,
    without_amplitude,
)
from udsr_cli.catalogue.context import Context
from udsr_cli.catalogue.entries import Catalogue, CatalogueEntry
from udsr_cli.catalogue.parts import PartFitter, in_order
from udsr_cli.catalogue.scales import check_scales
from udsr_cli.errors import UsageError
from udsr_cli.expression import operators as op
from udsr_cli.expression.formula import Floats
from udsr_cli.fitting.starts import COMPARED_ROWS, THOROUGH, Multistart
from udsr_cli.likelihoods.rows import Rows
from udsr_cli.models.curve import MAX_PARAMETERS, Curve
from udsr_cli.selection.curve_fit import CurveFit, best_of
from udsr_cli.selection.judge import Judge
from udsr_cli.selection.specified import fit_written
from udsr_cli.wording import counted

_RESTARTS = 4  # of a sum that is built up part by part
_MOST_SEARCHED = 8  # parameters of such a sum, whose starts are also drawn all at once
_FAR_BETTER = 10.0  # nats, that a fit must gain to have other signs than its entries say


class Recipe:
    """The model that a user's text names, in the first inputs of a table."""

    def __init__(
        self, text: str, catalogue: Catalogue, headers: Sequence[str], target: str
    ) -> None:
        """`headers` are the table's inputs, which the model must have as many of."""
        if not catalogue.entries:
            raise UsageError("model takes its entries from the catalogue, which is off.")
        self._terms = [_factors(entries) for entries in _read(text, catalogue)]
        self._parts = parts = [part for term in self._terms for part in term]
        if len(parts) == 1:
            whole = parts[0].model
        elif len(parts) == len(self._terms):
            whole = summed(parts)
        else:
            products = (reduce(partial(joined, op.MUL), (p.model for p in t)) for t in self._terms)
            whole = reduce(partial(joined, op.ADD), products)
            titles = (" × ".join(str(p.entry.model.title) for p in t) for t in self._terms)
            whole = replace(labelled(whole, parts), title=" + ".join(titles), id=text.strip())
        self.model = replace(whole, nats=0.0)
        if whole.count > MAX_PARAMETERS:
            raise UsageError(f"A model may have {MAX_PARAMETERS} parameters, not {whole.count}.")
        if (width := len(whole.formula.variables)) not in (0, len(headers)):
            raise UsageError(
                f"The model {text.strip()!r} takes {counted(width, 'input')}, and the table has "
                f"{len(headers)}: {', '.join(headers)}. Choose with inputs=[...]."
            )
        self._context = Context.read((*headers, target), None, catalogue.quantities)

    def fit(
        self,
        judge: Judge,
        model: Curve,
        found_by: str,
        rng: np.random.Generator,
        given: Mapping[int, float],
    ) -> CurveFit | None:
        """As `fit_written`, for its `model` with any bounds. It prefers the entries' own signs."""
        for part in self._parts:
            check_scales(part.entry, self._context, judge.rows.X, judge.rows.y)
        if given:
            return fit_written(judge, model, found_by, rng, given)
        best = self._best(judge, model, found_by, rng)
        low, high = judge.problem.plainest.support
        if high < math.inf and model.linear and len(model.linear) < model.count:
            # A plateau beyond the range is clipped, and the fit can then be held in a poor valley.
            box = model.box
            box[:, model.linear] = np.clip([[low], [high]], *box[:, model.linear])
            inside = self._best(judge, model.with_box(box), found_by, rng)
            if inside and (best is None or inside.score < best.score + 1):
                best, model = inside, replace(model, bounds=inside.model.bounds)
        if best is None or (best.model.table()[:, self._positive] >= 0).all():
            return best
        # A mirror image fits as well, as with a Hill slope below zero, but has other meanings.
        box = model.box
        box[0, self._positive] = np.clip(0, *box[:, self._positive])
        signed = self._best(judge, model.with_box(box), found_by, rng)
        if signed is None or signed.nll > best.nll + _FAR_BETTER or signed.model.at_bounds.any():
            return best
        return replace(signed, model=replace(signed.model, bounds=model.bounds))

    @property
    def _positive(self) -> list[int]:
        """The parameters that their entries say are above zero."""
        return [
            start + k
            for part, start in zip(self._parts, starts_of(self._parts), strict=False)
            for k, name in enumerate(part.model.names)
            if part.entry.model.names.index(name) in part.entry.positive
        ]

    def _best(
        self, judge: Judge, model: Curve, found_by: str, rng: np.random.Generator
    ) -> CurveFit | None:
        fits = []
        for start in self._starts(model, judge.problem.train, rng):
            nonlinear = {k: float(start[k]) for k in range(model.count) if k not in model.linear}
            fits.append(fit_written(judge, model, found_by, rng, nonlinear))
        best = min(filter(None, fits), key=lambda fit: round(fit.nll, 2), default=None)
        if best is None or model.count <= _MOST_SEARCHED:
            free = fit_written(judge, model, found_by, rng, {})
            if best is None or (free and free.nll < best.nll - _FAR_BETTER):
                return best_of([free])
        return best

    def _starts(self, model: Curve, rows: Rows, rng: np.random.Generator) -> list[Floats]:
        parts, starts = self._parts, []
        is_sum = len(parts) == len(self._terms) > 1 and all(part.entry.part for part in parts)
        if is_sum:
            fitter, entries = PartFitter(rows, 0, rng), [part.entry for part in parts]
            tries = [_built_up(fitter, entries, rng) for _ in range(_RESTARTS)]
            found, error = min(tries, key=lambda each: each[1])
            found = in_order(found)
            if error < math.inf:
                ordered = [found.pop([p.entry for p in found].index(entry)) for entry in entries]
                starts.append(np.concatenate([part.model.values for part in ordered]))
        if not starts or model.count <= _MOST_SEARCHED:
            sample = replace(rows, groups=None).take(slice(COMPARED_ROWS))
            search = Multistart(sample, model.formula.variables, rng)
            best, error = search.best(model, THOROUGH, positive=self._positive)
            if error < math.inf:
                starts.append(search.slowest(best, error, {})[0].values)
        return starts


def _read(text: str, catalogue: Catalogue) -> list[list[CatalogueEntry]]:
    """The entries of each term."""
    terms: list[list[CatalogueEntry]] = []
    for term in text.split("+"):
        found = re.fullmatch(r"\s*(?:([1-9]\d?)\s*\*)?(\s*\w+\s*(?:\*\s*\w+\s*)*)", term)
        if not found or len(terms) > MAX_PARAMETERS:
            raise UsageError(
                f"Cannot read the model {text[:200]!r}. Give an id from `udsr models`, or a sum of "
                "them as in 3*gaussian + line. A formula of your own needs no model=."
            )
        entries = [catalogue.entry(id.strip()) for id in found[2].split("*")]
        terms += [entries] * int(found[1] or 1)
    return terms


def _factors(entries: Sequence[CatalogueEntry]) -> list[Part]:
    """The parts of a product. It needs one amplitude, so those of later factors are held at 1."""
    parts = [Part(entry, entry.model) for entry in entries]
    for place, (entry, model) in enumerate(parts):
        if place and model.linear and entries[0].model.linear:
            parts[place] = Part(entry, without_amplitude(model))
    return parts


def _built_up(
    fitter: PartFitter, entries: Sequence[CatalogueEntry], rng: np.random.Generator
) -> tuple[list[Part], float]:
    """The parts added one by one, and then each taken out and placed anew."""
    parts: list[Part] = []
    error = math.inf
    shuffled = [entries[k] for k in rng.permutation(len(entries))]
    for entry in sorted(shuffled, key=lambda entry: not fitter.blank(entry).is_background):
        more, error = fitter.with_another(parts, entry)
        parts = more if error < math.inf else [*parts, fitter.blank(entry)]
    for _ in parts.copy():
        others, moved = parts[1:], parts[0]
        again, after = fitter.with_another(others, moved.entry)
        parts, error = (again, after) if after < error else ([*others, moved], error)
    return parts, error
