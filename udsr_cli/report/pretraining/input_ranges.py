"""The ranges of the generator's inputs, beside those of SRBench's (uDSR's Figure 13)."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from udsr_cli.benchmark.pmlb_cache import read_table, table_path
from udsr_cli.benchmark.suites import load_suite
from udsr_cli.expression.formula import Floats
from udsr_cli.fitting.problem import Problem
from udsr_cli.report.style import WIDE_INCHES, Plot, colour, drawn_figure

_SUITES = ("feynman", "strogatz", "srbench-blackbox")
_EDGE = 100


def input_ranges(generated: Sequence[Problem], tables: Path) -> Plot:
    """`tables` is the folder of PMLB's tables. Those that it lacks are left out."""
    ends = {f"{len(generated):,} generated problems": [_ends(each.train.X) for each in generated]}
    for suite in _SUITES:
        cases = load_suite(suite)
        found = [np.array([(i.low, i.high) for i in case.inputs]) for case in cases if case.inputs]
        for name in (case.table for case in cases if case.table):
            if table_path(name, tables).is_file():
                found.append(_ends(read_table(name, tables)[0]))
        ends[f"{suite}, {len(found)} of {len(cases)}"] = found
    return drawn_figure("Ranges of the inputs", partial(_draw, ends), (WIDE_INCHES, 2.6))


def _ends(X: Floats) -> Floats:
    return np.column_stack([X.min(axis=0), X.max(axis=0)])


def _draw(ends: dict[str, list[Floats]], figure: Figure) -> str:
    # Equally wide on the scale below, and with one centred on zero.
    edges = np.sinh(np.linspace(-1, 1, 28) * np.arcsinh(_EDGE))
    row = figure.subplots(1, len(ends), sharex=True, sharey=True)
    for axes, (name, found) in zip(row, ends.items(), strict=True):
        for index, values in enumerate(np.vstack(found).T if found else ()):
            counts, _ = np.histogram(values.clip(edges[0], edges[-1]), edges)
            axes.stairs(counts / len(values), edges, fill=True, color=colour(index), alpha=0.55)
        axes.set_xscale("asinh")
        axes.set_xticks([-_EDGE, -10, 0, 10, _EDGE], ["−100", "−10", "0", "10", "100"], size=8)
        axes.minorticks_off()
        axes.set_title(name, fontsize=9.5)
    row[0].set_ylabel("Share of the inputs")
    return (
        "Each input's least value in blue, and its greatest in orange. The outer bars hold all "
        "beyond them. Of PMLB's tables, only those in pmlb.cache are counted."
    )
