"""`udsr benchmark`: measure a solver on a suite of problems."""

import argparse
from pathlib import Path

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

from udsr_cli.benchmark.cases import SystemCase
from udsr_cli.benchmark.planning import plan
from udsr_cli.benchmark.settings import BenchmarkSettings
from udsr_cli.benchmark.store import ProblemRecord
from udsr_cli.benchmark.suites import SUITES
from udsr_cli.cli.compiling import compile_kernels
from udsr_cli.cli.display import show_table
from udsr_cli.cli.job import Job, plain_console
from udsr_cli.cli.launch import add_config_arguments, launch
from udsr_cli.errors import UsageError
from udsr_cli.report.comparison import tables
from udsr_cli.report.comparison.statistics import criteria
from udsr_cli.report.comparison.study import read_study
from udsr_cli.report.text_table import r2_text
from udsr_cli.runs.folder import RUN, locked
from udsr_cli.wording import shortened


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_config_arguments(parser)
    parser.epilog = (
        f"Its own keys: suite={'|'.join(SUITES)}|FILE.yaml, problems=[NAME_OR_GLOB, ...], "
        "solver=udsr|operon|sindy, noise, dropped, irrelevant, rescale, lab=off|on|unscaled, "
        "twins, test_scale, beyond, use_units, jobs, kill_after, pmlb.cache and pmlb.url. "
        "The solver's keys are those of `udsr solve`."
    )


def run(arguments: argparse.Namespace) -> int:
    # A sweep's job is done only while the user's list of laws stays as it was.
    given = [text for text in arguments.overrides if text.startswith("suite=")]
    paths = [Path(name) for text in given for name in text.removeprefix("suite=").split(",")]
    lists = [path for path in paths if path.is_file()]
    return launch("benchmark", BenchmarkSettings, arguments, _task, files=lists)


def _task(settings: BenchmarkSettings, job: Job) -> None:
    if (job.folder / RUN).exists():
        raise UsageError(f"{job.folder} holds a run of one table. Give another out=.")
    benchmark = plan(settings)
    console, prefix, total = job.console, job.prefix, len(benchmark.cases)
    jobs = settings.jobs or settings.threads or 1
    with locked(job.folder):
        done = benchmark.open(job.folder)
        waiting = [case for case in benchmark.cases if case.name not in done]
        console.print(
            f"{prefix}{settings.solver} on {settings.suite}: {len(waiting)} of {total} problems "
            f"to run, {jobs} at a time, in {job.folder}"
        )
        if waiting and settings.solver == "udsr":
            # Here and not in the workers, which have no way to say why they are slow to start.
            compile_kernels(job, "search")
            if isinstance(waiting[0], SystemCase):
                compile_kernels(job, "series")
        with _progress_bar(console, shown=job.may_redraw) as bar:
            task = bar.add_task("", total=total, completed=len(done))
            for record in benchmark.run(waiting, job.folder, jobs, job.stop):
                done[record.problem] = record
                console.print(f"{prefix}[{len(done)}/{total}] {record.problem}  {_outcome(record)}")
                solved = f"{sum(each.solved for each in done.values())} solved"
                bar.update(task, advance=1, description=solved if record.law else "")
    if job.in_sweep:
        return
    if done:
        _summarise(job.folder, plain_console(stderr=False))
    if len(done) < total:
        console.print(f"Stopped. The same command with out={job.folder} goes on from here.")


def _progress_bar(console: Console, shown: bool) -> Progress:
    columns = BarColumn(), MofNCompleteColumn(), TimeElapsedColumn()
    text = TextColumn("{task.description}")
    return Progress(*columns, text, console=console, transient=True, disable=not shown)


def _outcome(record: ProblemRecord) -> str:
    if record.failure or record.seconds is None:
        return f"failed: {record.failure}"
    verdict = record.verdict if record.law else None
    figures = f"R² {r2_text(record.r2)}", f"size {record.size}", f"{record.seconds:.2f} s"
    return ", ".join(filter(None, (verdict, *figures, record.found_by)))


def _summarise(folder: Path, console: Console) -> None:
    (comparison,) = read_study(folder).comparisons
    records = comparison.records
    solved = criteria(comparison)[0].holds
    misses = [r for r in records if (not solved(r) if r.law else tables.is_below_linear(r))]
    if misses:
        heading = "Missed" if comparison.has_laws else "Failed, or well below linear regression"
        console.print(f"\n{heading}: {len(misses)} of {len(records)}", style="bold")
    for record in misses:
        remarks = tables.remarks(record) + (["passes SRBench's rule"] if record.symbolic else [])
        console.print("; ".join([f"{record.problem}  {_outcome(record)}", *remarks]))
        for label, text in (("law   ", record.law), ("answer", record.expression)):
            if text:
                console.print(f"    {label} {shortened(tables.rounded(text), 200)}")
    for table in (tables.summary(comparison), tables.by_group(comparison)):
        show_table(console, table)
    console.print(f"\n`udsr report {folder}` writes the page and the CSV.")
