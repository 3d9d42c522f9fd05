"""The HTML page of one run: one file that needs no script and no network."""

import math
from pathlib import Path

from udsr_cli.errors import UsageError
from udsr_cli.expression.definitions import read_definitions
from udsr_cli.models.parameter import with_error
from udsr_cli.models.template import Template
from udsr_cli.posterior.design import suggest
from udsr_cli.report.run_page.figures import fit_plots, front_plot, group_plots, rival_plots
from udsr_cli.report.run_page.findings import Findings
from udsr_cli.report.run_page.scene import Scene
from udsr_cli.report.run_page.typesetting import typeset
from udsr_cli.report.saving import save_report
from udsr_cli.report.series_page.page import series_page
from udsr_cli.report.style import render
from udsr_cli.report.tables import r2_text
from udsr_cli.runs.folder import RunFolder
from udsr_cli.runs.members import member_of
from udsr_cli.runs.posing import pose
from udsr_cli.runs.result import Result, Rival
from udsr_cli.runs.series.result import SystemResult
from udsr_cli.runs.upgrading import rival_of, with_errors

_SUGGESTIONS = 5


def write_run_page(folder: Path, size: int | None = None, rival: int | None = None) -> Path:
    """Another formula's page is written beside the answer's."""
    run = RunFolder(folder)
    stored = run.read_result()
    member = member_of(stored, size, rival)
    if isinstance(stored, SystemResult):
        page = series_page(run, stored, rival_of(run, stored, member))
    else:
        result = with_errors(run)
        page = _table_page(run, result, rival_of(run, result, member))
    suffix = f"-rival-{rival}" if rival else f"-size-{size}" if size else ""
    return save_report(folder / f"report{suffix}.html", page)


def _table_page(run: RunFolder, result: Result, answer: Rival) -> str:
    if answer.covariance is None:
        raise UsageError("The errors of this rival cannot be found. Run it again.")
    table, settings = run.read_table(), run.read_settings()
    text, split = settings.template, run.read_split()
    definitions = read_definitions(settings.define)
    template = None if text is None else Template.parse(text, table.symbols, definitions)
    scene = Scene(result, answer, table, split[1] if result.held_out else None)
    findings = Findings(scene, pose(table, settings, split, template))
    domain = {  # an open end can be neither drawn nor measured
        name: [
            end if math.isfinite(end) else side(*table.ranges[table.names[name]], *finite)
            for end, side in zip(ends, (min, max), strict=True)
        ]
        for name, ends in settings.domain.items()
        if name in table.names and (finite := list(filter(math.isfinite, ends)))
    }
    try:
        points, obstacle = suggest(result, _SUGGESTIONS, domain), ""
    except UsageError as error:
        points, obstacle = [], str(error)
    return render(
        "run_page/page.html.jinja",
        name=run.path.resolve().name,
        settings=settings,
        findings=findings,
        terms=typeset(answer, result.symbols),
        plots=fit_plots(scene),
        beyond=rival_plots(scene, {table.names[k]: ends for k, ends in domain.items()}, points),
        panels=group_plots(findings),
        front=front_plot(scene),
        points=points,
        obstacle=obstacle,
        as_set=_as_set,
        with_error=with_error,
        r2=r2_text,
    )


def _as_set(value: float, ends: tuple[float, float]) -> str:
    """An input to measure at, with only the digits that matter within its range."""
    ratio = abs(value) / (ends[1] - ends[0]) if ends[1] > ends[0] else 1.0
    return f"{value:.{4 + int(math.log10(max(ratio, 1)))}g}"
