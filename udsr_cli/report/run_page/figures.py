"""The plots of a run's page. Each is an image of its own, so that a phone can stack them."""

from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np

from udsr_cli.posterior.design import Suggestion
from udsr_cli.report.run_page import drawing
from udsr_cli.report.run_page.findings import Findings
from udsr_cli.report.run_page.scene import Scene
from udsr_cli.report.style import Plot, drawn
from udsr_cli.runs.reported_fit import ReportedFit
from udsr_cli.runs.result import Result

_MOST_PANELS = 24
_MOST_INPUTS = 6


def fit_plots(scene: Scene) -> list[Plot]:
    drawings = {"Fit": drawing.fit, "Residuals": drawing.residuals}
    return [drawn(title, partial(draw, scene=scene)) for title, draw in drawings.items()]


def rival_plots(
    scene: Scene, domain: Mapping[int, Sequence[float]], points: Sequence[Suggestion]
) -> list[Plot]:
    """One along each input. `domain` is by the inputs' places."""
    inputs = drawing.rival_inputs(scene)
    plots = []
    for i in inputs[:_MOST_INPUTS]:
        header = scene.table.headers[i]
        marked = [point.settings[header] for point in points] if len(inputs) == 1 else []
        draw = partial(
            drawing.rivals, scene=scene, index=i, domain=domain.get(i, ()), marked=marked
        )
        plots.append(drawn(f"Along {header}", draw))
    return plots


def group_plots(findings: Findings) -> list[Plot]:
    """A panel for each group or, if there are too many, for some from the best fit to the worst."""
    scene = findings.scene
    labels = scene.table.labels
    scores = findings.group_scores.values()
    order = np.argsort([loss / rows if findings.is_count else loss for rows, loss in scores])
    ranks = np.linspace(0, len(labels) - 1, min(len(labels), _MOST_PANELS)).round().astype(int)
    return [
        drawn(labels[group], partial(drawing.panel, scene=scene, group=group), (2.6, 2.0))
        for group in sorted(order[ranks].tolist())
    ]


def front_plot(result: Result, answer: ReportedFit) -> Plot | None:
    draw = partial(drawing.front, members=result.front, own=answer)
    return drawn("Error against size", draw) if len(result.front) > 1 else None
