"""The HTML page of one or several `udsr pretrain` runs."""

from collections.abc import Sequence
from pathlib import Path

from udsr_cli.pretrain.record import read_metrics
from udsr_cli.report.pretraining.measurement import measure, reward_tables, training_table
from udsr_cli.report.pretraining.plots import by_dimension, curves
from udsr_cli.report.saving import save_report
from udsr_cli.report.style import colour, render
from udsr_cli.report.tables import TextTable


def write_pretraining_page(page: Path, folders: Sequence[Path]) -> tuple[Path, list[TextTable]]:
    """Returns where the page was written, and its tables."""
    runs = {folder.resolve(): read_metrics(folder) for folder in folders}
    measurements = measure(runs)
    tables = [training_table(runs), *reward_tables(measurements)]
    html = render(
        "pretraining/page.html.jinja",
        name=page.resolve().parent.name,
        tables=tables,
        curves=list(curves(runs)),
        figures=list(by_dimension(measurements, [path.name for path in runs])),
        colour=colour,
    )
    return save_report(page, html), tables
