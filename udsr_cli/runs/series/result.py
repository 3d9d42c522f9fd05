"""What a run with `time` found: a `Result` whose members are systems."""

from __future__ import annotations

from dataclasses import dataclass, field, fields, replace
from typing import Any

from udsr_cli.data.times import SECONDS
from udsr_cli.dynamics.notation import equation_lines
from udsr_cli.expression.formula import Formula
from udsr_cli.runs.result import Member, Result

SERIES_VERSION = 1


@dataclass(frozen=True)
class Equation:
    formula: Formula
    expression: str
    form: str
    parameters: dict[str, dict[str, Any]]
    r2: float  # of its state's path
    # As in `Model`, counted among these `parameters`. None in a result that lacks them.
    slots: tuple[int, ...] | None = None

    def to_json(self) -> dict[str, Any]:
        stored = {name: getattr(self, name) for name in _TEXTS} | self.formula.to_json()
        if self.slots is not None:
            stored["slots"] = list(self.slots)
        return stored

    @staticmethod
    def from_json(stored: dict[str, Any]) -> Equation:
        equation = Equation(Formula.from_json(stored), *(stored[name] for name in _TEXTS))
        if "slots" not in stored:
            return equation
        slots = tuple(map(int, stored["slots"]))
        is_known = all(abs(slot) <= len(equation.parameters) for slot in slots)
        if len(slots) != len(equation.formula.constants) or not is_known:
            raise ValueError("the parameters do not match the constants")
        return replace(equation, slots=slots)


_TEXTS = ("expression", "form", "parameters", "r2")


@dataclass(frozen=True)
class SystemMember(Member):
    """`formula` is the first equation. Sizes are summed, and the scores are of the paths."""

    equations: dict[str, Equation] = field(default_factory=dict, hash=False)  # by state
    order: int = 1
    # For each trajectory, the fitted states at its first time, and then their velocities.
    starts: list[list[float]] = field(default_factory=list, hash=False)

    @property
    def formulas(self) -> list[Formula]:
        return [equation.formula for equation in self.equations.values()]

    @property
    def parameters(self) -> dict[str, dict[str, Any]]:
        return {name: p for each in self.equations.values() for name, p in each.parameters.items()}

    def lines(self, symbols: tuple[str, ...]) -> list[str]:
        return equation_lines(self.formulas, symbols, self.order, self.digits)

    def rounded(self, symbols: tuple[str, ...]) -> str:
        return "; ".join(self.lines(symbols))

    def to_json(self) -> dict[str, Any]:
        equations = {state: each.to_json() for state, each in self.equations.items()}
        return super().to_json() | {"equations": equations, "starts": self.starts}


@dataclass(frozen=True)
class Timing:
    """How the table was read, which `predict` needs again."""

    time: str
    order: int
    states: list[str]
    drives: list[str]
    group: str | None
    labels: list[str]
    first_times: list[float]  # of each trajectory
    calendar: dict[str, str] | None  # `origin` and `unit`, where the times were dates


@dataclass(frozen=True, kw_only=True)
class SystemResult(Result):
    timing: Timing
    model: str | None = None  # as the user wrote it, for `udsr fit`

    @property
    def best(self) -> SystemMember:
        return as_system(self.front[self.chosen])

    def to_json(self) -> dict[str, Any]:
        return {
            **super().to_json(),
            "equations": self.best.to_json()["equations"],
            "series": {"format_version": SERIES_VERSION, **vars(self.timing)},
            **({} if self.model is None else {"model": self.model}),
        }

    @staticmethod
    def from_json(stored: dict[str, Any]) -> SystemResult:
        plain, series = Result.from_json(stored), stored["series"]
        if series["format_version"] > SERIES_VERSION:
            raise ValueError("a later release wrote it")
        timing = Timing(**{each.name: series[each.name] for each in fields(Timing)})
        width = timing.order * len(timing.states)
        if timing.order not in (1, 2) or len(plain.variables) != width + len(timing.drives) + 1:
            raise ValueError("the states do not match the variables")
        if timing.calendar and timing.calendar["unit"] not in SECONDS:
            raise ValueError("the unit of time is unknown")

        def system(member: Member, entry: dict[str, Any]) -> SystemMember:
            equations = {s: Equation.from_json(entry["equations"][s]) for s in timing.states}
            if any(
                i >= len(plain.variables) for e in equations.values() for i in e.formula.variables
            ):
                raise ValueError("an equation uses a variable that the run does not have")
            starts = [list(map(float, start)) for start in entry["starts"]]
            if list(map(len, starts)) != [width] * len(timing.first_times):
                raise ValueError("the starts do not match the trajectories")
            return SystemMember(
                **vars(member), equations=equations, order=timing.order, starts=starts
            )

        front = tuple(map(system, plain.front, stored["front"]))
        rivals = tuple(
            replace(rival, member=system(rival.member, entry))
            for rival, entry in zip(plain.rivals, stored["rivals"], strict=True)
        )
        parts: dict[str, Any] = vars(plain) | {"front": front, "rivals": rivals}
        return SystemResult(**parts, timing=timing, model=stored.get("model"))


def result_from_json(stored: dict[str, Any]) -> Result:
    """Of a run with or without `time`."""
    return (SystemResult if "series" in stored else Result).from_json(stored)


def as_system(member: Member) -> SystemMember:
    assert isinstance(member, SystemMember)
    return member
