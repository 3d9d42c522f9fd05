"""`udsr report`: tables and plots for a run, a benchmark or a sweep."""

import argparse
from dataclasses import dataclass, field, replace
from pathlib import Path

from udsr_cli.benchmark.settings import PmlbFolder
from udsr_cli.cli.display import show_result, show_table
from udsr_cli.cli.job import plain_console
from udsr_cli.cli.keys import add_keys, read_keys
from udsr_cli.errors import UsageError
from udsr_cli.pretrain.record import METRICS
from udsr_cli.report.comparison import tables
from udsr_cli.report.comparison.statistics import ranked
from udsr_cli.report.comparison.study import read_study
from udsr_cli.report.comparison.trials_csv import to_csv
from udsr_cli.report.saving import save_report
from udsr_cli.runs.folder import RUN, RunFolder
from udsr_cli.wording import printable

PAGE, CSV = "report.html", "results.csv"


@dataclass
class ReportSettings:
    # For a run: show the most accurate formula with at most so many nodes.
    size: int | None = None
    # For a run: show this rival, counted from 1.
    rival: int | None = None
    # For a run: also write the plots of the fit as SVG files, beside the page.
    figures: bool = False
    pmlb: PmlbFolder = field(default_factory=PmlbFolder)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "folder",
        type=Path,
        metavar="FOLDER",
        help="a run, a pre-training, a benchmark or a sweep, or a folder of several to compare",
    )
    add_keys(
        parser,
        "for a run: rival=N, or size=N for the best of at most N nodes; "
        "figures=true for SVG files of the fit. For a pre-training: pmlb.cache=FOLDER",
    )


def run(arguments: argparse.Namespace) -> int:
    folder: Path = arguments.folder
    if not folder.is_dir():
        raise UsageError(f"There is no folder {folder}.")
    console, keys = plain_console(stderr=False), read_keys(ReportSettings, arguments.keys)
    if (folder / RUN).exists():
        from udsr_cli.report.run_page.page import write_run_page

        result = RunFolder(folder).read_result()
        member = result.pick(keys.size, keys.rival)
        if member == result.best:
            show_result(result, None)
        else:
            console.print(printable(result.text(member)), style="bold")
        page, *figures = write_run_page(folder, keys.size, keys.rival, keys.figures)
        console.print(f"Page: {page}", *(f"Figure: {path}" for path in figures), sep="\n")
        return 0
    if keys != ReportSettings(pmlb=keys.pmlb):
        raise UsageError(f"rival, size and figures are for a single run, which {folder} is not.")
    if runs := sorted(path.parent for at in ("", "*/") for path in folder.glob(at + METRICS)):
        from udsr_cli.report.pretraining.page import write_pretraining_page

        page, shown = write_pretraining_page(folder / PAGE, runs, keys.pmlb.folder)
        for table in shown:
            show_table(console, table)
        console.print(f"Page: {page}")
        return 0

    from udsr_cli.report.comparison.page import comparison_page

    study = read_study(folder)
    study = replace(study, comparisons=list(map(ranked, study.comparisons)))
    rows = save_report(folder / CSV, to_csv(study))
    page = save_report(folder / PAGE, comparison_page(study))
    for comparison in study.comparisons:
        heading = f"{printable(comparison.title)}  {tables.conditions(comparison)}"
        console.print(f"\n{heading}", style="bold")
        show_table(console, tables.summary(comparison))
        for table in (tables.gains(comparison), *tables.marks(comparison)):
            show_table(console, table)
    for name, reason in study.failures:
        console.print(printable(f"Did not finish: {name}  {reason}"))
    console.print(f"\nPage: {page}\nRows: {rows}")
    return 0
