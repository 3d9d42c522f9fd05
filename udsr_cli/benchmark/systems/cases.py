"""Systems with known rates, and the YAML files that list them."""

import math
from dataclasses import dataclass
from typing import Any

from udsr_cli.benchmark.laws import Case, check_keys, check_name
from udsr_cli.data.series_reading import MAX_STATES
from udsr_cli.errors import UsageError
from udsr_cli.expression.formula import Formula
from udsr_cli.expression.parsing import parse
from udsr_cli.wording import counted


@dataclass(frozen=True)
class SystemCase(Case):
    rates: tuple[str, ...] = ()  # of x0, x1, ...
    starts: tuple[tuple[float, ...], ...] = ()  # to train on, and to test on

    @property
    def names(self) -> tuple[str, ...]:
        return *(f"x{i}" for i in range(len(self.rates))), "t"

    @property
    def laws(self) -> list[Formula]:
        return [parse(rate, self.names) for rate in self.rates]


def system_case(name: str, entry: Any) -> SystemCase:
    check_keys(entry, ("rates", "starts"), ())
    check_name(name)
    rates, starts = entry["rates"], entry["starts"]
    is_list = isinstance(rates, list) and all(isinstance(rate, str) for rate in rates)
    if not is_list or not 1 <= len(rates) <= MAX_STATES:
        raise UsageError(f"`rates` must be a list of 1 to {MAX_STATES} formulas.")
    numbers = tuple(tuple(map(float, start)) for start in starts if isinstance(start, list))
    if list(map(len, numbers)) != [len(rates)] * 2 or not math.isfinite(sum(map(sum, numbers))):
        raise UsageError("`starts` must be two lists, each with a number for every rate.")
    case = SystemCase(name, counted(len(rates), "state"), rates=tuple(rates), starts=numbers)
    case.laws  # noqa: B018  (which parses them)
    return case
