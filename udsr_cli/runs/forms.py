"""A stored formula as a form again: which of its constants is which parameter."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from udsr_cli.data.symbols import symbols_for
from udsr_cli.export.constants import Constant
from udsr_cli.export.groups import Grouped
from udsr_cli.expression.formula import Formula, variable
from udsr_cli.models.curve import Curve, exponents
from udsr_cli.models.parameter import with_error
from udsr_cli.runs.result import Result, Rival
from udsr_cli.runs.series.result import SystemMember


def forms_of(rival: Rival, n_inputs: int) -> list[Formula]:
    """Each of its formulas, with the parameters as the variables after the inputs."""
    member = rival.member
    if not isinstance(member, SystemMember):
        return [Curve(member.formula, _slots(rival)).symbolic(n_inputs)]
    forms, names = [], list(rival.parameters)
    for equation in member.equations.values():
        slots = equation.slots or _slots_by_value(equation.formula, equation.parameters)
        places = [*range(n_inputs), *(n_inputs + names.index(n) for n in equation.parameters)]
        own = Curve(equation.formula, slots).symbolic(n_inputs)
        forms.append(own.substitute(list(map(variable, places))))
    return forms


def model_of(rival: Rival) -> Curve:
    """With no parameters stored, they are as the formula reads."""
    formula, by_group = rival.member.formula, rival.member.by_group
    model = Curve(formula, _slots(rival), tuple(rival.parameters))
    if not rival.parameters or len(set(map(abs, model.slots)) - {0}) < len(model.names):
        model = Curve.of(formula)
    if not by_group:
        return model
    table = np.array([replace(model, formula=own).values for own in by_group])
    varying = tuple(np.flatnonzero(np.ptp(table, axis=0)).tolist())
    return replace(model, varying=varying, by_group=table[:, varying] if varying else None)


def constants_of(rival: Rival, symbols: Sequence[str], label: str | None = None) -> list[Constant]:
    """In the order of the parameters. With a label, that group's."""
    own = rival.parameters if label is None else (rival.groups or {})[label]["parameters"]
    names, meanings = free_names(list(rival.parameters), symbols), rival.meanings or {}
    return [
        _constant(name, own[stored], meanings.get(stored, ""))
        for name, stored in zip(names, rival.parameters, strict=True)
    ]


def named_groups(result: Result, rival: Rival) -> Grouped:
    first, count = len(result.symbols), len(rival.varying)
    varies = [name in rival.varying for name in rival.parameters]
    order = sorted(range(len(varies)), key=lambda k: not varies[k])

    def in_order(label: str | None) -> tuple[Constant, ...]:
        return tuple(map(constants_of(rival, result.symbols, label).__getitem__, order))

    places = [*range(first), *(first + order.index(k) for k in range(len(order)))]
    return Grouped(
        forms_of(rival, first)[0].substitute(list(map(variable, places))),
        in_order(None)[:count],
        {label: in_order(label)[:count] for label in result.labels},
        result.group or "",
        in_order(None)[count:],
    )


def free_names(wishes: Sequence[str], symbols: Sequence[str]) -> list[str]:
    """Identifiers that differ from each other and from the symbols."""
    names: list[str] = []
    for wish in wishes:
        (name,) = symbols_for([wish])
        while name in (*symbols, *names):
            name += "_"
        names.append(name)
    return names


def _constant(name: str, fitted: Mapping[str, Any], meaning: str) -> Constant:
    value, error = float(fitted["value"]), fitted["standard_error"]
    return Constant(name, value, error, with_error(value, error), meaning)


def _slots(rival: Rival) -> tuple[int, ...]:
    formula = rival.member.formula
    if rival.slots:  # the constants of a stop at 0 or 1 come last, and have none
        return (*rival.slots, *[0] * (len(formula.constants) - len(rival.slots)))
    return _slots_by_value(formula, rival.parameters)


def _slots_by_value(formula: Formula, parameters: Mapping[str, Any]) -> tuple[int, ...]:
    """For a result that stores none: a parameter's value gives it away, unless two are equal."""
    values = {each["value"]: k for k, each in enumerate(parameters.values(), 1)}
    pairs = list(zip(formula.constants, exponents(formula), strict=True))
    # In an exact fit of a*x**2, a may be 2 as well.
    held = {c for c, is_exponent in pairs if not is_exponent and (2 * c).is_integer()}
    return tuple(
        0 if is_exponent and c in held else values.get(c) or -values.get(-c, 0)
        for c, is_exponent in pairs
    )
