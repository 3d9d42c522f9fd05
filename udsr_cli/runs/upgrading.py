"""A result from an earlier release, or a member of the front, with the errors that it lacks."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from udsr_cli.data.table import Table
from udsr_cli.errors import UsageError
from udsr_cli.runs.folder import RUN, RunFolder
from udsr_cli.runs.result import Member, Result, Rival
from udsr_cli.runs.series.result import SystemMember, SystemResult

_KEPT = ("probability", "name", "meanings", "holes")


def lacks_errors(result: Result) -> bool:
    if isinstance(result, SystemResult):
        raise UsageError("Intervals and suggestions are for tables, and not for a run with time.")
    return result.rivals[0].covariance is None


def with_errors(folder: RunFolder) -> Result:
    """The folder's result. If its rivals have no covariance, that is found from the rows."""
    result = folder.read_result()
    if not lacks_errors(result):
        return result
    table = folder.read_table()
    return replace(result, rivals=_assessed(folder, table, result.rivals), ranges=table.ranges)


def rival_of(folder: RunFolder, result: Result, member: Member) -> Rival:
    """The member with its parameters and their errors, which the front does not store."""
    rival = next((each for each in result.rivals if each.member == member), None)
    if isinstance(member, SystemMember):
        return rival or Rival(member, next(iter(member.equations.values())).form, member.parameters)
    if rival and (rival.parameters or rival.covariance is not None):
        return rival
    return _assessed(folder, folder.read_table(), [rival or Rival(member, "", {})])[0]


@np.errstate(all="ignore")
def _assessed(folder: RunFolder, table: Table, rivals: Sequence[Rival]) -> tuple[Rival, ...]:
    """Any but the first stays as it is, if its errors cannot be found."""
    from udsr_cli.expression.limits import NO_LIMITS
    from udsr_cli.proposers.warm_up import prepare_kernels
    from udsr_cli.runs.describing import describe
    from udsr_cli.runs.forms import model_of
    from udsr_cli.runs.posing import pose
    from udsr_cli.selection.judge import Judge

    prepare_kernels("fit", lambda _: None)
    settings = folder.read_settings()
    if settings.loss == "auto" and folder.read_json(RUN).get("command", "").startswith("fit "):
        settings = replace(settings, loss="absolute")
    judge, found = Judge(pose(table, settings, folder.read_split()), NO_LIMITS), []
    for old in rivals:
        if fit := judge.assess(model_of(old), "", final=True):
            new = describe(fit, old.member, 1.0, table, judge.problem, settings)
            kept: dict[str, Any] = {name: getattr(old, name) for name in _KEPT}
            found.append(replace(new, **kept))
        elif found:
            found.append(old)
        else:
            raise UsageError(
                f"The errors of the formula in {folder.path} cannot be found. Run it again."
            )
    return tuple(found)
