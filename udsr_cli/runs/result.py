"""What a run found: the content of result.json."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Any

import numpy as np

from udsr_cli.errors import UsageError
from udsr_cli.expression.formula import Floats, Formula, evaluate_by_group
from udsr_cli.expression.printing import to_text


class NoFormula(UsageError):
    """The run ended with no formula that keeps the user's limits."""


class NotSaved(OSError):
    """The run has a result, but could not write it."""

    def __init__(self, message: str, result: Result) -> None:
        super().__init__(message)
        self.result = result


@dataclass(frozen=True)
class Member:
    """A formula of the front. R² and RMSE are unweighted, whatever the loss."""

    formula: Formula
    expression: str  # at full precision
    size: int  # the nodes of its SymPy tree
    error: float  # the loss on the training rows, as a share of the best constant's
    train_r2: float
    validation_r2: float | None  # with constants from the training rows; None on a short table
    r2: float  # on all rows of the table
    rmse: float  # on all rows of the table
    digits: int  # the fewest that its constants may be shown with
    found_by: str
    # For each of the user's shapes, whether it was proved or only sampled.
    shapes: dict[str, str] = field(default_factory=dict, hash=False)
    # The same form with each group's constants, in the order of the labels. Empty if none varies.
    by_group: tuple[Formula, ...] = ()

    @property
    def formulas(self) -> list[Formula]:
        """A system has several."""
        return [self.formula]

    @property
    def definition_lines(self) -> list[str]:
        """The user's own operators that it calls."""
        lines = (
            f"{own.name}({', '.join(own.arguments)}) = {to_text(own.body, own.arguments)}"
            for formula in self.formulas
            for own in formula.definitions
        )
        return list(dict.fromkeys(lines))

    def predict(self, X: Floats, groups: np.ndarray | None = None) -> Floats:
        """`groups` has each row's place among the labels, or -1 for a typical group."""
        return evaluate_by_group(self.formula, self.by_group, X, groups)

    def rounded(self, symbols: tuple[str, ...]) -> str:
        return to_text(self.formula, symbols, self.digits)

    def to_json(self) -> dict[str, Any]:
        stored = {**{name: getattr(self, name) for name in _SCORES}, **self.formula.to_json()}
        if self.by_group:
            stored["constants_by_group"] = [list(each.constants) for each in self.by_group]
        return stored

    @staticmethod
    def from_json(stored: dict[str, Any]) -> Member:
        stored = stored | {"shapes": dict(stored.get("shapes", {}))}
        each = (stored | {"constants": own} for own in stored.get("constants_by_group", ()))
        scores = {name: stored[name] for name in _SCORES}
        return Member(
            Formula.from_json(stored), **scores, by_group=tuple(map(Formula.from_json, each))
        )


_SCORES = tuple(field.name for field in fields(Member) if field.name not in ("formula", "by_group"))


@dataclass(frozen=True)
class Rival:
    """The answer, or another form that may be the law."""

    member: Member
    form: str
    # For each name, its `value` and its `standard_error`, which is None if the data cannot tell.
    parameters: dict[str, dict[str, Any]]
    probability: float | None = None  # None in a result from before there were rivals
    name: str | None = None  # of the standard model that it is
    noise: dict[str, Any] | None = None
    meanings: dict[str, str] | None = None
    # With groups: the parameters that vary, and for each label its `expression` and `parameters`.
    varying: Sequence[str] = ()
    groups: dict[str, dict[str, Any]] | None = None
    holes: dict[str, str] | None = None  # with a template: each hole's call, and its formula
    # Of the parameters, in their order. A group has the rows of those that vary.
    covariance: list[list[float]] | None = None
    slots: Sequence[int] = ()  # see `Model`
    correlation_root: list[list[float]] | None = None  # see `Errors`. A group has its own rows

    def to_json(self) -> dict[str, Any]:
        stored = {name: getattr(self, name) for name in _STANDING}
        if self.covariance is not None:
            stored |= {"covariance": self.covariance, "slots": list(self.slots)}
        if self.correlation_root is not None:
            stored["correlation_root"] = self.correlation_root
        if self.groups is not None:
            stored |= {"varying": list(self.varying), "groups": self.groups}
        return stored | ({"holes": self.holes} if self.holes else {}) | self.member.to_json()

    @staticmethod
    def from_json(stored: dict[str, Any]) -> Rival:
        standing, groups = {name: stored[name] for name in _STANDING}, stored.get("groups")
        framed: dict[str, Any] = {
            "varying": tuple(stored.get("varying", ())),
            "holes": stored.get("holes"),
        }
        if (covariance := stored.get("covariance")) is not None:
            count, slots = len(stored["parameters"]), tuple(map(int, stored["slots"]))
            is_square = np.array(covariance, dtype=np.float64).size == count**2
            if not is_square or max(map(abs, slots), default=0) != count:
                raise ValueError("the covariance does not match the parameters")
            root = stored.get("correlation_root")
            if root is not None and np.array(root, dtype=np.float64).size != count**2:
                raise ValueError("the correlations do not match the parameters")
            framed |= {"covariance": covariance, "slots": slots, "correlation_root": root}
        return Rival(Member.from_json(stored), **standing, **framed, groups=groups and dict(groups))


_STANDING = ("form", "parameters", "probability", "name", "noise", "meanings")


@dataclass(frozen=True)
class Result:
    status: str  # exact, finished, budget or interrupted
    target: str
    variables: dict[str, str]  # the header of each symbol, in the order of the inputs
    front: tuple[Member, ...]  # by rising size and falling error
    chosen: int
    stages: dict[str, dict[str, float]]  # the seconds and evaluations of each stage that ran
    seconds: float
    notes: tuple[str, ...] = ()
    structure: tuple[str, ...] = ()  # the tree of sub-problems, in words
    rivals: tuple[Rival, ...] = ()  # by falling probability, so the answer is first
    held_out: bool = False  # whether the validation rows influenced nothing
    group: str | None = None  # the header of the labels
    ranges: tuple[tuple[float, float], ...] = ()  # of each input in the table

    @property
    def labels(self) -> tuple[str, ...]:
        return tuple(self.rivals[0].groups or ())

    @property
    def predicted(self) -> str:
        """What the formula gives: the target, or a count over its trials or exposure."""
        per = (self.rivals[0].noise or {}).get("per") if self.rivals else None
        return f"{self.target}/{per}" if per else self.target

    @property
    def best(self) -> Member:
        return self.front[self.chosen]

    @property
    def expression(self) -> str:
        return self.best.expression

    @property
    def symbols(self) -> tuple[str, ...]:
        return tuple(self.variables)

    def to_json(self) -> dict[str, Any]:
        answer = self.rivals[0]
        groups = {
            "group": self.group,
            "labels": list(self.labels),
            "varying": list(answer.varying),
            "groups": answer.groups,
        }
        return {
            "format_version": 1,
            "status": self.status,
            "target": self.target,
            "variables": self.variables,
            # JSON objects have no order, and the tokens count the inputs from 0.
            "inputs": list(self.variables),
            "ranges": [list(ends) for ends in self.ranges],
            "expression": self.expression,
            **{name: getattr(self.rivals[0], name) for name in ("form", "parameters", "noise")},
            "shapes": self.best.shapes,
            **({"holes": answer.holes} if answer.holes else {}),
            **(groups if self.group is not None else {}),
            "rivals": [rival.to_json() for rival in self.rivals],
            "held_out": self.held_out,
            "chosen": self.chosen,
            "front": [member.to_json() for member in self.front],
            "stages": self.stages,
            "seconds": self.seconds,
            "notes": list(self.notes),
            "structure": list(self.structure),
        }

    @staticmethod
    def from_json(stored: dict[str, Any]) -> Result:
        """The inverse of `to_json`. Raises KeyError, TypeError or ValueError on anything else."""
        variables = {symbol: stored["variables"][symbol] for symbol in stored["inputs"]}
        front = tuple(map(Member.from_json, stored["front"]))
        if stored["chosen"] not in range(len(front)):
            raise ValueError("the chosen formula is not on the front")
        best = front[stored["chosen"]]
        alone = Rival(best, stored.get("model", best.expression), stored.get("parameters", {}))
        rivals = tuple(map(Rival.from_json, stored.get("rivals", ()))) or (alone,)
        members = *front, *(rival.member for rival in rivals)
        if any(index >= len(variables) for member in members for index in member.formula.variables):
            raise ValueError("a formula uses an input that the run does not have")
        if labels := stored.get("labels"):
            rivals = tuple(
                replace(r, groups={k: (r.groups or {})[k] for k in labels}) for r in rivals
            )
        if any(len(member.by_group) not in (0, len(labels or ())) for member in members):
            raise ValueError("the constants do not match the groups")
        return Result(
            stored["status"],
            stored["target"],
            variables,
            front,
            int(stored["chosen"]),
            stored["stages"],
            stored["seconds"],
            tuple(stored["notes"]),
            tuple(stored["structure"]),
            rivals,
            bool(stored.get("held_out")),
            stored.get("group"),
            tuple((float(low), float(high)) for low, high in stored.get("ranges", ())),
        )
