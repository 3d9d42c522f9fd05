"""Upgrading the results and checkpoints of earlier releases, as they are read."""

import base64
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from udsr_cli.expression.formula import Floats, Formula
from udsr_cli.models.curve import Curve, exponents, is_fitted
from udsr_cli.models.readable import named


def upgraded_result(stored: dict[str, Any]) -> dict[str, Any]:
    """The content of result.json, with every fit whole.

    A fit whose covariance was never stored stays without one: see `reassessment`.
    """
    if all("score" in each for each in stored["front"]):
        return stored
    answer = stored["front"][stored["chosen"]] | {"parameters": stored.get("parameters", {})}
    rivals = [_whole_fit(each, stored) for each in stored.get("rivals", [answer])]
    listed = {rival["expression"]: rival for rival in reversed(rivals) if "equations" not in rival}
    front = [listed.get(each["expression"]) or _whole_fit(each, stored) for each in stored["front"]]
    return {"held_out": False, "ranges": [], **stored, "rivals": rivals, "front": front}


def progress_of_series(header: dict[str, Any], arrays: Mapping[str, np.ndarray]) -> dict[str, Any]:
    """The content of progress.json, from that of the systems.npz which once held it."""
    parts = header["systems"], arrays["paths"].astype("<f8"), arrays["variances"]
    systems = [
        system
        | {"path": base64.b64encode(path.tobytes()).decode(), "variances": variances.tolist()}
        for system, path, variances in zip(*parts, strict=True)
    ]
    return header | {"fronts": [systems], "cut_short": False}


def _whole_fit(fit: dict[str, Any], result: Mapping[str, Any]) -> dict[str, Any]:
    # A series' front has the answer's noise, and a table's its own scatter.
    noise = result["noise"] if "series" in result else {"model": "absolute", "scale": fit["rmse"]}
    fit = {"name": None, "probability": None, "shapes": {}, "form": fit["expression"], **fit}
    fit["noise"] = {"rmse": fit["rmse"], **(fit.get("noise") or noise)}
    fit["meanings"] = fit.get("meanings") or {}
    fit["score"] = dict.fromkeys(("nll", "occam", "prior", "penalty"), 0.0)
    if "equations" in fit:
        equations = {
            state: {"slots": _slots_by_value(own), **own} for state, own in fit["equations"].items()
        }
        parameters = {k: v for own in equations.values() for k, v in own["parameters"].items()}
        return fit | {"equations": equations, "parameters": parameters}
    slots = list(fit.get("slots") or _slots_by_value(fit))
    # The constants of a stop at 0 or 1 come last, and had no slots.
    fit["slots"] = slots + [0] * (len(fit["constants"]) - len(slots))
    has_every_slot = len(set(map(abs, slots)) - {0}) == len(fit.get("parameters", ()))
    if "covariance" not in fit and not (fit.get("parameters") and has_every_slot):
        fit |= _as_it_reads(fit, result["inputs"], result.get("labels", ()))
    if "covariance" in fit and "correlation_root" not in fit:
        fit |= _correlation_roots(fit)
    return fit


def _slots_by_value(stored: Mapping[str, Any]) -> list[int]:
    """Match each constant to the parameter of its value. Equal ones go in their order."""
    formula = Formula.from_json(stored)
    values = [each["value"] for each in stored.get("parameters", {}).values()]
    pairs = list(zip(formula.constants, exponents(formula), strict=True))
    # In an exact fit of a*x**2, a may be 2 as well.
    held = {c for c, is_exponent in pairs if not is_exponent and (2 * c).is_integer()}
    slots: list[int] = []
    for constant, is_exponent in pairs:
        matches = [k for k, value in enumerate(values, 1) if value == constant]
        matches += [-k for k, value in enumerate(values, 1) if value == -constant]
        unused = [k for k in matches if k not in slots and -k not in slots]
        if not matches or (is_exponent and constant in held):
            slots.append(0)
        else:
            slots.append((unused or matches)[0])
    return slots


def _as_it_reads(
    fit: Mapping[str, Any], symbols: list[str], labels: Sequence[str]
) -> dict[str, Any]:
    """Parameters for a bare formula. Constants that rise and fall together among groups are one."""
    formula = Formula.from_json(fit)
    known: dict[tuple[float, ...], int] = {}
    slots = []
    columns = zip(formula.constants, *fit.get("constants_by_group", ()), strict=True)
    for column, is_exponent in zip(columns, exponents(formula), strict=True):
        sign = -1 if column[0] < 0 else 1
        if len(set(column)) > 1 or is_fitted(column[0], is_exponent):
            slots.append(sign * known.setdefault(tuple(sign * c for c in column), len(known) + 1))
        else:
            slots.append(0)
    curve = named(Curve(formula, tuple(slots)), symbols)
    values = dict(zip(curve.names, known, strict=True))

    def parameters(place: int) -> dict[str, Any]:
        return {
            name: {"value": own[place % len(own)], "standard_error": None}
            for name, own in values.items()
        }

    return {
        "slots": slots,
        "form": curve.form(symbols),
        "parameters": parameters(0),
        "varying": [name for name, own in values.items() if len(set(own)) > 1],
        "groups": {label: {"parameters": parameters(g)} for g, label in enumerate(labels, 1)},
    }


def _correlation_roots(fit: Mapping[str, Any]) -> dict[str, Any]:
    """From the covariances. The shared parameters' directions are the same in every group."""
    names = list(fit["parameters"])
    own = [names.index(name) for name in fit.get("varying", ())]
    shared = [k for k in range(len(names)) if k not in own]
    covariance = np.array(fit["covariance"], float).reshape(len(names), len(names))
    scales = np.sqrt(np.diag(covariance)) + 1e-300
    root = np.eye(len(names))
    block = np.ix_(shared, shared)
    root[block] = _square_root((covariance / scales / scales[:, None])[block])
    groups = dict(fit.get("groups") or {})
    if not own:
        return {"correlation_root": root.tolist(), "groups": groups}
    for label, group in groups.items():
        rows = np.array(group["covariance"], float)
        scales[own] = np.sqrt(np.diag(rows[:, own])) + 1e-300
        rows = rows / scales / scales[own, None]
        rows[:, shared] = rows[:, shared] @ np.linalg.pinv(root[block]).T
        rows[:, own] = _square_root(rows[:, own] - rows[:, shared] @ rows[:, shared].T)
        groups[label] = group | {"correlation_root": rows.tolist()}
    return {"correlation_root": root.tolist(), "groups": groups}


def _square_root(matrix: Floats) -> Floats:
    sizes, axes = np.linalg.eigh(matrix)
    return np.asarray(axes * np.sqrt(np.maximum(sizes, 0)))
