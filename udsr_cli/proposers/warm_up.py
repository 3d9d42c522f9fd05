"""Compiling the kernels ahead of the work that needs them, so that no budget pays for it."""

from __future__ import annotations

import gc
import json
import pickletools
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from udsr_cli.errors import UsageError
from udsr_cli.expression.compilation import cache_folder
from udsr_cli.expression.formula import variable
from udsr_cli.expression.interpreter import evaluate
from udsr_cli.expression.limits import Limits
from udsr_cli.expression.operators import VARIABLE
from udsr_cli.fitting.fitter import Fitter
from udsr_cli.fitting.problem import make_problem, split_rows
from udsr_cli.models.curve import Curve

if TYPE_CHECKING:
    from udsr_cli.expression.grammar import Grammar
    from udsr_cli.proposers.dsr_gp.population import Population
    from udsr_cli.proposers.dsr_gp.scoring import Scorer

# Each needs those before it. `fit` serves inference, the closed forms, the catalogue and
# simplification; `grammar` serves decoding; and `search` serves DSR with GP.
GROUPS = ("fit", "grammar", "search")
SERIES = "series"  # for differential equations. It needs only `fit`, and no other group needs it
COMPILING = "Compiling the engine. This happens once, and is not charged to the budget."


class _Example:
    """A tiny problem, on which each entry point is called with the types that a run gives it.

    The later groups' modules are slow to import, and many commands never need them.
    """

    def __init__(self) -> None:
        rng = np.random.default_rng(0)
        self.problem = make_problem(1 + rng.random((20, 2)), rng.random(20), split_rows(20, rng))

    @cached_property
    def grammar(self) -> Grammar:
        from udsr_cli.expression.grammar import make_grammar
        from udsr_cli.expression.grammar_settings import GrammarSettings

        return make_grammar(GrammarSettings(), Limits(), 2, ())

    @cached_property
    def trees(self) -> Population:
        from udsr_cli.proposers.dsr_gp.population import empty_population

        trees = empty_population(4, self.grammar.max_length)
        trees.tokens[:, 0], trees.lengths[:] = VARIABLE, 1
        return trees

    @cached_property
    def scorer(self) -> Scorer:
        from udsr_cli.proposers.dsr_gp.scoring import Scorer
        from udsr_cli.proposers.settings import SearchSettings

        return Scorer(self.problem, 20, self.grammar, SearchSettings())

    def evaluate(self) -> None:
        evaluate(variable(0), self.problem.train.columns)

    def fit(self) -> None:
        Fitter(self.problem.train).fit(Curve.of(2.345 * variable(0)))

    def sample(self) -> None:
        from udsr_cli.expression.sampling import GrammarCheck, sample_trees, trace_trees

        trace_trees(self.grammar, *sample_trees(self.grammar, 4, np.random.default_rng(0)))
        GrammarCheck(self.grammar)(variable(0).tokens)

    def score(self) -> None:
        self.scorer.score(self.trees, 0, 4, 0)

    def screen(self) -> None:
        self.scorer.screen(self.trees, 0, 4, 0)

    def breed(self) -> None:
        from udsr_cli.proposers.dsr_gp.rounds import Round
        from udsr_cli.proposers.dsr_gp.settings import GpSettings

        Round(self.trees, 4, self.grammar, self.scorer, GpSettings(), 0).advance(8)

    def integrate(self) -> None:
        from udsr_cli.data.series import Series
        from udsr_cli.dynamics.grid import Grid
        from udsr_cli.dynamics.judge import SystemJudge

        X = self.problem.train.X
        series = Series(
            np.arange(len(X), dtype=float), X, X[:, :0], np.zeros(len(X), int), ("a", "b")
        )
        judge = SystemJudge(Grid.of(series))
        rest = judge.at_rest()
        flow = judge.shooting(rest.model).flow
        flow.rates(rest.point.values, flow.seeded(rest.point.path), 0.0, judge.grid)


class _Compilation(NamedTuple):
    group: str
    about: str
    call: Callable[[_Example], None]


_STEPS = (
    _Compilation("fit", "evaluating formulas", _Example.evaluate),
    _Compilation("fit", "fitting constants", _Example.fit),
    _Compilation("grammar", "the grammar", _Example.sample),
    _Compilation("grammar", "scoring candidates", _Example.score),
    _Compilation("search", "screening candidates", _Example.screen),
    _Compilation("search", "genetic programming", _Example.breed),
    _Compilation(SERIES, "integrating equations", _Example.integrate),
)


def prepare_kernels(group: str, announce: Callable[[str], None]) -> float:
    """Compile what the cache lacks of this group and the earlier ones. Returns the seconds taken.

    `announce` gets a line for the user before each step.
    """
    groups = ("fit", SERIES) if group == SERIES else GROUPS[: GROUPS.index(group) + 1]
    folder = cache_folder()
    steps = [step for step in _STEPS if step.group in groups]
    if all(_is_done(step, folder) for step in steps):
        return 0.0
    from filelock import FileLock

    started, example = time.monotonic(), _Example()
    announce(COMPILING)
    steps = [step for step in steps if not _is_done(step, folder)]
    with _writing(folder):
        folder.mkdir(parents=True, exist_ok=True)
    for number, step in enumerate(steps, 1):
        announce(f"Compiling {number} of {len(steps)}: {step.about}")
        # Of the jobs that start together one compiles, and the others then load its work.
        with _writing(folder), FileLock(folder / "lock"), _without_collection():
            if not _is_done(step, folder):
                _compile(step, example, folder)
    return time.monotonic() - started


def _manifest(step: _Compilation, folder: Path) -> Path:
    """Written after the step, it lists the cache's files with their sizes."""
    return folder / f"{step.call.__name__}.json"


def _is_done(step: _Compilation, folder: Path) -> bool:
    try:
        sizes = json.loads(_manifest(step, folder).read_bytes())
        # An index grows when its kernel is compiled for other types.
        return all((folder / name).stat().st_size >= size for name, size in sizes.items())
    except (OSError, ValueError):
        return False


def _compile(step: _Compilation, example: _Example, folder: Path) -> None:
    for damaged in list(filter(_is_cut_short, folder.glob("*.nb[ic]"))):
        # A kernel's index and its code go together, so that neither can meet a stale other.
        for path in folder.glob(f"{damaged.name.partition('-')[0]}-*"):
            path.unlink()
    step.call(example)
    sizes = {path.name: path.stat().st_size for path in folder.glob("*.nb[ic]")}
    _manifest(step, folder).write_text(json.dumps(sizes))


def _is_cut_short(path: Path) -> bool:
    """Numba's index is two pickles and its code one. They are walked here, not loaded."""
    try:
        with path.open("rb") as file:
            for _ in range(2 if path.suffix == ".nbi" else 1):
                list(pickletools.genops(file))
    except ValueError:
        return True
    return False


@contextmanager
def _writing(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise UsageError(
            f"Cannot write the compiled kernels to {folder}: {error.strerror}. "
            "Set UDSR_CACHE_DIR to a folder that you can write to."
        ) from error


@contextmanager
def _without_collection() -> Iterator[None]:
    """The compiler makes millions of objects, which Python's collector would walk many times."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
