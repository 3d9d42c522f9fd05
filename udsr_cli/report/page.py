"""The HTML page of a benchmark or a sweep: one file that needs no script and no network."""

from udsr_cli.report import tables
from udsr_cli.report.plots import plots
from udsr_cli.report.study import Study
from udsr_cli.report.style import colour, render


def to_html(study: Study) -> str:
    return render("page.html.jinja", study=study, tables=tables, plots=plots, colour=colour)
