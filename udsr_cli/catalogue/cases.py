"""Whether a fit may bear a standard model's name: its constants and its shape must be evident."""

from collections.abc import Sequence

import numpy as np

from udsr_cli.catalogue.composite import Part, starts_of
from udsr_cli.catalogue.entries import CatalogueEntry
from udsr_cli.catalogue.scales import may_be_celsius
from udsr_cli.catalogue.signatures import SIGNATURES, VISIBLE
from udsr_cli.expression.formula import Floats
from udsr_cli.models.curve import Curve
from udsr_cli.selection.curve_fit import CurveFit

_FAR = 10.0  # times the largest input, beyond which a knee or a centre was never seen
_VAGUE = 1.5  # the error of a positive parameter, over its value
_POINTS = 1024


def is_a_case(entry: CatalogueEntry, fit: CurveFit, X: Floats, along: int) -> bool:
    """Whether the fit may bear the entry's name. The column `along` of `X` is the entry's x."""
    return (
        is_determined(fit, entry.positive, X)
        and shows_signature(entry, fit.model, X, along)
        and _shows_its_knees(fit, X)
        and (entry.assumed_kelvin is None or not may_be_celsius(X[:, entry.assumed_kelvin]))
    )


def is_a_sum_of(parts: Sequence[Part], fit: CurveFit, X: Floats, along: int) -> bool:
    """Whether each of the fit's parts is determined, and shows its signature."""
    pairs = zip(parts, starts_of(parts), strict=False)
    positive = [start + k for part, start in pairs for k in part.entry.positive if k]
    return is_determined(fit, positive, X) and all(
        shows_signature(part.entry, part.model, X, along) for part in parts
    )


def is_determined(fit: CurveFit, positive: list[int], X: Floats) -> bool:
    """Whether every parameter is known, has not run away, and is `positive` if it should be.

    Of parameters that vary by group, the median counts.
    """
    values, errors = fit.model.values, np.median(fit.covariance.group_errors, axis=0)
    known = errors < np.inf
    known[positive] = (errors < _VAGUE * values)[positive]
    sizes = _input_sizes(fit, X)
    for k, units in enumerate(_units(fit)):
        has_an_inputs_unit = np.abs(units).sum() == 1 and units[:-1].min() == -1
        if has_an_inputs_unit and fit.model.roles[k] != "rate":
            known[k] &= abs(values[k]) < _FAR * sizes[units.argmin()]
    return bool(known.all()) and not fit.is_degenerate


def shows_signature(entry: CatalogueEntry, model: Curve, X: Floats, along: int) -> bool:
    """Whether the curves of most groups show the entry's signature in the range of that column."""
    if entry.shows is None:
        return True
    x = X[:, along]
    line = np.tile(np.median(X, axis=0), (_POINTS, 1))
    if entry.shows == "cycle":
        line[:, along] = np.linspace(x.min(), x.max(), _POINTS)
    else:  # doses and times are often spaced by ratios
        line[:, along] = np.quantile(np.unique(x), np.linspace(0, 1, _POINTS))
    curves = model.group_curves
    return 2 * sum(SIGNATURES[entry.shows](each.evaluate(line)) for each in curves) >= len(curves)


@np.errstate(all="ignore")
def _shows_its_knees(fit: CurveFit, X: Floats) -> bool:
    """Whether each scale that lies beyond the data visibly bends the curve within them.

    Otherwise the model is its simpler limit with a slight correction, which any form can give.
    """
    model, X = fit.model, X[:_POINTS]
    sizes = _input_sizes(fit, X)
    for k, units in enumerate(_units(fit)):
        is_scale = np.abs(units[:-1]).max() == 1 == np.abs(units).sum() and k not in model.linear
        if not is_scale or abs(model.values[k]) ** -units.sum() <= sizes[np.abs(units).argmax()]:
            continue
        f, slopes = model.jacobian(X, model.values[None])
        shares = np.nan_to_num(slopes / np.minimum(np.abs(f), np.ptp(f)), posinf=0, neginf=0)
        effect, linear = shares[k] * model.values[k], shares[model.linear].T
        if np.ptp(effect - linear @ np.linalg.lstsq(linear, effect)[0]) < 2 * VISIBLE:
            return False
    return True


def _input_sizes(fit: CurveFit, X: Floats) -> Floats:
    return np.abs(X[:, sorted(fit.formula.variables)]).max(axis=0)


def _units(fit: CurveFit) -> list[Floats]:
    """Each parameter's `CurveFit.dimensions`, or none if the form has no units."""
    return [] if fit.dimensions is None else list(fit.dimensions.round(2))
