"""What a run found: the content of result.json."""

from __future__ import annotations

from dataclasses import dataclass, fields
from typing import Any

from udsr_cli.errors import UsageError
from udsr_cli.expression.formula import Formula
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

    def rounded(self, symbols: tuple[str, ...]) -> str:
        return to_text(self.formula, symbols, self.digits)

    def to_json(self) -> dict[str, Any]:
        return {**{name: getattr(self, name) for name in _SCORES}, **self.formula.to_json()}

    @staticmethod
    def from_json(stored: dict[str, Any]) -> Member:
        return Member(Formula.from_json(stored), **{name: stored[name] for name in _SCORES})


_SCORES = tuple(field.name for field in fields(Member) if field.name != "formula")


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

    def to_json(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in _STANDING} | self.member.to_json()

    @staticmethod
    def from_json(stored: dict[str, Any]) -> Rival:
        return Rival(Member.from_json(stored), *(stored[name] for name in _STANDING))


_STANDING = tuple(field.name for field in fields(Rival) if field.name != "member")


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
        return {
            "format_version": 1,
            "status": self.status,
            "target": self.target,
            "variables": self.variables,
            # JSON objects have no order, and the tokens count the inputs from 0.
            "inputs": list(self.variables),
            "expression": self.expression,
            **{name: getattr(self.rivals[0], name) for name in ("form", "parameters", "noise")},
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
        )
