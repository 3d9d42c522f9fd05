"""The catalogue's part in a run on a table: the context, the key `model`, and the answer's name."""

from typing import Any

import numpy as np

from udsr_cli.catalogue.context import Context, mention
from udsr_cli.catalogue.entries import INPUTS, read_catalogue
from udsr_cli.catalogue.identification import identify, identify_sum
from udsr_cli.catalogue.odds import Candidate, candidates
from udsr_cli.catalogue.part_kinds import PartKinds
from udsr_cli.catalogue.recipes import Recipe
from udsr_cli.data.table import Table
from udsr_cli.engine.host import generator
from udsr_cli.fitting.fit import GUESS
from udsr_cli.fitting.problem import Problem
from udsr_cli.models.curve import Curve
from udsr_cli.models.specification import bounded
from udsr_cli.proposers.inputs import curve_inputs
from udsr_cli.runs.analysis import Reporter
from udsr_cli.runs.settings import Settings
from udsr_cli.selection.curve_fit import CurveFit
from udsr_cli.selection.curve_front import CurveFront
from udsr_cli.selection.judge import Judge


class StandardModels:
    """The constructor raises UsageError for a mistake in `model` or in the user's catalogue."""

    def __init__(self, table: Table, settings: Settings, problem: Problem) -> None:
        self._table, self._settings, self._problem = table, settings, problem
        self._catalogue = catalogue = read_catalogue(settings.catalogue)
        self.recipes = [
            Recipe(text, catalogue, table.headers, table.target) for text in settings.model
        ]
        headers = *table.headers, table.target
        context = Context.read(headers, settings.about, catalogue.quantities, table.group or "")
        if problem.plainest.support == (0, 1):
            context = context.with_target(["proportion"])
        self._context = context

    @property
    def context(self) -> Context | None:
        """For the table's `Task`. A template's holes are not what the headers describe."""
        return self._context if self._catalogue.entries and not self._settings.template else None

    def assumed(self) -> dict[str, Any]:
        """The field `context` of result.json: what the columns were taken for, and the fields."""
        found = []
        if self.context and not (self.recipes or self._settings.units):
            found = self._candidates(curve_inputs(self._problem))
        favoured = [each.entry for each in found if each.is_favoured]
        taken = {
            name for entry in favoured for own in (*entry.inputs, entry.target) for name in own
        }
        pairs = zip((*self._table.headers, self._table.target), self._context.columns, strict=True)
        return {
            "columns": {header: sorted(own & taken) for header, own in pairs if own & taken},
            "fields": list(dict.fromkeys(each.field for each in found if each.field)),
        }

    def introduce(self, reporter: Reporter) -> None:
        about = self._context.about
        entries = self._catalogue.entries.values()
        if about and self.context and not any(mention([about], each.about) for each in entries):
            reporter.warn(f"about={about[:80]} names no field of the catalogue: see `udsr models`.")

    @np.errstate(all="ignore")
    def offer_recipes(self, front: CurveFront, reporter: Reporter) -> None:
        """Put each model of the key `model` among the rivals, as a guess is."""
        for text, recipe in zip(self._settings.model, self.recipes, strict=True):
            model = bounded(recipe.model, self._settings.named_bounds)
            fit = None
            if model.count <= front.judge.rows.most_parameters:
                fit = recipe.fit(
                    front.judge, model, GUESS, generator(self._settings.seed, GUESS), {}
                )
            front.insert(fit)
            if not any(rival.model.id == model.id for rival in front.rivals):
                reporter.warn(
                    f"The model {text} is left out: it needs more rows, breaks a limit or is "
                    "undefined on some rows."
                )

    def identified(self, answer: CurveFit, judge: Judge) -> CurveFit:
        """The answer, rewritten as a standard model or a sum of them, if it is one."""
        inputs = sorted(answer.formula.variables)
        is_open = not (answer.model.title or answer.is_degenerate) and self._problem.is_plain
        if not (is_open and 0 < len(inputs) <= len(INPUTS)):
            return answer
        rng = np.random.default_rng(self._settings.seed)
        answer = identify(answer, self._candidates(inputs), judge, rng)
        # A guess keeps the user's spelling, and an exact law its shortest.
        if answer.model.title or answer.model.nats is not None or answer.exact or len(inputs) > 1:
            return answer
        kinds = PartKinds(self._catalogue, self._context, inputs[0], self._problem.n_inputs)
        return identify_sum(answer, kinds, judge, rng)

    def is_empirical(self, model: Curve) -> bool:
        """Whether it is a standard form that follows any smooth curve, and explains none."""
        entry = self._catalogue.entries.get(model.id or "")
        return bool(model.title) and (entry.is_empirical if entry else model.id is None)

    def _candidates(self, inputs: list[int]) -> list[Candidate]:
        return candidates(self._catalogue, self._context, inputs, self._problem.n_inputs)
