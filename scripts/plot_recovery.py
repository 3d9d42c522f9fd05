"""The README's plot, from a sweep of one suite over noise levels.

python scripts/plot_recovery.py outputs/srbench docs/recovery.svg
"""

import argparse
from functools import partial
from pathlib import Path

import numpy as np
from matplotlib.ticker import PercentFormatter

from udsr_cli.report.comparison.study import read_study
from udsr_cli.report.style import colour, drawn

EARLIEST = 0.05


def draw(comparison, axes):
    levels = sorted(comparison.configurations, key=lambda each: each.keys["noise"])
    end = 1.05 * max(trial.record.seconds or 0 for each in levels for trial in each.trials)
    for index, each in enumerate(levels):
        times = sorted(t.record.seconds for t in each.trials if t.record.recovered)
        shares = np.arange(len(times) + 1) / len(each.trials)
        noise = each.keys["noise"]
        label = f"{100 * noise:g}% noise" if noise else "No noise"
        axes.step(
            [EARLIEST, *np.maximum(times, EARLIEST), end],
            [*shares, shares[-1]],
            where="post",
            color=colour(index),
            label=f"{label}: {shares[-1]:.0%}",
        )
    axes.set(xscale="log", xlim=(EARLIEST, end), ylim=(0, 1))
    axes.set(xlabel="Seconds until the run ends, on one core", ylabel="Laws recovered")
    axes.set_xticks([0.1, 0.3, 1, 3, 10], ["0.1", "0.3", "1", "3", "10"])
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.legend(loc="upper left", frameon=False)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sweep", type=Path)
    parser.add_argument("svg", type=Path)
    arguments = parser.parse_args()
    (comparison,) = read_study(arguments.sweep).comparisons
    arguments.svg.write_bytes(drawn("", partial(draw, comparison), (6.4, 3.4)).svg)


if __name__ == "__main__":
    main()
