"""A scene on matplotlib's axes. Each drawing returns its caption."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from udsr_cli.expression.formula import Floats
from udsr_cli.likelihoods.rows import Rows
from udsr_cli.models.model import NewRows
from udsr_cli.report.run_page.scene import LEVEL, Points, Scene
from udsr_cli.report.style import GREY, colour, label_axes, legend, logarithmic, short
from udsr_cli.runs.reported_fit import ReportedFit

MOST_COLOURS = 8  # groups
_MOST_POINTS = 600  # of each kind
_MOST_BARS, _MOST_RIVALS, _LINE_POINTS = 60, 5, 200
_INK = "#1f2937"
_DASHES = ("--", "-.", ":")
_SMALLEST_ERROR = 1e-16
_UNLIKELY = 1e-3  # a rival's probability


class _Sample(NamedTuple):
    label: str
    rows: Rows
    points: Points


def fit(axes: Axes, scene: Scene) -> str:
    varies, index = bool(scene.varying), scene.only_input
    if varies and len(scene.groups) > MOST_COLOURS:
        index = None  # no one curve would belong to the points
    samples = list(_samples(scene, index))
    marks = [_measured(axes, scene, s.points, colour(place)) for place, s in enumerate(samples)]
    along = _frame(axes, scene, index)
    if index is None:
        for place, sample in enumerate(samples):
            _intervals(axes, scene, sample.rows.take(slice(len(sample.points.x))), colour(place))
        axes.plot(*[[along.min(), along.max()]] * 2, color=_INK, linewidth=1)
        line = " Each row is predicted with its group's constants." * varies
    elif varies:
        line = " Each group has its own line."
        for group, rows in enumerate(scene.groups):
            _curve(axes, scene, index, rows.X[:, index], group, colour(group))
    else:
        line = " The line is the formula."
        _curve(axes, scene, index, along, -1, _INK)
    if len(samples) > 1 or samples[0].label not in scene.parts:
        legend(axes, marks, [sample.label for sample in samples])
    label_axes(axes, _name(scene, index), scene.result.variables.left_sides[0])
    caption = f"{scene.result.variables.left_sides[0]} against {_name(scene, index)}."
    return caption + line + _key(scene, index)


def panel(axes: Axes, scene: Scene, group: int) -> str:
    """On the scales of the whole table."""
    rows, index = scene.groups[group], scene.only_input
    tint = colour(group if len(scene.groups) <= MOST_COLOURS else 0)
    shown = scene.points(rows, index, _MOST_POINTS // 4)
    _measured(axes, scene, shown, tint)
    along = _frame(axes, scene, index)
    if index is None:
        _intervals(axes, scene, rows.take(slice(len(shown.x))), tint)
        axes.plot(*[[along.min(), along.max()]] * 2, color=_INK, linewidth=1)
    else:
        _curve(axes, scene, index, along, group, tint)
    label_axes(
        axes, short(_name(scene, index), 24), short(scene.result.variables.left_sides[0], 20)
    )
    return f"Each has its group's constants, and all have the same scales.{_key(scene, index)}"


def residuals(axes: Axes, scene: Scene) -> str:
    index = scene.only_input
    samples = [sample.points for sample in _samples(scene, index)]
    for place, shown in enumerate(samples):
        _dots(axes, shown.x, shown.misses if scene.has_noise else shown.y - shown.f, colour(place))
    axes.axhline(0, color=_INK, linewidth=1)
    if _spans_decades(np.concatenate([shown.x for shown in samples])):
        logarithmic(axes, "x")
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
    )


def rivals(
    axes: Axes, scene: Scene, index: int, domain: Sequence[float], marked: Sequence[float]
) -> str:
    """Along one input, beyond the data and over `domain`. `marked` are the points to measure."""
    column, member, group = scene.rows.X[:, index], scene.answer, -1
    caption = "The data end where the shading begins."
    if len(rival_inputs(scene)) > 1:
        caption += " The other inputs are at their medians."
    if any(each.varies for _, rival in drawn_rivals(scene) for each in rival.parameters):
        group = int(np.argmax([len(rows) for rows in scene.groups]))
        caption += f" This is for {scene.table.group} = {scene.table.labels[group]}."
    is_wide = _spans_decades(column) and _spans_decades(scene.rows.y)
    low, high = _beyond(column, domain, is_wide)
    if is_wide:
        logarithmic(axes, "xy")
    along = (np.geomspace if is_wide else np.linspace)(low, high, 2 * _LINE_POINTS)
    line, known = scene.line(index, along, group), []
    if len(rival_inputs(scene)) == 1:
        shown = scene.points(scene.rows if group < 0 else scene.groups[group], index, _MOST_POINTS)
        _dots(axes, shown.x, shown.y, "#5b6575")
        known.append(shown.y)
    band, curves, names = _interval(scene, line), [], []
    lines: list[Line2D] = []
    for place, rival in drawn_rivals(scene):
        curves.append(rival.model.predict(line))
        other = {"color": colour(len(lines)), "linestyle": _DASHES[len(lines) % 3], "zorder": 3}
        look = {"color": _INK} if rival == member else other
        lines += axes.plot(along, curves[-1], linewidth=1.4, **look)
        names.append(f"rival {place}" if place and scene.result.rivals[1:] else "this formula")
    is_inside = (column.min() <= along) & (along <= column.max())
    known += [values[is_inside] for values in (member.model.predict(line), *band)]
    # The very ends are left out, since many forms have a pole at zero.
    _limit(axes, np.concatenate(known), np.array([*curves, *band])[:, 4:-4].ravel(), 0.8)
    shade(axes, along, band, _INK)
    for ends in ((low, column.min()), (column.max(), high)):
        axes.axvspan(*ends, color="#f3ead7", alpha=0.6, linewidth=0, zorder=0)
    if len(marked):
        foot, at = axes.get_xaxis_transform(), np.full(len(marked), 0.02)
        lines += axes.plot(marked, at, "^", color=colour(6), transform=foot, clip_on=False)
        names.append("measure next")
    axes.set_xlim(low, high)
    legend(axes, lines, names)
    label_axes(axes, _name(scene, index), scene.result.variables.left_sides[0])
    return caption


def front(axes: Axes, members: Sequence[ReportedFit], own: ReportedFit) -> str:
    sizes, errors = [m.size for m in members], [max(m.error, _SMALLEST_ERROR) for m in members]
    axes.step(sizes, errors, "o-", where="post", color=colour(0), markersize=4, linewidth=1)
    error = max(own.error, _SMALLEST_ERROR)
    axes.plot(own.size, error, "o", color=colour(1), markersize=11, fillstyle="none")
    logarithmic(axes, "y")
    label_axes(axes, "size (nodes)", "training error")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    return "The error is a share of the best constant's. The ring marks this page's formula."


def drawn_rivals(scene: Scene) -> list[tuple[int, ReportedFit]]:
    """The likeliest and the one shown, by their places. A formula that is no rival has 0."""
    member, listed = scene.answer, list(enumerate(scene.result.rivals, 1))
    likely = [p for p, r in listed[:_MOST_RIVALS] if p <= 2 or (r.probability or 0) > _UNLIKELY]
    drawn = [(place, r) for place, r in listed if place in likely or r == member]
    return drawn + [(0, scene.answer)] * all(rival != member for _, rival in drawn)


def rival_inputs(scene: Scene) -> list[int]:
    """Those of the formula shown come first."""
    each = [scene.answer, *(rival for _, rival in drawn_rivals(scene))]
    used = dict.fromkeys(i for rival in each for i in sorted(rival.model.inputs))
    return [i for i in used if np.ptp(scene.rows.X[:, i]) > 0]


def _beyond(column: Floats, domain: Sequence[float], is_wide: bool) -> tuple[float, float]:
    """Half a range further at each end, but not across zero, where few quantities go on."""
    low, high = float(column.min()), float(column.max())
    if is_wide:
        ends = [low / (high / low) ** 0.25, high * (high / low) ** 0.25]
        ends += [end for end in domain if end > 0]
    else:
        below, above = low - (high - low) / 2, high + (high - low) / 2
        ends = [
            max(below, 0) if low >= 0 else below,
            min(above, 0) if high <= 0 else above,
            *domain,
        ]
    return min(ends), max(ends)


def _samples(scene: Scene, index: int | None) -> Iterator[_Sample]:
    """The groups, if each can have a colour. Else any held-out rows, and the others."""
    parts, most = scene.parts, _MOST_POINTS
    if 0 < len(scene.groups) <= MOST_COLOURS:
        parts = dict(zip(scene.table.labels, scene.groups, strict=True))
        most = 2 * _MOST_POINTS // len(parts)
    for label, rows in parts.items():
        part = f" ({most} of {len(rows):,})" * (len(rows) > most and not scene.is_binned)
        yield _Sample(short(label, 20) + part, rows, scene.points(rows, index, most))


def _frame(axes: Axes, scene: Scene, index: int | None) -> Floats:
    """Set the scales by the whole table, and return its places along the horizontal axis."""
    whole = scene.points(scene.rows, index, 20 * _MOST_POINTS)
    along = whole.x if index is None else scene.rows.X[:, index]
    if _spans_decades(along) and _spans_decades(scene.rows.y):
        logarithmic(axes, "xy")
    axes.update_datalim([(along.min(), whole.y[0]), (along.max(), whole.y[0])])
    axes.autoscale_view()
    reach = 2.5 * whole.sigma if scene.has_noise else 0
    ends = np.concatenate([whole.f - reach, whole.f + reach])
    _limit(axes, whole.y, ends.clip(*scene.likelihood.support), 0.35)
    return along


@np.errstate(all="ignore")
def _limit(axes: Axes, known: Floats, others: Floats, slack: float) -> None:
    """Show `known`, and `others` up to `slack` times its span away: a pole must not flatten it."""
    is_log = axes.get_yscale() == "log"
    known, others = (np.log(v) if is_log else v for v in (known, others))
    known, others = known[np.isfinite(known)], others[np.isfinite(others)]
    if not len(known) or not (span := np.ptp(known)) > 1e-9 * np.abs(known).max():
        return
    both = np.append(known, others.clip(known.min() - slack * span, known.max() + slack * span))
    ends = np.array([both.min(), both.max()]) + np.array([-0.05, 0.05]) * np.ptp(both)
    axes.set_ylim(*(np.exp(ends) if is_log else ends))


def _curve(axes: Axes, scene: Scene, index: int, over: Floats, group: int, tint: str) -> None:
    spacing = np.geomspace if axes.get_xscale() == "log" else np.linspace
    along = spacing(over.min(), over.max(), _LINE_POINTS)
    line = scene.line(index, along, group)
    axes.plot(along, scene.answer.model.predict(line), color=tint, linewidth=1.2)
    shade(axes, along, _interval(scene, line), tint)


def _interval(scene: Scene, rows: NewRows) -> Sequence[Floats]:
    return list(scene.posterior.interval(rows, LEVEL)) if scene.has_noise else ()


def shade(axes: Axes, along: Floats, ends: Sequence[Floats], tint: str) -> None:
    """Once the scales are set. Near a pole it would be too large for a viewer to draw."""
    if ends:
        low, high = axes.get_ylim()
        reach = 100 * (high - low)
        lower, upper = np.clip(ends, low - reach, high + reach)
        axes.fill_between(along, lower, upper, color=tint, alpha=0.13, linewidth=0)


def _intervals(axes: Axes, scene: Scene, rows: Rows, tint: str) -> None:
    """With several inputs each row has its own, and they make no smooth band."""
    if scene.has_noise and not scene.is_binned:
        ends = scene.posterior.interval(NewRows(rows.X, rows.groups, rows.weights), LEVEL)
        alpha = min(0.15, 15 / len(rows))  # many would add up to a solid bar
        axes.vlines(scene.predict(rows), *ends, color=tint, alpha=alpha, linewidth=2.5, zorder=1)


def _measured(axes: Axes, scene: Scene, shown: Points, tint: str) -> Line2D:
    if _has_bars(scene) and len(shown.x) <= _MOST_BARS:
        low, high = (
            (shown.y + side * shown.bars).clip(*scene.likelihood.support) for side in (-1, 1)
        )
        axes.vlines(shown.x, low, high, color=tint, linewidth=0.8, alpha=0.5)
    return _dots(axes, shown.x, shown.y, tint)


def _dots(axes: Axes, x: Floats, y: Floats, tint: str) -> Line2D:
    size = 5 if len(x) < 30 else 4
    return axes.plot(x, y, "o", ms=size, mew=0, alpha=0.75, color=tint, zorder=2.5)[0]


def _has_bars(scene: Scene) -> bool:
    """The user's own, or where the rows differ in precision, which one band cannot show."""
    if scene.is_binned or scene.has_given_errors:
        return True
    return bool(np.ptp(scene.rows.weights) and scene.has_noise)


def _key(scene: Scene, index: int | None) -> str:
    if not scene.has_noise:
        return ""
    sources = "the constants' errors" + " and the rivals" * (len(scene.posterior.fits) > 1)
    bars = ""
    if _has_bars(scene):
        meaning = "the table's own errors" if scene.has_given_errors else "one standard deviation"
        bars = f" Any thin bars are {meaning}."
    if scene.is_binned:
        band = f" The band is the curve's {LEVEL:.0%} interval, from {sources}."
        return f" Each point is the mean of a bin of rows.{band * (index is not None)}{bars}"
    what = "Each pale bar" if index is None else "The band"
    usual = " of median precision" * (_has_bars(scene) and index is not None)
    return (
        f" {what} should hold {LEVEL:.0%} of new measurements{usual}. "
        f"It allows for the noise{',' if 'and' in sources.split() else ' and'} {sources}.{bars}"
    )


def _name(scene: Scene, index: int | None) -> str:
    return "prediction" if index is None else scene.table.headers[index]


def _spans_decades(values: Floats) -> bool:
    return bool(values.min() > 0 and values.max() > 20 * np.median(values))
