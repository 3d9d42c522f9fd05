"""Computing the standard errors that some results of earlier releases did not store."""

from dataclasses import replace
from functools import cache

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
    if result.model is not None:
        settings = replace(settings, loss=settings.fitted_loss)
    kind = kind_of_run(settings)
    prepare_kernels(kind.kernels, lambda _: None)

    @cache
    def completed(old: ReportedFit) -> ReportedFit:
        if old.has_errors or old not in wanted:
            return old
        if (new := kind.assess_stored(folder, settings, old)) is None:
            return old
        return replace(old, likelihood=new.likelihood, covariance=new.covariance, has_errors=True)

    return replace(
        result,
        rivals=tuple(map(completed, result.rivals)),
        front=tuple(map(completed, result.front)),
    )
