"""The list of likelihoods, and those that the key `loss` stands for."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from udsr_cli.errors import UsageError
from udsr_cli.expression.formula import Formula
from udsr_cli.expression.parsing import Definitions, parse_with_parameters
from udsr_cli.likelihoods.base import RowLikelihood
from udsr_cli.likelihoods.continuous import (
    Gaussian,
    Given,
    LogNormal,
    Mixed,
    Relative,
    Robust,
    Shot,
    Student,
)
from udsr_cli.likelihoods.counts import Binomial, Poisson
from udsr_cli.likelihoods.own_loss import OwnLoss
from udsr_cli.likelihoods.rows import Rows

# Under `loss=auto` the first is the plainest, and the others must earn their place against it.
LIKELIHOODS: list[type[RowLikelihood]] = [
    Gaussian,
    Student,
    Mixed,
    Relative,
    LogNormal,
    Shot,
    Robust,
    Given,
    Binomial,
    Poisson,
    OwnLoss,
]
AUTO = "auto"


def kind_of(loss: str) -> type[RowLikelihood]:
    """The class that the key `loss` names. For `auto` it is the plainest."""
    named = {AUTO: Gaussian} | {kind.name: kind for kind in LIKELIHOODS if kind.is_offered}
    return named.get(loss, OwnLoss)


def parse_loss(loss: str, definitions: Definitions) -> Formula | None:
    """The user's own loss as a formula in y and f, or None for a named one."""
    if kind_of(loss) is not OwnLoss:
        return None
    names = ", ".join(kind.name for kind in LIKELIHOODS if kind.is_offered)
    choices = f"loss must be one of {AUTO}, {names}, or a formula in y and f"
    if loss.isidentifier():
        raise UsageError(f"{choices}, not {loss!r}.")
    formula, others = parse_with_parameters(loss, ["y", "f"], definitions)
    if others:
        raise UsageError(f"{choices}. {loss!r} also uses {others[0]!r}.")
    if formula.variables != {0, 1}:
        raise UsageError(f"{choices}. {loss!r} must use both: y is the target, f the prediction.")
    return formula.written_out()


@np.errstate(all="ignore")
def likelihoods_for(
    loss: str, rows: Rows, unit: float, has_errors: bool, definitions: Definitions
) -> tuple[RowLikelihood, ...]:
    """Those that `loss` admits on these rows, the plainest first. See `RowLikelihood.unit`."""
    if formula := parse_loss(loss, definitions):
        own = OwnLoss(unit=unit, formula=formula)
        own.check_has_least(loss, rows.y)
        return (own,)
    kinds = [kind_of(loss)]
    if loss == AUTO:
        kinds = [kind for kind in LIKELIHOODS if kind.competes(rows, has_errors)]
    return tuple(each for kind in kinds for each in kind.candidates(rows, unit, has_errors))


def likelihood_from_json(stored: Mapping[str, Any]) -> RowLikelihood:
    """From the field `noise` of result.json."""
    return {kind.name: kind for kind in LIKELIHOODS}[stored["model"]].from_json(stored)
