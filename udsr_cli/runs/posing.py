"""From a table and the user's keys to the problem that is solved."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from udsr_cli.data.settings import TableSettings
from udsr_cli.data.symbols import symbols_for
from udsr_cli.data.table import Table
from udsr_cli.errors import UsageError
from udsr_cli.expression.definitions import DefineSettings, read_definitions
from udsr_cli.expression.parsing import as_parsed
from udsr_cli.fitting.problem import Problem, make_problem, sample_groups, split_rows
from udsr_cli.likelihoods.counts import COUNTS, Outcome, parse_loss
from udsr_cli.models.specification import Bounds, Specification
from udsr_cli.models.template import Template
from udsr_cli.tuning import SPARE_ROWS
from udsr_cli.wording import counted

Split = tuple[np.ndarray, np.ndarray]


@dataclass
class ModelSettings(DefineSettings, TableSettings):
    """What `solve` and `fit` both may be told of the model."""

    # `auto`, `absolute`, `relative`, `log`, `mixed`, `shot`, `student`, `robust`, `binomial`,
    # `poisson`, or a row's negative log-likelihood as a formula in y and f.
    loss: str = "auto"
    # The named constants that vary by group. By default the score decides.
    group_constants: list[str] | None = None
    # For named constants: `{k: [0, 5]}`.
    bounds: dict[str, list[float]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        TableSettings.__post_init__(self)
        is_own = parse_loss(self.loss, read_definitions(self.define)) is not None
        for key, loss in (("trials", "binomial"), ("exposure", "poisson")):
            if getattr(self, key) is not None and self.loss != loss:
                raise UsageError(f"{key} is for loss={loss}. Add that, or leave {key} out.")
        if self.errors is not None and (is_own or self.loss in COUNTS):
            raise UsageError(f"loss={self.loss} says how the rows scatter, so it takes no errors.")
        for name, ends in self.bounds.items():
            if len(ends) != 2 or not ends[0] < ends[1] or math.inf in (ends[0], -ends[1]):
                raise UsageError(
                    f"The bounds of {name!r} must be a lower and a higher number, as in "
                    f"{{{name}: [0, 5]}} or [0, inf]."
                )

    @property
    def is_binary(self) -> bool:
        return self.loss == "binomial" and self.trials is None

    @property
    def named_bounds(self) -> Bounds:
        return {as_parsed(name): (low, high) for name, (low, high) in self.bounds.items()}


def draw_split(table: Table, rng: np.random.Generator) -> Split:
    groups = table.groups
    return split_rows(len(table.y), rng) if groups is None else sample_groups(groups.index, rng)


def pose(
    table: Table, settings: ModelSettings, split: Split, template: Template | None = None
) -> Problem:
    """Framed if it has a template, groups or an outcome."""
    groups, varying = table.groups, settings.group_constants
    if template:
        _check_free_names(template, table, settings)
    has_errors, index = settings.errors is not None, table.group_index
    problem = make_problem(
        table.X,
        table.y,
        split,
        table.weights,
        settings.loss,
        has_errors,
        index,
        read_definitions(settings.define),
    )
    outcome = problem.likelihoods[0] if isinstance(problem.likelihoods[0], Outcome) else None
    if groups is None and varying is not None:
        raise UsageError("group_constants needs group=, the column of labels.")
    if not (template or groups or outcome):
        return problem
    template = template or Template.blank(problem.n_inputs)
    frame = Specification(
        template,
        outcome.link if outcome else None,
        None if varying is None else tuple(dict.fromkeys(map(as_parsed, varying))),
        {name: ends for name, ends in settings.named_bounds.items() if name in template.names},
    )
    return replace(problem, frame=frame)


def _check_free_names(template: Template, table: Table, settings: ModelSettings) -> None:
    roles = {
        key: getattr(settings, key) for key in ("group", "trials", "exposure", "errors", "weights")
    }
    for role, header in {"target": table.target, **roles}.items():
        if header and (name := as_parsed(symbols_for([header])[0])) in template.names:
            raise UsageError(
                f"The template uses {name!r}, the column for {role}, which is no input. "
                "For a constant, choose another name."
            )


def check_constants(table: Table, settings: ModelSettings, names: Sequence[str]) -> None:
    """`names` are the constants that the user's formulas name."""
    listed = ", ".join(dict.fromkeys(filter(None, names)))
    known = f"Those are {listed}." if listed else "A template or a guess must name it."
    varying = set(map(as_parsed, settings.group_constants or ()))
    for key, used in (("bounds", settings.named_bounds), ("group_constants", sorted(varying))):
        for name in (name for name in used if name not in names):
            raise UsageError(f"{key} names {name!r}, which is not among the constants. {known}")
    if (groups := table.groups) is None:
        return
    sizes = np.bincount(groups.index)
    if len(sizes) == 1:
        raise UsageError(f"{groups.header!r} has only one label, so there are no groups.")
    if (size := sizes.min()) < len(varying):
        raise UsageError(
            f"The group {groups.labels[sizes.argmin()]!r} has {counted(size, 'row')}, "
            f"too few for {len(varying)} constants of its own. Leave it out, or let fewer vary."
        )
    if sizes.max() == 1:
        raise UsageError(f"Each label in {groups.header!r} has one row, so there are no groups.")
    if sizes.sum() < len(sizes) * len(varying) + SPARE_ROWS:
        raise UsageError("With group_constants, the groups have as many constants as rows.")
