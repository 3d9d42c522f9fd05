"""A fit as a result lists it, and its form in result.json."""

from __future__ import annotations

import dataclasses
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from udsr_cli.expression import operators as op
from udsr_cli.expression.formula import Floats, Formula
from udsr_cli.expression.printing import to_text
from udsr_cli.expression.recognition import is_voigt, shown_body, unfolded
from udsr_cli.fitting.covariance import Covariance
from udsr_cli.fitting.fit import Fit
from udsr_cli.fitting.regression import unit_rows
from udsr_cli.likelihoods.base import Likelihood
from udsr_cli.models.curve import Curve
from udsr_cli.models.curve_json import check_slots
from udsr_cli.models.model import Model
from udsr_cli.models.parameter import Parameter, interval_from_json

COMPARISON = "comparison"  # the `found_by` of a model that the user listed under the key `model`
_PLAIN = ("expression", "form", "name", "probability", "found_by", "size", "error", "digits")
_SCORES = ("train_r2", "validation_r2", "r2", "rmse")
_NATS = ("nll", "occam", "prior", "penalty")


@dataclass(frozen=True, eq=False, kw_only=True)
class ReportedFit(Fit[Model]):
    """The answer, a rival or a member of the front. Its parameters all have names."""

    expression: str  # the first formula, at full precision
    form: str  # likewise, with the parameters' names
    name: str | None = None  # of the standard model that it is
    id: str | None = None  # of that model, as the key `model` takes it
    is_empirical: bool = False  # whether it only describes the data
    probability: float | None = None  # that it is the law
    # Each call in a template, and its formula.
    holes: Mapping[str, str] = field(default_factory=dict)
    # For each of the user's shapes, whether it was proved or only sampled.
    shapes: Mapping[str, str] = field(default_factory=dict)
    digits: int  # the fewest that its constants may be shown with
    # These are unweighted, whatever the likelihood.
    train_r2: float
    validation_r2: float | None = None  # with constants from the training rows
    r2: float  # on all rows, as are the next two
    rmse: float
    r2_by_output: tuple[float, ...]
    # False in some results of earlier releases, whose covariance and likelihood are stand-ins.
    has_errors: bool = True
    aicc: float | None = None  # None where the rows are too few for it
    # See `Inference.parameter_intervals`. A result has them for its answer.
    intervals: Floats | None = None

    @cached_property
    def parameters(self) -> list[Parameter]:
        """With their standard errors, and any intervals."""
        found = list(super().parameters)
        if self.intervals is None:
            return found
        for k, parameter in enumerate(found):
            *own, typical = map(tuple, self.intervals[:, k].tolist())
            pairs = zip(parameter.by_group, own, strict=False)
            groups = tuple(replace(each, interval=ends) for each, ends in pairs)
            found[k] = replace(parameter, by_group=groups, interval=typical)
        return found

    @staticmethod
    def of(fit: Fit[Any], **fields: Any) -> ReportedFit:
        """With the `fields` that a `Fit` lacks, or that are to differ from its own."""
        own = {each.name: getattr(fit, each.name) for each in dataclasses.fields(Fit)}
        return ReportedFit(**(own | fields))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, ReportedFit) and self.model.formulas == other.model.formulas

    def __hash__(self) -> int:
        return hash(tuple(self.model.formulas))

    @property
    def is_guess(self) -> bool:
        """Whether the user wrote it or listed it, so that it is shown however unlikely it is."""
        return super().is_guess or self.found_by == COMPARISON

    @property
    def formula(self) -> Formula:
        """That of its first output, as `expression` is."""
        return self.model.formulas[0]

    @property
    def definition_lines(self) -> list[str]:
        """What follows "where": the operators of `define` that it calls, and any clipping."""
        lines = []
        for own in (each for formula in self.model.formulas for each in formula.definitions):
            body = to_text(unfolded(shown_body(own)), own.arguments)
            if is_voigt(own):
                body = "Re w({} + i*{}), and w is the Faddeeva function".format(*own.arguments)
            lines.append(f"{own.name}({', '.join(own.arguments)}) = {body}")
        return [*dict.fromkeys(lines), *filter(None, [self.clipping])]

    @property
    def written(self) -> Model:
        """The model as people read it: without the clipping that keeps a count in its range."""
        clips = len(self._clips)
        return self.model.unclipped(clips) if isinstance(self.model, Curve) else self.model

    @property
    def clipping(self) -> str:
        """What `written` leaves out, in words. Empty if it is the whole model."""
        sides = {op.MAX: "below 0 counts as 0", op.MIN: "above 1 counts as 1"}
        ends = " and one ".join(sides[token] for token in reversed(self._clips))
        return f"a value {ends}" if ends else ""

    @property
    def _clips(self) -> tuple[int, ...]:
        """The tokens of the min and max that clip the formula, and that its `form` lacks."""
        if not self.likelihood.is_discrete:
            return ()
        tokens = self.formula.tokens
        written = re.findall(r"\b(?:min|max)\(", self.form)
        added = max(tokens.count(op.MIN) + tokens.count(op.MAX) - len(written), 0)
        return tokens[:added] if set(tokens[:added]) <= {op.MIN, op.MAX} else ()

    def to_json(self) -> dict[str, Any]:
        """The fields that every kind of model has."""
        stored = {name: getattr(self, name) for name in (*_PLAIN, *_SCORES)}
        stored |= {
            "parameters": {each.name: each.to_json() for each in self.parameters},
            "meanings": {each.name: each.meaning for each in self.parameters if each.meaning},
            "noise": self.likelihood.to_json(),
            "score": {name: getattr(self, name) for name in _NATS},
            "shapes": dict(self.shapes),
            "id": self.id,
            "empirical": self.is_empirical,
            "aicc": self.aicc,
        }
        if bounded := [each for each in self.parameters if np.isfinite(each.bounds).any()]:
            # As text, since JSON has no infinity.
            stored["bounds"] = {each.name: list(map(repr, each.bounds)) for each in bounded}
        if self.holes:
            stored["holes"] = dict(self.holes)
        if self.gaps is not None:
            stored["gaps"] = self.gaps.tolist()
        if self.has_errors:
            stored |= root_to_json(self.covariance.root, self.covariance.root)
        return stored | self.formula.to_json()

    @staticmethod
    def from_json(
        stored: Mapping[str, Any],
        model: Model,
        likelihood: Likelihood,
        covariance: Covariance,
        r2s: Sequence[float],
        labels: Sequence[str] = (),
    ) -> ReportedFit:
        """The inverse of `to_json`, given what each kind of model reads for itself."""
        intervals = None
        names = [each.name for each in model.parameters]
        if names and "lower" in stored["parameters"][names[0]]:
            owners = [*(stored["groups"][label] for label in labels if stored["varying"]), stored]
            intervals = np.array(
                [[interval_from_json(own["parameters"][name]) for name in names] for own in owners]
            )
        return ReportedFit(
            aicc=stored.get("aicc"),
            intervals=intervals,
            gaps=np.array(stored["gaps"], float).reshape(-1, 2) if "gaps" in stored else None,
            model=model,
            likelihood=likelihood,
            covariance=covariance,
            holes=dict(stored.get("holes") or {}),
            shapes=dict(stored["shapes"]),
            id=stored.get("id"),
            is_empirical=bool(stored.get("empirical")),
            r2_by_output=tuple(r2s),
            has_errors="covariance" in stored,
            **{name: stored[name] for name in (*_PLAIN, *_SCORES)},
            **{name: stored["score"][name] for name in _NATS},
        )


def curve_from_json(stored: Mapping[str, Any], whole: Mapping[str, Any], n_inputs: int) -> Curve:
    """From a formula with its `slots` and `parameters`. `whole` is the fit that it belongs to."""
    formula = Formula.from_json(stored)
    names = tuple(map(str, stored["parameters"]))
    slots = tuple(map(int, stored["slots"]))
    check_slots(formula, slots, len(names))
    if max(formula.variables, default=0) >= n_inputs:
        raise ValueError("a formula uses an input that the run does not have")
    meanings = tuple(str(whole["meanings"].get(name, "")) for name in names)
    ends = (whole.get("bounds", {}).get(name, ("-inf", "inf")) for name in names)
    bounds = tuple((float(low), float(high)) for low, high in ends) if "bounds" in whole else ()
    return Curve(formula, slots, names, meanings=meanings, bounds=bounds)


def root_to_json(rows: Floats, root: Floats) -> dict[str, Any]:
    """Some `rows` of a covariance's `root`, as the fields of result.json."""
    with np.errstate(all="ignore"):
        return {"covariance": finite(rows @ root.T), "correlation_root": finite(unit_rows(rows)[0])}


def root_from_json(stored: Mapping[str, Any], names: Sequence[str]) -> tuple[Floats, Floats]:
    """The standard errors of the parameters with these `names`, and their rows of the root."""
    every = list(stored["parameters"])
    errors = np.array([stored["parameters"][name]["standard_error"] for name in names], float)
    shape = len(names), len(every)
    covariance = np.array(stored.get("covariance", np.zeros(shape)), float).reshape(shape)
    correlation_root = np.array(stored.get("correlation_root", covariance), float)
    correlation_root = correlation_root.reshape(len(names), -1 if names else 0)
    variances = covariance[range(len(names)), list(map(every.index, names))]
    scales = np.where(np.isnan(errors), np.sqrt(variances), errors)
    return np.nan_to_num(errors, nan=np.inf), scales[:, None] * correlation_root


def finite(matrix: Floats) -> list[Any]:
    """As lists for JSON, which has no infinity."""
    return list(np.nan_to_num(matrix, posinf=1e300, neginf=-1e300).tolist())
