"""Setting up a table's `Problem` from the keys, and checking that they suit the table."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from udsr_cli.data.symbols import symbols_for
from udsr_cli.data.table import Table
from udsr_cli.errors import UsageError
from udsr_cli.expression.definitions import read_definitions
from udsr_cli.expression.parsing import as_parsed
from udsr_cli.fitting.problem import Problem, make_problem, sample_groups, split_rows
from udsr_cli.likelihoods.registry import kind_of
from udsr_cli.models.specification import Specification
from udsr_cli.models.template import Template
from udsr_cli.runs.settings import ModelSettings, Settings
from udsr_cli.tuning import SPARE_ROWS
from udsr_cli.wording import counted

RowSplit = tuple[np.ndarray, np.ndarray]


def draw_split(table: Table, rng: np.random.Generator) -> RowSplit:
    groups = table.groups
    return split_rows(len(table.y), rng) if groups is None else sample_groups(groups.index, rng)


def pose(
    table: Table, settings: ModelSettings, split: RowSplit, template: Template | None = None
) -> Problem:
    """The problem to fit. A template, groups or counts give it a `Specification`."""
    groups, varying = table.groups, settings.group_constants
    if template:
        _check_free_names(template, table, settings)
    if not kind_of(settings.loss).has_scale and (table.has_errors or table.censoring is not None):
        what = "errors" if table.censoring is None else "limits, such as <3"
        raise UsageError(
            f"{table.target!r} has {what}, which loss={settings.loss} cannot take. They need a "
            "continuous noise, as with loss=auto."
        )
    problem = make_problem(
        table.X,
        table.y,
        split,
        table.weights,
        settings.loss,
        table.has_errors,
        table.group_index,
        read_definitions(settings.define),
        table.censoring,
        table.input_errors,
    )
    if table.input_errors is not None and not problem.plainest.has_scale:
        raise UsageError(f"Errors in the inputs need a continuous noise, not loss={settings.loss}.")
    if groups is None and varying is not None:
        raise UsageError("group_constants needs group=, the column of labels.")
    if not (template or groups) and problem.plainest.has_scale:
        return problem
    template = template or Template.blank(problem.n_inputs)
    specification = Specification(
        template,
        problem.plainest.link,
        None if varying is None else tuple(dict.fromkeys(map(as_parsed, varying))),
        {name: ends for name, ends in settings.named_bounds.items() if name in template.names},
    )
    return replace(problem, specification=specification)


def _check_free_names(template: Template, table: Table, settings: ModelSettings) -> None:
    roles = {key: getattr(settings, key) for key in ("trials", "exposure", "errors", "weights")}
    for role, header in {"target": table.target, "group": table.group, **roles}.items():
        if header and (name := as_parsed(symbols_for([header])[0])) in template.names:
            raise UsageError(
                f"The template uses {name!r}, the column for {role}, which is no input. "
                "For a constant, choose another name."
            )


def check_constants(table: Table, settings: ModelSettings, names: Sequence[str]) -> None:
    """Check `bounds` and `group_constants` against the groups and the constants' `names`."""
    listed = ", ".join(dict.fromkeys(filter(None, names)))
    known = f"Those are {listed}." if listed else "A template or a guess must name it."
    varying = set(map(as_parsed, settings.group_constants or ()))
    for key, used in (("bounds", settings.named_bounds), ("group_constants", sorted(varying))):
        if unknown := [name for name in used if name not in names]:
            name = unknown[0]
            raise UsageError(f"{key} names {name!r}, which is not among the constants. {known}")
    if (groups := table.groups) is None:
        return
    sizes = np.bincount(groups.index)
    if len(sizes) == 1:
        raise UsageError(f"{groups.header!r} has only one label, so there are no groups.")
    if settings.is_pooled and sizes.max() > 1:  # a group may then say as little as it has
        return
    if (size := sizes.min()) < len(varying):
        raise UsageError(
            f"The group {groups.labels[sizes.argmin()]!r} has {counted(size, 'row')}, "
            f"too few for {len(varying)} constants of its own. Leave it out, or let fewer vary."
        )
    if sizes.max() == 1:
        raise UsageError(f"Each label in {groups.header!r} has one row, so there are no groups.")
    if sizes.sum() < len(sizes) * len(varying) + SPARE_ROWS:
        raise UsageError("With group_constants, the groups have as many constants as rows.")


def read_template(settings: Settings, table: Table) -> Template | None:
    if settings.template is None:
        return None
    return Template.parse(settings.template, table.symbols, read_definitions(settings.define))
