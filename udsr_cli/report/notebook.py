"""What a notebook shows of a fit: each output's form, its parameters and its rivals."""

from collections.abc import Sequence

from udsr_cli.report.rendering import render
from udsr_cli.report.run_page.typesetting import equations
from udsr_cli.report.summary import has_few_groups
from udsr_cli.runs.result import Result

_MOST_RIVALS = 5


def summary(results: Sequence[Result], event: str | None = None) -> str:
    """A fragment of HTML. A classifier's formula is the probability of `event`."""
    outputs = [
        (run, equations(run.best, run.variables), set(range(len(run.variables.headers))))
        for run in results
    ]
    return render(
        "notebook.html.jinja",
        outputs=outputs,
        event=event,
        most=_MOST_RIVALS,
        has_few_groups=has_few_groups,
    )
