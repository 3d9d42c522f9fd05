"""How a run with `time` spends its budget: sums on the weak form, and every proposer, in turn."""

from collections import defaultdict

from udsr_cli.dynamics.outline import Site
from udsr_cli.engine.board import Board
from udsr_cli.engine.clock import Allowance
from udsr_cli.engine.host import generator
from udsr_cli.engine.scheduler import Scheduler
from udsr_cli.expression.formula import Formula, variable
from udsr_cli.fitting.budget import Budget
from udsr_cli.proposers.methods import METHODS
from udsr_cli.proposers.protocol import Task
from udsr_cli.proposers.weak_form import slopes
from udsr_cli.proposers.weak_form.search import Steps, SystemSearch
from udsr_cli.runs.graph import COMBINE, with_catalogue
from udsr_cli.runs.series.run import STAGE, SeriesRun
from udsr_cli.runs.settings import Settings

# The proposers' first turn at a site. Each round's is longer by as much.
_TURN = Allowance(0.8, 30_000)
_RIVALS = 8  # of a site's front, that are integrated beside its best of each size
_IDLE_ROUNDS = 2  # once only noise is left
_PROGRESS_NATS = 2.0


def drive(steps: Steps, run: SeriesRun, budget: Budget) -> None:
    """Take the steps until the budget is spent."""
    started = run.clock.seconds
    while not budget.exhausted and (spent := next(steps, None)) is not None:
        spent = int(min(spent, budget.evaluations_left))
        budget.spend(spent)
        run.charge(STAGE, run.clock.seconds - started, spent)
        started = run.clock.seconds


class Rounds:
    def __init__(
        self, run: SeriesRun, search: SystemSearch, settings: Settings, scheduler: Scheduler
    ) -> None:
        self._run, self._search, self._settings, self._scheduler = run, search, settings, scheduler
        self._starved = False  # whether the budget cut the last turn short
        stages = {stage.name for stage in with_catalogue(settings)}
        self._methods = [
            m for m in METHODS.values() if m.stage in stages - {COMBINE.name} or m.joins
        ]

    def run(self, seconds: float) -> bool:
        """Until the run's clock shows `seconds`. Returns whether there was more to try."""
        run, search, patience = self._run, self._search, self._settings.answer.patience
        sites, idle = search.outline.sites, 0
        drive(search.open(), run, self._left(seconds))
        while sites and not self._left(seconds).exhausted:
            before, evaluations, search.idle = search.best, run.evaluations, 0
            for _ in range(4 * len(sites)):
                if search.idle < len(sites) * (1 if search.best.exact else 2):
                    drive(search.expand(1 + run.rounds % 2), run, self._left(seconds))
            drive(search.complete_guesses(), run, self._left(seconds))
            if search.best.exact and search.idle >= len(sites):
                return False
            for site in sorted(sites, key=lambda s: -search.best.errors[s.places[0][0]]):
                if not search.best.exact and not self._left(seconds).exhausted:
                    self._propose(site, seconds)
            run.rounds += 1
            idle = (idle + 1) * (search.lead(before) < _PROGRESS_NATS)
            is_over = patience is not None and idle >= _IDLE_ROUNDS * patience
            if (is_over and search.best.leaves_noise) or run.evaluations == evaluations:
                return self._starved or self._left(seconds).exhausted
        return bool(sites)

    def _left(self, seconds: float) -> Budget:
        """Made afresh, since the run's clock stands while kernels compile."""
        run, scheduler = self._run, self._scheduler
        budget = Budget(seconds - run.clock.seconds, stop=scheduler.stop)
        budget.evaluations = scheduler.terms.budget.evaluations - run.evaluations
        return budget

    def _propose(self, site: Site, seconds: float) -> None:
        """The scheduler's turn at the site's table. All that it finds is then integrated."""
        run, search, scheduler = self._run, self._search, self._scheduler
        parent = next(iter(search.parents(site)), None)
        if parent is None or parent.is_done(site.states):
            return
        rng = generator(self._settings.seed, STAGE, run.rounds, search.outline.sites.index(site))
        own, weak = search.outline.formula(parent.system, site), search.weak_form(parent)
        # On one trajectory anything is a function of time, so it is an input only now and then.
        has_time = not site.is_whole or site.time in own.variables or run.rounds % 4 == 2
        inputs = [i for i in range(site.arity) if has_time or i != site.time]
        if weak is None or (problem := slopes.pose(weak, site, rng, inputs)) is None:
            return
        scheduler.board = Board(Task(problem, search.limits, self._settings))
        if run.rounds % 2:  # it is a start to improve on, but also a rut
            scheduler.board.root.offer(own, parent.found_by)
        scheduler.terms = scheduler.terms._replace(seed=int(rng.integers(2**31)))
        run.saved.clear()
        left, turns = self._left(seconds), 1 + run.rounds
        turn = Allowance(*(turns * each for each in _TURN))
        if scheduler.terms.is_counted:
            turn = turn._replace(seconds=left.seconds_left)
        else:
            turn = turn._replace(evaluations=left.evaluations_left)
        # Integrating the finds takes time too.
        most = Allowance(0.8 * left.seconds_left, 0.8 * left.evaluations_left)
        is_short = (
            most.evaluations < turn.evaluations
            if scheduler.terms.is_counted
            else most.seconds < turn.seconds
        )
        self._starved = scheduler.run(self._methods, Allowance(*map(min, turn, most))) and is_short
        front, found = scheduler.board.root, defaultdict[str, list[Formula]](list)
        for fit in dict.fromkeys([*front.rivals[:_RIVALS], *front.members]):
            found[fit.found_by].append(fit.formula.substitute(list(map(variable, inputs))))
        for found_by, formulas in found.items():
            drive(search.substitute(parent, site, formulas, found_by), run, self._left(seconds))
