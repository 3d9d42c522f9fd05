"""What a notebook shows of a fit: each output's form, its parameters and its rivals."""

from collections.abc import Sequence

from udsr_cli.models.parameter import with_error
from udsr_cli.report.run_page.typesetting import typeset
from udsr_cli.report.style import render
from udsr_cli.runs.result import Result
from udsr_cli.runs.series.result import SystemResult

_MOST_RIVALS = 5


def summary(results: Sequence[Result], event: str | None = None) -> str:
    """A fragment of HTML. A classifier's formula is the probability of `event`."""
    outputs = [
        (run, None if isinstance(run, SystemResult) else typeset(run.rivals[0], run.symbols))
        for run in results
    ]
    values = {"outputs": outputs, "event": event, "most": _MOST_RIVALS, "with_error": with_error}
    return render("notebook.html.jinja", **values)
