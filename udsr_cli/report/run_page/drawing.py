"""The plots of a formula on a table: the fit, its residuals, its rivals and the front.

Each public drawing takes matplotlib's axes and returns its caption. `index` is the input along the
horizontal axis, or None for the prediction. `group` is a group's index, or -1 for no group.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from udsr_cli.expression.formula import Floats
from udsr_cli.models.model import NewRows
from udsr_cli.posterior.inference import LEVEL
from udsr_cli.report.run_page.components import components
from udsr_cli.report.run_page.input_axis import InputAxis, spans_decades
from udsr_cli.report.run_page.scene import Points, Scene
from udsr_cli.report.style import (
    GREY,
    MOST_COLOURS,
    SMALLEST_ERROR,
    colour,
    label_axes,
    legend,
    logarithmic,
    short,
)
from udsr_cli.runs.reported_fit import ReportedFit

_MOST_BANDS = 3  # in one plot. More would hide each other, and the panels have them
_MOST_POINTS = 2000  # of each kind
_MOST_BARS = 60
_MOST_INTERVALS = 600
_MOST_RIVALS = 5
_MOST_CURVES = 100
_LINE_POINTS, _MOST_LINE_POINTS = 200, 1500
_INK = "#1f2937"
_DASHES = ("--", "-.", ":")
_UNLIKELY = 1e-3  # a rival's probability


class _Sample(NamedTuple):
    """Rows that are drawn in one colour."""

    label: str
    places: np.ndarray
    points: Points


def fit(axes: Axes, scene: Scene) -> str:
    """The rows and the formula along its one input, or else the rows against their predictions."""
    index = scene.only_input
    groups = len(scene.groups)
    axis = _axis(scene, index)
    samples = list(_samples(scene, index))
    marks = [_measured(axes, scene, axis, s.points, colour(k)) for k, s in enumerate(samples)]
    labels = [sample.label for sample in samples]
    if len(samples) == 1 and labels[0] in scene.parts:
        marks, labels = [], []
    _set_scales(axes, scene, axis, index)
    if index is None:
        for place, sample in enumerate(samples):
            _intervals(axes, scene, sample.places[: len(sample.points.x)], colour(place))
        _diagonal(axes, axis)
        line = " Each row is predicted with its group's constants." if scene.varying else ""
    elif not scene.curves_differ:
        line = " The line is the formula."
        if parts := _components(axes, scene, axis, index, -1, len(samples)):
            line += " The dashed lines are its parts, each on top of any background."
        if len(parts) <= MOST_COLOURS:
            marks += parts
            labels += [str(part.get_label()) for part in parts]
        _curve(axes, scene, axis, index, -1, _INK)
    else:
        for group in range(min(groups, _MOST_CURVES)):
            _group_curve(axes, scene, axis, index, group)
        some = "Each group has" if groups <= _MOST_CURVES else f"{_MOST_CURVES} of the groups have"
        line = f" {some} a line."
    if marks:
        legend(axes, marks, labels, scene.table.group if groups <= MOST_COLOURS else None)
    label_axes(axes, _name(scene, index), scene.target)
    caption = f"{scene.target} against {_name(scene, index)}."
    has_band = index is None or groups <= _MOST_BANDS or not scene.curves_differ
    return caption + line + _about_marks(scene, axis, index, has_band)


def panel(axes: Axes, scene: Scene, group: int) -> str:
    """One group's fit, on the scales of the whole table."""
    places = scene.group_places[group]
    index = scene.only_input
    tint = colour(group if len(scene.groups) <= MOST_COLOURS else 0)
    axis = _axis(scene, index)
    shown = scene.points(places, index, _MOST_POINTS // 4)
    _measured(axes, scene, axis, shown, tint)
    _set_scales(axes, scene, axis, index)
    if index is None:
        _intervals(axes, scene, places[: len(shown.x)], tint)
        _diagonal(axes, axis)
    else:
        _components(axes, scene, axis, index, group, MOST_COLOURS)
        _curve(axes, scene, axis, index, group, tint)
    label_axes(axes, short(_name(scene, index), 24), short(scene.target, 20))
    key = _about_marks(scene, axis, index)
    return f"Each has its group's constants, and all have the same scales.{key}"


def residuals(axes: Axes, scene: Scene) -> str:
    index = scene.only_input
    axis = _axis(scene, index)
    for place, (_, _, shown) in enumerate(_samples(scene, index)):
        heights = shown.residuals if scene.has_noise else shown.y - shown.f
        is_known = ~shown.is_limit
        _dots(axes, axis.places(shown.x[is_known]), heights[is_known], colour(place))
    axes.axhline(0, color=_INK, linewidth=1)
    _show_whole_axis(axes, axis, 0)
    if not scene.has_noise:
        label_axes(axes, _name(scene, index), "observed − predicted")
        if not scene.posterior.knows_noise:
            return "With as many parameters as rows, the fit says nothing of the noise."
        return "The fit is exact, so what is left is rounding."
    for end in (-2, 2):
        axes.axhline(end, color=GREY, linewidth=1, linestyle="--")
    reach = max(3.0, *np.abs(axes.get_ylim()))
    axes.set_ylim(-reach, reach)
    is_count = scene.likelihood.is_discrete
    label_axes(axes, _name(scene, index), "Pearson residual" if is_count else "residual / σ")
    what = "bins" if scene.is_binned else "rows"
    unit = "the standard deviation of the count" if is_count else "the noise at each row"
    if not (is_count or scene.likelihood.has_scale):
        unit = "the RMSE, since your loss has no scale"
    return (
        f"The unit is {unit}. About 95% of the {what} should lie between the dashes. "
        "A trend or a wave means that the formula misses something."
    ) + (" Rows that are only limits are left out." if scene.has_limits else "")


def rivals(
    axes: Axes, scene: Scene, index: int, domain: Sequence[float], marked: Sequence[float]
) -> str:
    """Along one input, beyond the data and over `domain`. `marked` are the points to measure."""
    member = scene.answer
    within = scene.axis(index)
    group = -1
    caption = "The data end where the shading begins."
    if len(rival_inputs(scene)) > 1:
        caption += " The other inputs are at their medians."
    varies = any(each.varies for _, rival in _drawn_rivals(scene) for each in rival.parameters)
    if varies or (index == scene.only_input and scene.curves_differ):
        group = int(np.argmax([len(rows) for rows in scene.groups]))
        caption += f" This is for {scene.table.group} = {scene.table.labels[group]}."
    axis = _beyond(within, domain)
    if _has_logarithmic_target(scene, axis):
        logarithmic(axes, "y")
    values, along = axis.line(_line_inputs(scene, axis, index, group, 2 * _LINE_POINTS))
    line = scene.line(index, values, group)
    known = []  # the heights that must be in view
    if index == scene.only_input or len(rival_inputs(scene)) == 1:
        places = np.arange(len(scene.rows)) if group < 0 else scene.group_places[group]
        shown = scene.points(places, index, _MOST_POINTS)
        _marks(axes, axis, shown, "#5b6575")
        known.append(shown.y)
    band = _band(scene, line)
    curves, names = [], []
    lines: list[Line2D] = []
    for place, rival in _drawn_rivals(scene):
        curves.append(rival.model.predict(line))
        other = {"color": colour(len(lines)), "linestyle": _DASHES[len(lines) % 3], "zorder": 3}
        look = {"color": _INK} if rival == member else other
        lines += axes.plot(along, curves[-1], linewidth=1.4, **look)
        names.append(f"rival {place}" if place and scene.result.rivals[1:] else "this formula")
    is_inside = (within.low <= values) & (values <= within.high)
    known += [each[is_inside] for each in (member.model.predict(line), *band)]
    # The very ends are left out, since many forms have a pole at zero.
    _set_height(axes, np.concatenate(known), np.array([*curves, *band])[:, 4:-4].ravel(), 0.8)
    shade(axes, along, band, _INK)
    ends = axis.places(np.array([axis.low, within.low, within.high, axis.high]))
    for span in (ends[2:],) if axis.has_zero else (ends[:2], ends[2:]):
        axes.axvspan(*span, color="#f3ead7", alpha=0.6, linewidth=0, zorder=0)
    if len(marked):
        x, y = axis.places(np.array(marked)), np.full(len(marked), 0.02)
        foot = axes.get_xaxis_transform()
        lines += axes.plot(x, y, "^", color=colour(6), transform=foot, clip_on=False)
        names.append("measure next")
    axis.set_on(axes)
    axes.set_xlim(None if axis.has_zero else ends[0], ends[3])
    legend(axes, lines, names)
    label_axes(axes, _name(scene, index), scene.target)
    return caption


def front(axes: Axes, members: Sequence[ReportedFit], own: ReportedFit) -> str:
    """The best error at each size, with a ring on `own`."""
    sizes, errors = [m.size for m in members], [max(m.error, SMALLEST_ERROR) for m in members]
    axes.step(sizes, errors, "o-", where="post", color=colour(0), markersize=4, linewidth=1)
    error = max(own.error, SMALLEST_ERROR)
    axes.plot(own.size, error, "o", color=colour(1), markersize=11, fillstyle="none")
    logarithmic(axes, "y")
    label_axes(axes, "size (nodes)", "training error")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    return "The error is a share of the best constant's. The ring marks this page's formula."


def _drawn_rivals(scene: Scene) -> list[tuple[int, ReportedFit]]:
    """The likeliest rivals and the formula shown, each with its rank, or 0 if it is no rival."""
    drawn = []
    for rank, rival in enumerate(scene.result.rivals, 1):
        is_likely = rank <= _MOST_RIVALS and (rival.probability or 0) > _UNLIKELY
        if rank <= 2 or is_likely or rival == scene.answer:
            drawn.append((rank, rival))
    if scene.answer not in scene.result.rivals:
        drawn.append((0, scene.answer))
    return drawn


def rival_inputs(scene: Scene) -> list[int]:
    """The inputs that the drawn rivals use and that vary. The shown formula's come first."""
    each = [scene.answer, *(rival for _, rival in _drawn_rivals(scene))]
    used = dict.fromkeys(i for rival in each for i in sorted(rival.model.inputs))
    return [i for i in used if np.ptp(scene.rows.X[:, i]) > 0]


def _beyond(axis: InputAxis, domain: Sequence[float]) -> InputAxis:
    """Half a range further at each end, but not across zero, where few quantities go on."""
    low, high = axis.low, axis.high
    if axis.is_log and min(domain, default=0) >= 0:
        ends = [low / (high / low) ** 0.25, high * (high / low) ** 0.25]
        ends += [end for end in domain if end > 0]
        return replace(axis, low=min(ends), high=max(ends))
    below, above = low - (high - low) / 2, high + (high - low) / 2
    if axis.origin is None and low >= 0:
        below = max(below, 0)
    if axis.origin is None and high <= 0:
        above = min(above, 0)
    return InputAxis(min([below, *domain]), max([above, *domain]), origin=axis.origin)


def _samples(scene: Scene, index: int | None) -> Iterator[_Sample]:
    """The groups, if each can have a colour. Else any held-out rows, and the others."""
    parts, most = scene.part_places, _MOST_POINTS
    if 0 < len(scene.groups) <= MOST_COLOURS:
        parts = dict(zip(scene.table.labels, scene.group_places, strict=True))
        most = _MOST_POINTS // len(parts)
    for label, places in parts.items():
        is_cut = len(places) > most and not scene.is_binned
        part = f" ({most:,} of {len(places):,})" if is_cut else ""
        yield _Sample(short(label, 20) + part, places, scene.points(places, index, most))


def _whole(scene: Scene, index: int | None) -> Points:
    return scene.points(np.arange(len(scene.rows)), index, 6 * _MOST_POINTS)


def _axis(scene: Scene, index: int | None) -> InputAxis:
    """That of the whole table, along an input or along the predictions."""
    if index is not None:
        return scene.axis(index)
    f = _whole(scene, None).x
    return InputAxis(f.min(), f.max(), spans_decades(f) and spans_decades(scene.rows.y))


def _has_logarithmic_target(scene: Scene, axis: InputAxis) -> bool:
    """A response to doses that include zero is read on a plain scale."""
    return axis.is_log and not axis.has_zero and spans_decades(scene.rows.y)


def _show_whole_axis(axes: Axes, axis: InputAxis, height: float) -> None:
    """Show the whole axis, whichever rows are drawn. `height` is any that will be in view."""
    axis.set_on(axes)
    axes.update_datalim([(end, height) for end in axis.places(np.array([axis.low, axis.high]))])
    axes.autoscale_view()


def _set_scales(axes: Axes, scene: Scene, axis: InputAxis, index: int | None) -> None:
    """Set the scales by the whole table."""
    whole = _whole(scene, index)
    if _has_logarithmic_target(scene, axis):
        logarithmic(axes, "y")
    _show_whole_axis(axes, axis, whole.y[0])
    reach = 2.5 * whole.sigma if scene.has_noise else 0
    ends = np.concatenate([whole.f - reach, whole.f + reach])
    _set_height(axes, whole.y, ends.clip(*scene.likelihood.support), 0.35)


@np.errstate(all="ignore")
def _set_height(axes: Axes, known: Floats, others: Floats, slack: float) -> None:
    """Show `known`, and `others` up to `slack` times its span away: a pole must not flatten it."""
    is_log = axes.get_yscale() == "log"
    known, others = (np.log(v) if is_log else v for v in (known, others))
    known, others = known[np.isfinite(known)], others[np.isfinite(others)]
    if not len(known) or not (span := np.ptp(known)) > 1e-9 * np.abs(known).max():
        return
    both = np.append(known, others.clip(known.min() - slack * span, known.max() + slack * span))
    ends = np.array([both.min(), both.max()]) + np.array([-0.05, 0.05]) * np.ptp(both)
    axes.set_ylim(*(np.exp(ends) if is_log else ends))


def _line_inputs(scene: Scene, axis: InputAxis, index: int, group: int, fewest: int) -> Floats:
    """Values of the input for a line, which crowd where it is steep, as on a narrow peak."""
    fine, y = axis.grid(25 * fewest), scene.rows.y
    f = scene.answer.model.predict(scene.line(index, fine, group)).clip(y.min(), y.max())
    steps = 1 / len(fine) + np.abs(np.diff(np.nan_to_num(f, nan=y.min()))) / (np.ptp(y) or 1) / 4
    length = np.append(0, steps.cumsum())
    count = min(int(fewest * length[-1]), _MOST_LINE_POINTS)
    return fine[np.unique(length.searchsorted(np.linspace(0, length[-1], count)))]


def _curve(axes: Axes, scene: Scene, axis: InputAxis, index: int, group: int, tint: str) -> None:
    values, along = axis.line(_line_inputs(scene, axis, index, group, _LINE_POINTS))
    line = scene.line(index, values, group)
    axes.plot(along, scene.answer.model.predict(line), color=tint, linewidth=1.2, zorder=2.6)
    shade(axes, along, _band(scene, line), tint)


def _group_curve(axes: Axes, scene: Scene, axis: InputAxis, index: int, group: int) -> None:
    """One group's curve among the others, over the range of its own rows."""
    own = scene.groups[group].X[:, index]
    groups = len(scene.groups)
    has_colour = groups <= MOST_COLOURS
    bends = _line_inputs(
        scene, axis, index, group, _LINE_POINTS if has_colour else _LINE_POINTS // 3
    )
    values, along = axis.line(np.unique(bends.clip(own.min(), own.max())))
    line = scene.line(index, values, group)
    look: Any = {"color": colour(group), "lw": 1.2} if has_colour else {"color": GREY, "lw": 0.7}
    axes.plot(along, scene.answer.model.predict(line), **look)
    if groups <= _MOST_BANDS:
        shade(axes, along, _band(scene, line), colour(group))


def _components(
    axes: Axes, scene: Scene, axis: InputAxis, index: int, group: int, first_colour: int
) -> list[Line2D]:
    """A composite's parts, with their titles for labels."""
    values, along = axis.line(_line_inputs(scene, axis, index, group, _LINE_POINTS))
    parts = components(scene.answer, scene.line(index, values, group).X, group)
    return [
        axes.plot(along, f, "--", color=colour(k), lw=1, label=title, zorder=2.55)[0]
        for k, (title, f) in enumerate(parts, first_colour)
    ]


def _band(scene: Scene, rows: NewRows) -> Sequence[Floats]:
    return list(scene.posterior.interval(rows, LEVEL)) if scene.has_noise else ()


def shade(axes: Axes, along: Floats, ends: Sequence[Floats], tint: str) -> None:
    """Fill a band, once the scales are set. It is clipped, or near a pole no viewer draws it."""
    if ends:
        low, high = axes.get_ylim()
        reach = 100 * (high - low)
        lower, upper = np.clip(ends, low - reach, high + reach)
        axes.fill_between(along, lower, upper, color=tint, alpha=0.13, linewidth=0)


def _diagonal(axes: Axes, axis: InputAxis) -> None:
    ends = [axis.low, axis.high]
    axes.plot(ends, ends, color=_INK, linewidth=1)


def _intervals(axes: Axes, scene: Scene, places: np.ndarray, tint: str) -> None:
    """A prediction interval for each row, since with several inputs they make no smooth band."""
    if scene.has_noise and not scene.is_binned:
        rows = scene.rows.take(places[:_MOST_INTERVALS])
        ends = scene.posterior.interval(NewRows(rows.X, rows.groups, rows.weights), LEVEL)
        alpha = min(0.15, 15 / len(rows))  # many would add up to a solid bar
        axes.vlines(scene.predict(rows), *ends, color=tint, alpha=alpha, linewidth=2.5, zorder=1)


def _measured(axes: Axes, scene: Scene, axis: InputAxis, shown: Points, tint: str) -> Line2D:
    look: Any = {"color": tint, "linewidth": 0.8, "alpha": 0.5}
    x = axis.places(shown.x)
    if _has_bars(scene) and len(x) <= _MOST_BARS:
        y, bars = shown.y[~shown.is_limit], shown.bars[~shown.is_limit]
        low, high = ((y + side * bars).clip(*scene.likelihood.support) for side in (-1, 1))
        axes.vlines(x[~shown.is_limit], low, high, **look)
    if shown.x_bars.any():
        axes.hlines(shown.y, x - shown.x_bars, x + shown.x_bars, **look)
    return _marks(axes, axis, shown, tint)


def _marks(axes: Axes, axis: InputAxis, shown: Points, tint: str) -> Line2D:
    """Dots, and for each limit an arrowhead that points to the side on which the value lies."""
    x = axis.places(shown.x)
    for side, marker in ((-1, "v"), (1, "^")):
        if (is_on := shown.censoring == side).any():
            axes.plot(x[is_on], shown.y[is_on], marker, color=tint, fillstyle="none", zorder=2.5)
    return _dots(axes, x[~shown.is_limit], shown.y[~shown.is_limit], tint)


def _dots(axes: Axes, x: Floats, y: Floats, tint: str) -> Line2D:
    size = 5 if len(x) < 30 else 4 if len(x) < 300 else 2.5
    return axes.plot(x, y, "o", ms=size, mew=0, alpha=0.75, color=tint, zorder=2.5)[0]


def _has_bars(scene: Scene) -> bool:
    """Whether to draw error bars: for bins, the user's errors, or rows of unequal precision."""
    if scene.is_binned or scene.has_given_errors:
        return True
    return bool(np.ptp(scene.rows.weights) and scene.has_noise)


def _about_marks(scene: Scene, axis: InputAxis, index: int | None, has_band: bool = True) -> str:
    key = axis.caption
    errors = scene.table.input_errors
    if scene.has_limits:
        key += " An arrowhead is a limit, and points to where the value lies."
    if errors is not None and index is not None and errors[:, index].any():
        key += " Horizontal bars are the input's errors."
    if scene.has_noise and _has_bars(scene):
        meaning = "the table's own errors" if scene.has_given_errors else "one standard deviation"
        key += f" Any thin upright bars are {meaning}."
    return key + (_about_band(scene, index) if has_band and scene.has_noise else "")


def _about_band(scene: Scene, index: int | None) -> str:
    has_rivals = len(scene.posterior.fits) > 1
    sources = "the constants' errors and the rivals" if has_rivals else "the constants' errors"
    if scene.is_binned:
        bins = " Each point is the mean of a bin of rows."
        band = f" The band is the curve's {LEVEL:.0%} interval, from {sources}."
        return bins if index is None else bins + band
    what = "Each pale bar" if index is None else "The band"
    usual = " of median precision" if index is not None and _has_bars(scene) else ""
    return (
        f" {what} should hold {LEVEL:.0%} of new measurements{usual}. "
        f"It allows for the noise{',' if has_rivals else ' and'} {sources}."
    )


def _name(scene: Scene, index: int | None) -> str:
    return "prediction" if index is None else scene.table.headers[index]
