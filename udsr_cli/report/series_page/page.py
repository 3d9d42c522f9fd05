"""The HTML page of a run with `time`: one file that needs no script and no network."""

from udsr_cli.dynamics.notation import left_side
from udsr_cli.models.parameter import with_error
from udsr_cli.report.series_page.figures import plots
from udsr_cli.report.style import render
from udsr_cli.report.tables import r2_text
from udsr_cli.runs.folder import RunFolder
from udsr_cli.runs.result import Rival
from udsr_cli.runs.series.result import SystemResult, as_system
from udsr_cli.runs.series.store import read_series


def series_page(run: RunFolder, result: SystemResult, answer: Rival) -> str:
    series = read_series(run)
    return render(
        "series_page/page.html.jinja",
        name=run.path.resolve().name,
        result=result,
        answer=answer,
        series=series,
        sides=[left_side(symbol, series.order) for symbol in result.symbols],
        plots=plots(as_system(answer.member), series),
        with_error=with_error,
        r2=r2_text,
    )
