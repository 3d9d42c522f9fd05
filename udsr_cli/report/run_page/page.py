"""The HTML page of one run: one file that needs no script and no network."""

from pathlib import Path

from udsr_cli.files import write_atomically
from udsr_cli.inference.problem import make_problem
from udsr_cli.inference.uncertainty import with_error
from udsr_cli.report.run_page.figures import plots, typeset
from udsr_cli.report.run_page.findings import Findings
from udsr_cli.report.style import render
from udsr_cli.report.tables import r2_text
from udsr_cli.stages.folder import RunFolder


def write_run_page(folder: Path) -> Path:
    run = RunFolder(folder)
    result, table, loss = run.read_result(), run.read_table(), run.read_settings().loss
    problem = make_problem(table.X, table.y, run.read_split(), table.weights, loss)
    findings = Findings(result, table, problem, run.read_split())
    page = render(
        "run_page/page.html.jinja",
        name=folder.resolve().name,
        loss=loss,
        findings=findings,
        terms=typeset(findings),
        plots=list(plots(findings)),
        with_error=with_error,
        r2=r2_text,
    )
    write_atomically(path := folder / "report.html", page)
    return path
