"""Compiling the kernels ahead of a run, so that no budget pays for it."""

import pickletools
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

from udsr_cli.errors import UsageError
from udsr_cli.expression.compilation import cache_folder


def prepare_kernels(announce: Callable[[], None], search: bool = True) -> float:
    """Compile whatever the cache lacks, and return the seconds that this took."""
    ready = cache_folder() / ("ready" if search else "ready-to-fit")
    if ready.exists() and not any(map(_is_cut_short, ready.parent.glob("*.nb[ic]"))):
        return 0.0
    from filelock import FileLock

    started = time.monotonic()
    announce()
    try:
        ready.parent.mkdir(parents=True, exist_ok=True)
        # Of the jobs that start together one compiles, and the others then load its work.
        with FileLock(ready.with_name("lock")):
            ready.unlink(missing_ok=True)
            for path in filter(_is_cut_short, ready.parent.glob("*.nb[ic]")):
                path.unlink()
            _call_kernels(search)
            ready.touch()
            ready.with_name("ready-to-fit").touch()
    except OSError as error:
        raise UsageError(
            f"Cannot write the compiled kernels to {ready.parent}: {error.strerror}. "
            "Set UDSR_CACHE_DIR to a folder that you can write to."
        ) from error
    return time.monotonic() - started


def _is_cut_short(path: Path) -> bool:
    """Numba's index is two pickles and its code one. They are walked here, not loaded."""
    try:
        with path.open("rb") as file:
            for _ in range(2 if path.suffix == ".nbi" else 1):
                list(pickletools.genops(file))
    except (ValueError, FileNotFoundError):
        return True
    return False


def _call_kernels(search: bool) -> None:
    from udsr_cli.expression.formula import variable
    from udsr_cli.expression.limits import Limits
    from udsr_cli.expression.sampling import GrammarCheck, sample_trees, trace_trees
    from udsr_cli.inference.front import Front
    from udsr_cli.inference.problem import make_problem, split_rows
    from udsr_cli.inference.refine import refine
    from udsr_cli.proposers.dsr_gp.finetune import search_grammar
    from udsr_cli.proposers.dsr_gp.population import empty_population
    from udsr_cli.proposers.dsr_gp.rounds import Round
    from udsr_cli.proposers.dsr_gp.scoring import Scorer
    from udsr_cli.proposers.dsr_gp.settings import SearchSettings

    rng, settings = np.random.default_rng(0), SearchSettings()
    problem = make_problem(rng.random((20, 2)), rng.random(20), split_rows(20, rng))
    refine(Front(problem, Limits()), 2 * variable(0), "warm-up")
    if not search:
        return
    grammar = search_grammar(settings, Limits(), 2)
    trees = empty_population(4, grammar.max_length)
    trees.tokens[:], trees.lengths[:] = sample_trees(grammar, 4, rng)
    trace_trees(grammar, trees.tokens, trees.lengths)
    GrammarCheck(grammar)(variable(0).tokens)
    scorer = Scorer(problem, 20, grammar, settings)
    scorer.score(trees, 0, 4, 0)
    Round(trees, 4, grammar, scorer, settings.gp, 0).next_job(4)[0]()
