"""What a run found: the content of result.json."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any

from udsr_cli.errors import UsageError
from udsr_cli.posterior.design import Suggestion
from udsr_cli.posterior.posterior import Posterior
from udsr_cli.runs.migrations import upgraded_result
from udsr_cli.runs.reported_fit import ReportedFit
from udsr_cli.runs.series.variables import SeriesVariables
from udsr_cli.runs.tables.variables import TableVariables
from udsr_cli.runs.variables import Variables
from udsr_cli.selection.unlisted import Evidence

# The answer's fields that result.json repeats at its top level.
_COPIED = ("expression", "form", "parameters", "noise", "shapes", "holes", "population")


class NoFormula(UsageError):
    """The run ended with no formula that keeps the user's limits."""


class NotSaved(OSError):
    """The run has a result, but could not write it."""

    def __init__(self, message: str, result: Result) -> None:
        super().__init__(message)
        self.result = result


@dataclass(frozen=True, kw_only=True)
class Result:
    status: str  # exact, finished, budget or interrupted
    variables: Variables
    rivals: tuple[ReportedFit, ...]  # by falling probability, so the answer is first
    front: tuple[ReportedFit, ...]  # by rising size and falling error, with the answer among them
    stages: dict[str, dict[str, float]]  # the seconds and evaluations of each stage that ran
    seconds: float
    notes: tuple[str, ...] = ()
    structure: tuple[str, ...] = ()  # the tree of sub-problems, in words
    held_out: bool = False  # whether the validation rows influenced nothing
    model: str | None = None  # for `udsr fit`, as the user wrote it
    # The quantities that the `columns` were taken for, by header, and the `fields` that suit them.
    context: dict[str, Any] | None = None
    # The probability that the law is none of the rivals. None where that was not estimated.
    unlisted: float | None = None
    evidence: Evidence | None = field(default=None, compare=False)  # for that. It is not stored
    # The fields of result.json with these names.
    derived: Sequence[Mapping[str, Any]] = ()
    differences: Mapping[str, Mapping[str, Any]] | None = None
    checks: Mapping[str, Any] | None = None

    @property
    def best(self) -> ReportedFit:
        return self.rivals[0]

    @property
    def expression(self) -> str:
        return self.best.expression

    @property
    def assumptions(self) -> str:
        """The context in a line. Empty if there is none."""
        context = self.context or {"columns": {}, "fields": []}
        taken = [f"{name!r} is {min(own, key=len)}" for name, own in context["columns"].items()]
        fields = " or ".join(context["fields"]).lower()
        return "; ".join(filter(None, [fields, ", ".join(taken[:6])]))

    def text(self, fit: ReportedFit) -> str:
        """One of its fits in a line, with rounded constants."""
        return self.variables.text(fit.written, fit.digits)

    def pick(self, size: int | None = None, rival: int | None = None) -> ReportedFit:
        """The most accurate fit with at most `size` nodes, or that rival, or else the answer."""
        if rival is not None:
            if size is not None:
                raise UsageError("Give size or rival, not both.")
            if not 1 <= rival <= len(self.rivals):
                raise UsageError(f"rival must be from 1 to {len(self.rivals)} for this run.")
            return self.rivals[rival - 1]
        if size is None:
            return self.best
        small = [member for member in self.front if member.size <= size]
        if not small:
            sizes = ", ".join(str(member.size) for member in self.front)
            raise UsageError(f"No formula is as small as size={size}. The front has sizes {sizes}.")
        return small[-1]

    def posterior(self, alone: ReportedFit | None = None) -> Posterior:
        """Of all the rivals, or of one fit `alone`."""
        fits = self.rivals if alone is None else [alone]
        if not fits[0].has_errors:
            raise UsageError("The errors of this formula cannot be found. Run it again.")
        odds = [(fit.probability or 0.0) if fit.has_errors else 0.0 for fit in fits]
        unlisted = self.unlisted if alone is None else None
        return Posterior(fits, odds, unlisted or 0.0, self.variables.ranges)

    def with_answer(self, answer: ReportedFit) -> Result:
        """With this in the place of the same formula as the answer."""
        front = tuple(answer if member == answer else member for member in self.front)
        return replace(self, rivals=(answer, *self.rivals[1:]), front=front)

    def suggest(self, count: int, domain: Mapping[str, Sequence[float]]) -> list[Suggestion]:
        """What to measure next. `domain` has the ends of some variables, by header or symbol."""
        posterior = self.posterior()
        box = self.variables.box(domain)
        named = {self.variables.names[name] for name in domain}
        return posterior.suggest(self.variables.candidates(box, posterior.fits, named), count)

    def to_json(self) -> dict[str, Any]:
        write = cache(self.variables.fit_to_json)
        answer = write(self.best)
        return {
            "format_version": 1,
            "status": self.status,
            **self.variables.to_json(answer),
            **{name: answer[name] for name in _COPIED if name in answer},
            **({} if self.model is None else {"model": self.model}),
            "rivals": [answer, *map(self.variables.fit_to_json, self.rivals[1:])],
            "unlisted": self.unlisted,
            "context": self.context,
            "derived": list(self.derived),
            "differences": self.differences,
            "checks": self.checks,
            "held_out": self.held_out,
            "chosen": self.front.index(self.best),
            "front": list(map(write, self.front)),
            "stages": self.stages,
            "seconds": self.seconds,
            "notes": list(self.notes),
            "structure": list(self.structure),
        }

    @staticmethod
    def from_json(stored: dict[str, Any]) -> Result:
        """From any release's `to_json`. Raises LookupError, TypeError or ValueError if damaged."""
        stored = upgraded_result(stored)
        variables = (SeriesVariables if "series" in stored else TableVariables).from_json(stored)
        answer, *others = map(variables.fit_from_json, stored["rivals"])
        answer = replace(answer, exact=stored["status"] == "exact")
        if stored["chosen"] not in range(len(stored["front"])):
            raise ValueError("the chosen formula is not on the front")
        return Result(
            status=stored["status"],
            variables=variables,
            rivals=(answer, *others),
            front=tuple(
                answer if place == stored["chosen"] else variables.fit_from_json(each)
                for place, each in enumerate(stored["front"])
            ),
            stages=stored["stages"],
            seconds=stored["seconds"],
            notes=tuple(stored["notes"]),
            structure=tuple(stored["structure"]),
            held_out=bool(stored["held_out"]),
            model=stored.get("model"),
            context=stored.get("context"),
            unlisted=stored.get("unlisted"),
            derived=tuple(stored.get("derived", ())),
            differences=stored.get("differences"),
            checks=stored.get("checks"),
        )
