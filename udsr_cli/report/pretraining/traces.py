"""The best formulas that controllers sample, drawn over the law (uDSR's Figure 8)."""

from collections.abc import Iterator, Mapping
from functools import partial

import numpy as np
from matplotlib.figure import Figure

from udsr_cli.benchmark.protocol import make_instance
from udsr_cli.benchmark.suites import TRACED_LAWS, load_suite
from udsr_cli.fitting.problem import make_problem, split_rows
from udsr_cli.networks.conditioned import Pretrained
from udsr_cli.pretrain.characterisation import best_samples
from udsr_cli.report.style import DARK, GREY, WIDE_INCHES, Plot, colour, drawn_figure, short


def traces(controllers: Mapping[str, Pretrained], samples: int, names: list[str]) -> Iterator[Plot]:
    """`names` are the runs, in the order of their colours."""
    shades = [GREY, *(colour(names.index(name)) for name in controllers)]
    for linear in (False, True):
        draw = partial(_draw, controllers, samples, shades, linear)
        yield drawn_figure(f"Traces, lm={'on' if linear else 'off'}", draw, (WIDE_INCHES, 6.5))


def _draw(
    controllers: Mapping[str, Pretrained],
    samples: int,
    shades: list[str],
    linear: bool,
    figure: Figure,
) -> str:
    rng = np.random.default_rng(0)
    grid = figure.subplots(len(TRACED_LAWS), len(shades), sharex="row", sharey="row")
    for row, case in zip(grid, load_suite("classics", TRACED_LAWS), strict=True):
        instance = make_instance(case)
        problem = make_problem(instance.X, instance.y, split_rows(len(instance.y), rng))
        X = np.linspace(instance.X.min(), instance.X.max(), 100)[:, None]
        assert instance.law is not None
        y = instance.law.evaluate(X)
        low, high = y.min() - np.ptp(y) / 2, y.max() + np.ptp(y) / 2
        sampled = best_samples(controllers, problem, linear, samples)
        for axes, formulas, shade in zip(row, sampled, shades, strict=True):
            for formula in formulas:
                axes.plot(X, formula.evaluate(X), color=shade, alpha=0.5, linewidth=0.8)
            axes.plot(X, y, "--", color=DARK, linewidth=1.3)
        row[0].set(ylim=(low, high), ylabel=case.name)
    for axes, name in zip(grid[0], ["untrained", *controllers], strict=True):
        axes.set_title("\n".join(map(short, name.split(","))), fontsize=8)
    return (
        f"The best 5% of {samples:,} samples, before any fine-tuning. The dashed line is the law."
    )
