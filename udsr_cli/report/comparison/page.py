"""The HTML page that compares the benchmarks or runs under a folder."""

from udsr_cli.report.comparison import tables
from udsr_cli.report.comparison.panels import wide_plots
from udsr_cli.report.comparison.plots import plots
from udsr_cli.report.comparison.study import Study
from udsr_cli.report.rendering import render


def comparison_page(study: Study) -> str:
    return render(
        "comparison/page.html.jinja", study=study, tables=tables, plots=plots, wide_plots=wide_plots
    )
