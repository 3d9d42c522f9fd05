"""The errors that some results of earlier releases lack, found again from the folder's rows."""

from dataclasses import replace
from functools import cache

from udsr_cli.likelihoods.registry import AUTO, kind_of
from udsr_cli.runs.folder import RunFolder
from udsr_cli.runs.reported_fit import ReportedFit
from udsr_cli.runs.result import Result


def with_errors(folder: RunFolder, result: Result, also: ReportedFit | None = None) -> Result:
    """The folder's `result`, with the errors of its rivals, and `also` of a member of its front.

    A fit stays as it is if they cannot be found.
    """
    wanted = {*result.rivals, also or result.best}
    if all(fit.has_errors for fit in wanted):
        return result
    from udsr_cli.proposers.warm_up import prepare_kernels
    from udsr_cli.runs.kinds import kind_of_run

    settings = folder.read_settings()
    if result.model is not None and settings.loss == AUTO:
        settings = replace(settings, loss=kind_of(AUTO).name)  # as `fit` took it
    kind = kind_of_run(settings)
    prepare_kernels(kind.kernels, lambda _: None)

    @cache
    def completed(old: ReportedFit) -> ReportedFit:
        if (
            old.has_errors
            or old not in wanted
            or (new := kind.assess_stored(folder, settings, old)) is None
        ):
            return old
        return replace(old, likelihood=new.likelihood, covariance=new.covariance, has_errors=True)

    return replace(
        result,
        rivals=tuple(map(completed, result.rivals)),
        front=tuple(map(completed, result.front)),
    )
