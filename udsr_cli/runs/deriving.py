"""Derived quantities with their intervals, averaged over the rivals: the rows of `udsr derive`."""

import math
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache, partial
from typing import Any

import numpy as np

from udsr_cli.data.days import as_days
from udsr_cli.errors import UsageError
from udsr_cli.posterior.features import Absent
from udsr_cli.posterior.inference import LEVEL, TYPICAL, Inference, Inferred, Lines, averaged
from udsr_cli.posterior.quantities import DerivedQuantity, QuantityReader
from udsr_cli.posterior.sections import Line
from udsr_cli.runs.reported_fit import ReportedFit
from udsr_cli.runs.result import Result
from udsr_cli.runs.variables import Variables

COLUMNS = ("quantity", "group", "value", "standard_error", "lower", "upper")
_LEAST_SHARE = 0.005  # of the rivals' probability, for one to count
_PROFILED_SHARE = 0.1
_DATE = "|".join(rf"\d{{4}}[{s}]\d\d?[{s}]\d\d?|\d\d?[{s}]\d\d?[{s}]\d{{4}}" for s in "-/.")
_LABEL_OR_MOMENT = rf"\[[^]]*\]|(?<![\w.])(?:{_DATE})(?:[T ]\d\d:\d\d(?::\d\d)?)?(?![\d.])"


@dataclass
class DeriveSettings:
    # The probability with which the intervals hold the truth.
    level: float = LEVEL
    # Use this rival alone, counted from 1.
    rival: int | None = None
    # Where a peak or a value is sought: `{x: [0, 100]}`. By default in the data, then beyond them.
    domain: dict[str, list[str]] = field(default_factory=dict)
    # The input along which the curve is followed, if the formula has several.
    along: str | None = None
    # The values of the other inputs, or of the drives: `{T: 300}`.
    at: dict[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if not 0 < self.level < 1:
            raise UsageError(f"level is a probability such as 0.95, not {self.level:g}.")


class Deriver:
    """Derives quantities from a result. Without its `data`, the intervals are of first order."""

    def __init__(self, result: Result, data: Any, settings: DeriveSettings) -> None:
        self._variables, self._settings = result.variables, settings
        alone = None if settings.rival is None else result.pick(rival=settings.rival)
        posterior = result.posterior(alone)
        pairs = enumerate(zip(posterior.fits, posterior.odds, strict=True))
        self._rivals = [pair for place, pair in pairs if place == 0 or pair[1] > _LEAST_SHARE]
        self._fit = alone or result.best
        # A rival that counts for little is not worth its profiles.
        likely = (fit for fit, share in self._rivals if share > _PROFILED_SHARE)
        self._profiled = {self._fit, *likely}
        self.inference = cache(partial(self._inference, data))
        names = [each.name for each in self._fit.parameters]
        self._reader = QuantityReader(names, self._variables.labels, self._variables.outputs)

    def rows(self, text: str, title: str = "") -> list[dict[str, Any]]:
        """For each group and state that the quantity leaves open. Raises UsageError.

        Beside the `COLUMNS` they have its `title` and `formula`, the share of the probability that
        is `lacking` it, and the likeliest `reason` for that.
        """
        variables = self._variables
        quantity = self._reader.read(in_days(text, variables, self._moving()))
        terms = list(quantity.every_term)
        features = [term for term in terms if term.parameter is None]
        groups = {"": 0}
        if variables.labels and any(term.group is None for term in terms):
            groups = {label: group for group, label in enumerate(variables.labels)}
            if self._fit.model.has_population:
                groups = {"": TYPICAL} | groups
        outputs = [""]
        if len(variables.outputs) > 1 and any(term.output is None for term in features):
            outputs = [f"[{name}]" for name in variables.outputs]
        # Parameters belong to one form.
        rivals = self._rivals if terms and len(features) == len(terms) else self._rivals[:1]
        lines = _lines(variables, self._fit, self._settings) if features else None
        return [
            {
                "quantity": (title or text) + suffix,
                "group": label,
                **self._averaged(quantity, rivals, group, output, lines),
                "title": title or text,
                "formula": text,
            }
            for output, suffix in enumerate(outputs)
            for label, group in groups.items()
        ]

    def _moving(self) -> set[int]:
        """The inputs along which the curve may be followed."""
        variables, settings = self._variables, self._settings
        if settings.along is not None:
            return {variables.place(settings.along, "along")}
        return self._fit.model.inputs - {variables.names.get(name) for name in settings.at}

    def _inference(self, data: Any, fit: ReportedFit) -> Inference:
        is_profiled = data is not None and fit in self._profiled
        return Inference(fit, lambda: self._variables.surface(fit, data) if is_profiled else None)

    def _averaged(
        self,
        quantity: DerivedQuantity,
        rivals: Sequence[tuple[Any, float]],
        group: int,
        output: int,
        lines: Lines | None,
    ) -> dict[str, Any]:
        level = self._settings.level
        estimates = []
        odds = []
        reasons = defaultdict[str, float](float)
        for fit, share in rivals:
            try:
                found = self.inference(fit).estimate(quantity, level, group, output, lines)
            except Absent as absent:
                reasons[str(absent)] += share
                continue
            estimates.append(found)
            odds.append(share)
        whole = averaged(estimates, np.array(odds), level) if odds else Inferred(*[math.nan] * 4)
        return {
            **{name: x if math.isfinite(x) else None for name, x in whole._asdict().items()},
            "lacking": float(1 - sum(odds) / sum(share for _, share in rivals)),
            "reason": max(reasons, key=reasons.__getitem__, default=None),
        }


def derive(
    result: Result, data: Any, texts: Sequence[str], settings: DeriveSettings
) -> list[dict[str, Any]]:
    """The rows of these quantities, or else of those that the result has. They may go by title."""
    known = {row["title"]: row["formula"] for row in result.derived}
    if settings.rival not in (None, 1):  # whose parameters are others
        known = {title: text for title, text in known.items() if _is_of_features(text, result)}
    if not (texts := texts or list(known)):
        raise UsageError('Name a quantity, such as "ec(50)" or a formula in the parameters.')
    deriver = Deriver(result, data, settings)
    return [row for text in texts for row in deriver.rows(known.get(text, text), text)]


def in_days(text: str, variables: Variables, moving: set[int]) -> str:
    """`text` with each date as a number of days. A label in brackets stays as it is.

    Days count from the origin of a `moving` input, if one has dates.
    """
    headers = enumerate(variables.headers.values())
    dated = [header for i, header in headers if i in moving and header in variables.origins]
    header = next(iter(dated or variables.origins), None)

    def days(found: re.Match[str]) -> str:
        if found[0].startswith("[") or not (header or variables.time):
            return found[0]
        if header is None:
            raise UsageError(f"With time, a quantity takes times as numbers, not as {found[0]}.")
        return f"({as_days(variables.origins[header], found[0], header)})"

    return re.sub(_LABEL_OR_MOMENT, days, text)


def _is_of_features(text: str, result: Result) -> bool:
    return not {each.name for each in result.best.parameters} & set(re.findall(r"\w+", text))


def _lines(variables: Variables, fit: ReportedFit, settings: DeriveSettings) -> Lines:
    """Where curves are followed, by the keys `along`, `at` and `domain`.

    Raises UsageError unless those suffice for this fit.
    """
    domain = variables.domain_by_place(settings.domain)
    point = np.full(len(variables.headers), np.nan)
    for name, value in settings.at.items():
        point[variables.place(name, "at")] = variables.read_number(name, value)
    held = set(np.flatnonzero(np.isfinite(point)).tolist())
    axis = variables.axis(settings.along, fit.model.inputs - held)

    def line(used: set[int], group: int, output: int) -> Line:
        if missing := variables.settable(used) - held - {axis}:
            name = variables.symbols[min(missing)]
            raise Absent(f'needs a value of {name!r}, as in "at={{{name}: 1}}"')
        return variables.line_within(domain, axis, point.copy(), group, output)

    try:
        line(fit.model.inputs, 0, 0)
    except Absent as absent:
        raise UsageError(f"The formula {absent}.") from None
    return line
