"""Compiling a command's kernels before its work begins."""

from contextlib import ExitStack

from udsr_cli.cli.display import PlainLines
from udsr_cli.cli.job import Job
from udsr_cli.cli.signals import ending_at_once


def compile_kernels(job: Job, group: str) -> None:
    """Compile that `group` of kernels. There is nothing to save yet, so Ctrl-C ends it at once."""
    from udsr_cli.proposers.warm_up import prepare_kernels

    def announce(line: str) -> None:
        PlainLines(job).say(line)
        if not job.in_sweep:
            stack.enter_context(ending_at_once())

    with ExitStack() as stack:
        prepare_kernels(group, announce)
