"""One searching stage: a search on each sub-problem, and whose turn it is."""

import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np

from udsr_cli.inference.budget import Budget
from udsr_cli.inference.front import Front
from udsr_cli.proposers.simplify.combine import combine
from udsr_cli.stages.folder import Arrays
from udsr_cli.stages.graph import COMBINE, SIMPLIFY, Search, Stage
from udsr_cli.stages.patience import Patience
from udsr_cli.stages.run import Run, Spending, generator

# The undivided problem has at least this share of the turns, since any split may be wrong.
ROOT_SHARE = 0.25
# Each turn in a row that gains nothing cuts a sub-problem's claim by this factor, down to a floor.
STALE_FACTOR = 0.75
STALE_FLOOR = 0.2
# A turn gains something if it cuts the answer's error to this share.
GAIN = 0.9
# A small budget is still cut into this many turns.
FEWEST_TURNS = 16
# The combining after a turn, as a share of that turn. The best formulas go up however short it is.
COMBINE_TURN = 0.2


@dataclass
class Standing:
    """A sub-problem's place in the queue (stride scheduling): the lowest `wait` goes next."""

    wait: float = 0.0
    turns: int = 0
    stale: int = 0
    finished: bool = False
    needs_seeds: bool = True

    def record(self, share: float, gained: bool) -> None:
        self.turns += 1
        self.stale = 0 if gained else self.stale + 1
        self.wait += 1 / (share * max(STALE_FACTOR**self.stale, STALE_FLOOR))


def next_node(
    standings: Sequence[Standing], shares: Sequence[float], inputs: Sequence[int]
) -> int | None:
    """The node whose turn it is, or None if none is open. Of equals, the smallest goes first."""
    nodes = [i for i, share in enumerate(shares) if share > 0 and not standings[i].finished]
    if 0 in nodes and standings[0].turns + 1 <= ROOT_SHARE * sum(s.turns for s in standings):
        return 0
    return min(nodes, key=lambda i: (standings[i].wait, inputs[i], -i), default=None)


@dataclass
class Portfolio:
    stage: Stage
    run: Run
    used: Spending = field(default_factory=Spending)  # with the combining that its turns caused
    standings: list[Standing] = field(default_factory=list)
    searches: dict[int, tuple[Search, np.random.Generator]] = field(default_factory=dict)
    patience: Patience = field(default_factory=Patience)

    def search(self, allowance: Budget) -> bool:
        """Take turns until the allowance is spent. Returns whether anything is left to search."""
        while (node := self.next_node()) is not None and not allowance.exhausted:
            self.turn(node, self.run.tree.shares(self.run.fronts)[node], allowance)
            self.run.checkpoint_if_due()
        return node is not None

    def next_node(self) -> int | None:
        if self.patience.is_spent(self.run.root):
            return None
        tree = self.run.tree
        inputs = [node.problem.n_inputs for node in tree.nodes]
        return next_node(self._standings(), tree.shares(self.run.fronts), inputs)

    def turn(self, node: int, share: float, allowance: Budget) -> None:
        run, standing = self.run, self._standings()[node]
        front = run.fronts[node]
        members, error = list(front.members), _error(front)
        before = [list(part.members) for part in run.fronts[1:]]
        with self.used.counting(allowance):
            with run.working(self.stage, allowance):
                search = self._search_on(node)
                if standing.needs_seeds and hasattr(search, "seed"):
                    # A guess may have the right shape and still be too far off to join the front.
                    guesses = run.guesses if node == 0 and not standing.turns else []
                    search.seed([*guesses, *(member.formula for member in members)])
                company = [self._company_of(node)] if self.stage.batched else []
                search.run(self._turn_of(allowance), *company)
            for note in getattr(search, "notes", ()):
                run.warn(note)
            standing.needs_seeds = False
            standing.finished = getattr(search, "finished", False)
            standing.record(share, gained=_error(front) < GAIN * error)
            gainers = [f for f, old in zip(run.fronts[1:], before, strict=True) if f.members != old]
            if gainers:
                length = 1 if any(part.exact for part in gainers) else COMBINE_TURN
                for changed in pass_up(run, self._turn_of(allowance, length)):
                    self.standings[changed].needs_seeds = True
        self.patience.note_turn(run.root)
        run.unsaved[self.stage.artifact] = self

    def to_state(self) -> tuple[dict[str, Any], Arrays]:
        header = {
            "used": asdict(self.used),
            "standings": [asdict(standing) for standing in self.standings],
            "generators": {i: rng.bit_generator.state for i, (_, rng) in self.searches.items()},
        }
        arrays = {
            f"{node}.{name}": array
            for node, (search, _) in self.searches.items()
            for name, array in search.state().items()
        }
        return header, arrays

    def restore(self) -> None:
        """Go on from the stage's artifact, if the run has one."""
        folder = self.run.folder
        if folder is None or not folder.has(self.stage.artifact):
            return
        header, arrays = folder.read_arrays(self.stage.artifact)
        with folder.reading(self.stage.artifact):
            self.used = Spending(**header["used"])
            stored = [Standing(**standing) for standing in header["standings"]]
            self.standings = stored[: len(self.run.fronts)]
            generators = {int(node): state for node, state in header["generators"].items()}
        for node in sorted(generators.keys() & range(len(self.standings))):
            prefix = f"{node}."
            state = {k.removeprefix(prefix): v for k, v in arrays.items() if k.startswith(prefix)}
            try:
                self._search_on(node).restore(state)
                self.searches[node][1].bit_generator.state = generators[node]
            except (KeyError, ValueError, RuntimeError):
                # A search's innards may change between releases. What it found is on its front.
                self.run.say(f"{self.stage.name} cannot use its checkpoint, and starts afresh.")
                self.searches.pop(node, None)
            self.standings[node].needs_seeds = True

    def _standings(self) -> list[Standing]:
        # The tree may have grown since the first turn.
        self.standings += [Standing() for _ in self.run.fronts[len(self.standings) :]]
        return self.standings

    def _company_of(self, node: int) -> list[Search]:
        shares = self.run.tree.shares(self.run.fronts)
        return [self._search_on(i) for i, share in enumerate(shares) if share > 0 and i != node]

    def _search_on(self, node: int) -> Search:
        if node not in self.searches:
            assert self.stage.search is not None
            settings = self.run.settings
            rng = generator(settings.seed, self.stage.name, node)
            self.searches[node] = self.stage.search(self.run.fronts[node], settings, rng), rng
        return self.searches[node][0]

    def _turn_of(self, allowance: Budget, length: float = 1) -> Budget:
        stage, total = self.stage, self.run.settings.budget
        seconds = evaluations = None
        if total.seconds is not None:
            seconds = length * min(stage.turn_seconds, total.seconds / FEWEST_TURNS)
        if total.seconds is None or total.evaluations is not None:
            count = min(stage.turn_evaluations, (total.evaluations or math.inf) / FEWEST_TURNS)
            evaluations = math.ceil(length * count)
        return allowance.part(seconds, evaluations)


def pass_up(run: Run, budget: Budget) -> list[int]:
    """Substitute the sub-problems' new formulas back. Returns the nodes whose fronts changed."""
    if not run.tree.splits:
        return []
    before = [list(front.members) for front in run.fronts]
    with run.working(COMBINE, budget):
        combine(run.tree, run.fronts, budget)
    run.unsaved[SIMPLIFY.artifact] = run.tree  # which remembers what it has tried
    return [i for i, front in enumerate(run.fronts) if front.members != before[i]]


def _error(front: Front) -> float:
    return math.inf if front.best is None else front.best.error
