"""Dimensional analysis: the user's units give the scaling symmetries exactly."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from udsr_cli.data.unit_spellings import doubt, respelled
from udsr_cli.errors import UsageError
from udsr_cli.expression.formula import Floats
from udsr_cli.fitting.problem import Problem
from udsr_cli.proposers.simplify.power_products import simplest_forms
from udsr_cli.proposers.simplify.proposal import Proposal, first_of, reduction


@dataclass(frozen=True)
class Units:
    """Exponents of the inputs, as Buckingham's theorem gives them."""

    prefactor: Floats  # of one power product with the target's dimension
    groups: Floats  # groups × inputs: a basis of the dimensionless power products
    reading: str = ""  # how each column's unit was read
    doubts: tuple[str, ...] = ()  # where the user may have meant another

    def allows(self, index: int) -> bool:
        """Whether any dimensionally consistent formula holds this input."""
        return not np.allclose([self.prefactor[index], *self.groups[:, index]], 0, atol=1e-9)


def parse_units(
    units: Mapping[str, Any], headers: Sequence[str], symbols: Sequence[str], target: str
) -> Units | None:
    """Keys are the columns' headers or symbols; the target also goes by "target"."""
    if not units:
        return None
    import pint

    columns = [*headers, target]
    places = {"target": len(headers)}
    places |= {name: i for names in (symbols, columns) for i, name in enumerate(names)}
    registry: Any = pint.get_application_registry()
    read: dict[int, Any] = {}
    doubts = []
    for name, text in units.items():
        if name not in places:
            raise UsageError(f"units names {name!r}, which is not among: {', '.join(columns)}.")
        if places[name] in read:
            raise UsageError(f"units gives the unit of {columns[places[name]]!r} twice.")
        read[places[name]] = _unit(registry, name, str(text))
        if other := doubt(str(text)):
            doubts.append(f"In the unit of {name!r}, {other}.")
    if missing := [name for i, name in enumerate(columns) if i not in read]:
        raise UsageError(f"units lacks {', '.join(missing)}. Write 1 for a pure number.")

    reading = "; ".join(f"{name}: {read[i]:D}" for i, name in enumerate(columns))
    reading = f"Units: {reading}."
    dimensions = [read[i].dimensionality for i in range(len(columns))]
    bases = sorted({base for dimension in dimensions for base in dimension})
    matrix = np.array([[dimension[base] for base in bases] for dimension in dimensions], float)
    given, wanted = matrix[:-1].T, matrix[-1]
    prefactor = np.linalg.lstsq(given, wanted)[0]
    if not np.allclose(given @ prefactor, wanted, atol=1e-9):
        raise UsageError(
            f"No product of powers of the inputs has the dimension of {target!r}, "
            f"{dimensions[-1]}. If the law has a constant with units, add it as a column. "
            + " ".join([reading, *doubts])
        )
    _, strengths, directions = np.linalg.svd(given)
    groups = directions[np.count_nonzero(strengths > 1e-9) :]
    return Units(prefactor, groups, reading, tuple(doubts))


def dimensional_analysis(problem: Problem, units: Units) -> Proposal:
    forms = simplest_forms(units.prefactor, units.groups, problem.train)
    if proposal := first_of(reduction(problem, "units", f.groups, f.prefactor) for f in forms):
        return proposal
    raise UsageError(
        "With these units the law must be divided by inputs that are zero in over a tenth of the "
        "rows. Remove those rows, or leave out the units."
    )


def _unit(registry: Any, name: str, text: str) -> Any:
    try:
        unit = registry.parse_units(respelled(text, lambda word: word in registry))
        zero = registry.Quantity(0.0, unit).to_base_units().magnitude
    except Exception as error:  # pint lets its tokeniser's and Python's own errors through
        raise UsageError(f"Cannot read {text!r}, the unit of {name!r}, as a unit.") from error
    if zero != 0:
        raise UsageError(
            f"{text!r}, the unit of {name!r}, does not start at zero. Convert the column to an "
            "absolute unit such as K, or write delta_degC for a difference."
        )
    return unit
