"""results.csv: a row for each trial of a study, with its settings and its figures."""

import csv
import io
from typing import Any

from udsr_cli.benchmark.settings import BenchmarkSettings
from udsr_cli.data.cells import harmless
from udsr_cli.report.comparison.study import Study, shown

_FIGURES = (
    *("recovered", "symbolic", "r2", "linear_r2", "tolerance", "size", "law_size"),
    *("seconds", "cpu_seconds", "evaluations", "status", "found_by", "miss", "failure"),
    *("same_form", "accepted", "sound", "law_rank", "probability"),
    *("reconstructs", "generalises", "second_r2", "covered", "error_beyond"),
)


def to_csv(study: Study) -> str:
    rows = []
    # These have a column even if no configuration differs in them.
    conditions = {*BenchmarkSettings().conditions, "budget.seconds", "budget.evaluations"}
    for comparison in study.comparisons:
        every = [each.keys for each in comparison.configurations]
        varied = {
            key
            for keys in every
            for key, value in keys.items()
            if any(other.get(key, value) != value for other in every)
        }
        for each in comparison.configurations:
            settings = {
                key.removesuffix(".enabled"): shown(value) if key.endswith(".enabled") else value
                for key, value in each.keys.items()
                if key in varied or key in conditions
            }
            swept = {k: value for k, value in each.swept.items() if k not in ("seed", "suite")}
            for folder, seed, record in each.trials:
                row: dict[str, Any] = {"suite": comparison.title, "configuration": each.label}
                row |= swept | settings | {"folder": folder, "seed": seed}
                row |= {"problem": record.problem, "group": record.group}
                row |= {name: getattr(record, name) for name in _FIGURES}
                others = record.sound, record.generalises, record.covered
                if record.law is None or any(each is not None for each in others):
                    row |= {"recovered": None, "symbolic": None}
                row |= {"expression": _enclosed(record.expression), "law": _enclosed(record.law)}
                for name, stage in record.stages.items():
                    row |= {f"stage.{name}.{figure}": value for figure, value in stage.items()}
                rows.append({_as_text(key): _as_text(value) for key, value in row.items()})
    text = io.StringIO()
    writer = csv.DictWriter(text, list(dict.fromkeys(key for row in rows for key in row)))
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()


def _enclosed(expression: str | None) -> str | None:
    """A spreadsheet would run `-x*y`. In brackets it is text, and still the same formula."""
    return f"({expression})" if expression and expression.startswith("-") else expression


def _as_text(value: Any) -> Any:
    return harmless(value) if isinstance(value, str) else value
