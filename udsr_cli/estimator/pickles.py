"""A fit's results in a pickle. They go as in result.json, since the numbers of tokens change."""

from typing import Any

from udsr_cli.expression import operators as op
from udsr_cli.expression.formula import Formula
from udsr_cli.runs.result import Result
from udsr_cli.runs.series.result import result_from_json

# The first release pickled the objects themselves. Its terminals came after 19 operators.
_FIRST_CONST = 19


def revived(stored: dict[str, Any] | Result) -> Result:
    if isinstance(stored, dict):
        return result_from_json(stored)
    front = [vars(member) | _renumbered(member.formula).to_json() for member in stored.front]
    return Result.from_json(vars(stored) | {"inputs": list(stored.variables), "front": front})


def _renumbered(formula: Formula) -> Formula:
    shift = op.CONST - _FIRST_CONST
    return Formula(
        tuple(t + shift * (t >= _FIRST_CONST) for t in formula.tokens), formula.constants
    )
