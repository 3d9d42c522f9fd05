"""The HTML page of one run: one file that needs no script and no network."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from udsr_cli.data.series import Series
from udsr_cli.errors import UsageError
from udsr_cli.posterior.design import Suggestion
from udsr_cli.report import summary
from udsr_cli.report.rendering import render
from udsr_cli.report.run_page.figures import fit_plots, front_plot, group_plots, rival_plots
from udsr_cli.report.run_page.findings import Findings
from udsr_cli.report.run_page.methods import methods
from udsr_cli.report.run_page.scene import Scene
from udsr_cli.report.run_page.trajectories import Trajectories
from udsr_cli.report.run_page.typesetting import equations
from udsr_cli.report.saving import save_report
from udsr_cli.report.style import Plot
from udsr_cli.runs.completion import completed
from udsr_cli.runs.folder import RUN, RunFolder
from udsr_cli.runs.reassessment import with_errors
from udsr_cli.runs.settings import Settings
from udsr_cli.runs.tables.posing import pose
from udsr_cli.runs.variables import Variables

_SUGGESTIONS = 5


def write_run_page(
    folder: Path, size: int | None = None, rival: int | None = None, figures: bool = False
) -> list[Path]:
    """Returns the page's path, and with `figures` those of its plots of the fit, as SVG files.

    Another formula's files are written beside the answer's.
    """
    run = RunFolder(folder)
    result, settings, data = run.read_result(), run.read_settings(), run.read_data()
    result = with_errors(run, result, result.pick(size, rival))
    answer = result.pick(size, rival)
    domain = _closed_domain(settings, result.variables)
    # Only the answer has stored intervals and checks, and not even it in an earlier release's run.
    shown = result
    if answer != result.best:
        shown = replace(result, rivals=(answer,), unlisted=None, differences=None, notes=())
    if answer.intervals is None:
        shown = completed(shown, data, settings.derive, "on")
    answer = shown.best
    version = run.read_json(RUN).get("versions", {}).get("udsr")
    try:
        points, obstacle = result.suggest(_SUGGESTIONS, domain), ""
    except UsageError as error:
        points, obstacle = [], str(error)
    drawings: dict[str, Any]
    if isinstance(data, Series):
        plots = Trajectories(result, answer, data).plots()
        drawings = {"findings": None, "plots": plots, "beyond": [], "panels": []}
    else:
        drawings = _table_drawings(run, Scene(result, answer, data), domain, points)
    fitted = len(drawings["findings"].problem.train) if drawings["findings"] else None
    page = render(
        "run_page/page.html.jinja",
        name=run.path.resolve().name,
        result=result,
        answer=answer,
        shown=shown,
        summary=summary,
        is_few=summary.has_few_groups(result, answer),
        methods=methods(shown, data, settings, version, fitted, answer == result.best),
        settings=settings,
        rows=len(data.times if isinstance(data, Series) else data.y),
        equations=equations(answer, result.variables),
        front=front_plot(result, answer),
        points=points,
        obstacle=obstacle,
        as_set=partial(_as_set, result.variables),
        **drawings,
    )
    suffix = f"-rival-{rival}" if rival else f"-size-{size}" if size else ""
    files = {f"report{suffix}.html": page} | (_files(drawings["plots"], suffix) if figures else {})
    return [save_report(folder / name, content) for name, content in files.items()]


def _files(plots: Sequence[Plot], suffix: str) -> dict[str, Any]:
    """Each SVG file's content, by its name. Plots with the same title are numbered."""
    files = {}
    for place, plot in enumerate(plots, 1):
        name = f"{plot.stem}{suffix}.svg"
        files[f"{plot.stem}_{place}{suffix}.svg" if name in files else name] = plot.svg
    return files


def _table_drawings(
    run: RunFolder, scene: Scene, domain: Mapping[str, Sequence[float]], points: list[Suggestion]
) -> dict[str, Any]:
    split = run.read_split()
    scene = replace(scene, held=split[1] if scene.result.held_out else None)
    findings = Findings(scene, pose(scene.table, run.read_settings(), split))
    by_input = {scene.table.names[name]: ends for name, ends in domain.items()}
    return {
        "findings": findings,
        "plots": fit_plots(scene),
        "beyond": rival_plots(scene, by_input, points),
        "panels": group_plots(findings),
    }


def _closed_domain(settings: Settings, variables: Variables) -> dict[str, list[float]]:
    """The run's domain. An open end can be neither drawn nor measured, so it ends with the data."""
    closed = {}
    for name, (low, high) in settings.domain.items():
        if name in variables.names and (finite := list(filter(math.isfinite, (low, high)))):
            known = *variables.ranges[variables.names[name]], *finite
            closed[name] = [
                min(known) if math.isinf(low) else low,
                max(known) if math.isinf(high) else high,
            ]
    return closed


def _as_set(variables: Variables, header: str, value: float | str) -> str:
    """A setting to measure at, with only the digits that matter within its range."""
    if isinstance(value, str):
        return value
    if header in variables.origins:
        return str(variables.as_written({header: [value]})[header][0])
    low, high = variables.ranges[variables.names[header]] if header in variables.names else (0, 0)
    ratio = abs(value) / (high - low) if high > low else 1.0
    return f"{value:.{4 + int(math.log10(max(ratio, 1)))}g}"
