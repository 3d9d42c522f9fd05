"""The HTML page of one or several `udsr pretrain` runs."""

from collections.abc import Sequence
from pathlib import Path

from udsr_cli.networks.conditioned import Pretrained
from udsr_cli.pretrain.record import read_metrics
from udsr_cli.report.pretraining.input_ranges import input_ranges
from udsr_cli.report.pretraining.measurement import held_out, measure, reward_tables, training_table
from udsr_cli.report.pretraining.plots import by_dimension, curves
from udsr_cli.report.pretraining.traces import traces
from udsr_cli.report.rendering import render
from udsr_cli.report.saving import save_report
from udsr_cli.report.text_table import TextTable

_RANGED_PROBLEMS = 1000


def write_pretraining_page(
    page: Path, folders: Sequence[Path], pmlb: Path
) -> tuple[Path, list[TextTable]]:
    """Returns where the page was written, and its tables. `pmlb` is the folder of PMLB's tables."""
    runs = {folder.resolve(): read_metrics(folder) for folder in folders}
    names = [path.name for path in runs]
    tables = [training_table(runs)]
    figures = []
    if own := [path for path, run in runs.items() if run.settings["model"] == "controller"]:
        controllers = {path.name: Pretrained(path) for path in own}
        config = runs[own[0]].settings["controller"]
        measurements = measure(controllers, config)
        tables += reward_tables(measurements)
        figures = [
            *by_dimension(measurements, names),
            *traces(controllers, config["report_samples"], names),
            input_ranges(held_out(config, _RANGED_PROBLEMS), pmlb),
        ]
    html = render(
        "pretraining/page.html.jinja",
        name=page.resolve().parent.name,
        tables=tables,
        curves=list(curves(runs)),
        figures=figures,
    )
    return save_report(page, html), tables
