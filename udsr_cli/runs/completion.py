"""Adding inference to a result: profile intervals, derived quantities, group contrasts, checks."""

import math
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import product
from typing import Any

from udsr_cli.catalogue.entries import read_catalogue
from udsr_cli.catalogue.usual import usual_quantities
from udsr_cli.data.table import Table
from udsr_cli.errors import UsageError
from udsr_cli.likelihoods.rows import Rows
from udsr_cli.posterior.checks import MOST_ROWS, checks
from udsr_cli.posterior.features import FEATURES
from udsr_cli.posterior.quantities import QuantityReader
from udsr_cli.runs.deriving import Deriver, DeriveSettings, in_days
from udsr_cli.runs.remarks import other_groupings
from udsr_cli.runs.result import Result
from udsr_cli.runs.variables import Variables

FEW_GROUPS = 8  # which are compared in pairs, and shown each with its own values
_MOST_UNASKED = 24  # groups, for which a standard model's usual quantities are derived


def check_quantities(
    texts: Sequence[str], variables: Variables, parameters: Sequence[str] | None = None
) -> None:
    """Raise UsageError for a malformed quantity. Without `parameters`, any name may be one."""
    for text in texts:
        words = re.findall(r"[^\W\d]\w*(?![\w(])", text)
        words = [word for word in words if word not in FEATURES or FEATURES[word][1]]
        names = words if parameters is None else parameters
        reader = QuantityReader(names, variables.labels, variables.outputs)
        reader.read(in_days(text, variables, set()))


def completed(result: Result, data: Any, asked: Sequence[str], catalogue: str) -> Result:
    """With the answer's intervals and checks, and the quantities that are `asked` or usual.

    A quantity that the answer cannot give gets a note.
    """
    answer = result.best
    if not answer.has_errors:
        return result
    deriver = Deriver(result, data, DeriveSettings())
    rows = _usual_rows(result, deriver, asked, catalogue)
    notes = [*result.notes, *other_groupings(result.rivals, result.variables.group)]
    for text in asked:
        try:
            rows += deriver.rows(text)
        except UsageError as error:
            notes.append(f"{error} `udsr derive` can try again.")
    checked = _residual_checks(result, data)
    intervals = deriver.inference(answer).parameter_intervals()
    return replace(
        result.with_answer(replace(answer, intervals=intervals)),
        derived=tuple(rows),
        differences=result.differences and _with_pairs(result.differences, result, deriver),
        checks=checked,
        notes=tuple(dict.fromkeys(notes)),
    )


def _usual_rows(
    result: Result, deriver: Deriver, asked: Sequence[str], catalogue: str
) -> list[dict[str, Any]]:
    """The quantities that the catalogue lists for a standard model, other than those `asked`."""
    answer = result.best
    if not (answer.id and answer.name) or len(result.variables.labels) > _MOST_UNASKED:
        return []
    usual = usual_quantities(answer.id, answer.name, answer.parameters, read_catalogue(catalogue))
    rows = []
    for title, text in usual.items():
        with suppress(UsageError):
            found = [] if text in asked else deriver.rows(text, title)
            if any(row["value"] is not None for row in found):
                rows += found
    return rows


def _residual_checks(result: Result, data: Any) -> Mapping[str, Any] | None:
    answer = result.best
    if answer.exact or not (residuals := result.variables.residuals(answer, data)):
        return None
    # The degrees of freedom allow for starts and for pooling, but not for held-out rows or limits.
    has_limits = isinstance(data, Table) and data.censoring is not None
    measured = Rows.of(data).measured if has_limits else len(residuals.z)
    fitted = measured - answer.likelihood.degrees
    is_sampled = len(residuals.z) > MOST_ROWS
    if result.held_out or is_sampled or not 0 <= fitted < len(residuals.z):
        fitted = sum(len(each.by_group) or 1 for each in answer.parameters)
    return checks(residuals, fitted, answer.likelihood.scale_degrees == math.inf) or None


def _with_pairs(
    tests: Mapping[str, Mapping[str, Any]], result: Result, deriver: Deriver
) -> dict[str, Mapping[str, Any]]:
    """With a few groups, each one's difference from the first and its ratio to it."""
    first, *others = result.variables.labels
    found: dict[str, Mapping[str, Any]] = {}
    for parameter in result.best.parameters:
        name = parameter.name
        pairs = []
        if parameter.varies and len(others) < FEW_GROUPS:
            keeps_sign = len({own.value > 0 for own in parameter.by_group}) == 1
            for label, sign in product(others, (" - ", "/") if keeps_sign else (" - ",)):
                with suppress(UsageError):  # as for a label with a bracket in it
                    pairs += deriver.rows(f"{name}[{label}]{sign}{name}[{first}]")
        found[name] = {**tests[name], "pairs": pairs}
    return found
