"""The loop that orders steps from the workers, and merges what they find.

Under a time budget each idle worker gets the first entry that it can serve. Under an evaluation
budget the steps are ordered and merged in one sequence, a fixed number at a time, so the answer
does not depend on how many workers there are, nor on which is faster.
"""

import math
import time
from collections import Counter, defaultdict
from collections.abc import Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass, field
from itertools import count
from threading import Event
from typing import Any, NamedTuple, Protocol

from udsr_cli.engine.board import Board
from udsr_cli.engine.clock import Allowance, Clock
from udsr_cli.engine.host import Key, Order, ProposerError, Saved, Start, StepReport
from udsr_cli.engine.queue import Queue, QueueEntry
from udsr_cli.engine.workers import Worker, WorkerLost, WorkerPool
from udsr_cli.expression.formula import Formula
from udsr_cli.fitting.fit import Fit
from udsr_cli.proposers.protocol import Method, News
from udsr_cli.proposers.warm_up import prepare_kernels

# A small budget is still cut into this many turns.
_FEWEST_TURNS = 16
# Each step has a fixed cost, so steps grow by a turn in each such time, up to the most.
_STRETCH_SECONDS = 8.0
_MOST_TURNS = 4.0
# From then on, a method that has had no turn goes first. So all have had one a second later.
_FIRST_TURN_SECONDS = 2.0
# A process takes a second or two to start. An easy law is over before it is asked for.
_GROW_AFTER_SECONDS = 0.3
_WORTH_A_PROCESS = Allowance(2.5, 50_000)
# How often the loop looks for a stop signal and for new workers, and how late a step may be.
_TICK_SECONDS = 0.1
# What a step by itself may take, even with no time left.
_LEAST_SECONDS = 0.25


class Listener(Protocol):
    """What the scheduler tells of its work: to the user, to the log, and to the run."""

    saved: dict[Key, Saved]  # each proposer's last state, which the scheduler keeps up to date

    def say(self, message: str) -> None: ...
    def warn(self, message: str) -> None: ...
    def log(self, message: str) -> None: ...
    def began(self, method: Method) -> None: ...
    def merged(self, method: Method, report: StepReport) -> None: ...


class SchedulerSettings(NamedTuple):
    budget: Allowance  # the whole run's
    seed: int
    window: int  # the steps under way at once, where they are counted
    strict: bool = False  # whether a proposer's error ends the run

    @property
    def is_counted(self) -> bool:
        """Whether steps are measured in evaluations, and not by the clock."""
        return math.isfinite(self.budget.evaluations) or math.isinf(self.budget.seconds)


@dataclass
class Load:
    """Where the time went, in seconds."""

    steps: Counter[str] = field(default_factory=Counter)  # by worker
    offered: float = 0.0  # by the workers that were ready
    worked: float = 0.0
    scheduling: float = 0.0  # this process's CPU time outside its own worker

    def summary(self) -> str:
        steps = ", ".join(f"{count} by {name}" for name, count in self.steps.items())
        busy, own = (part / (self.offered or math.inf) for part in (self.worked, self.scheduling))
        return (
            f"Steps: {steps or 'none'}. The workers were {busy:.1%} busy, "
            f"and the scheduler took {own:.2%} of a core for each."
        )


class _Pending(NamedTuple):
    entry: QueueEntry
    key: Key
    worker: Worker
    future: Future[StepReport]
    turns: float  # which the entry was charged beforehand
    evaluations: int


class _Home(NamedTuple):
    """Where a proposer is, and what it has been told."""

    worker: Worker
    fits: set[Fit[Any]]
    seeds: int  # how many of its node's


class _Stopped(Exception):
    pass


class Scheduler:
    def __init__(
        self,
        board: Board,
        pool: WorkerPool,
        settings: SchedulerSettings,
        clock: Clock,
        stop: Event,
        listener: Listener,
    ) -> None:
        self.board, self.pool, self.settings = board, pool, settings
        self.clock, self.stop, self.listener = clock, stop, listener
        self.load = Load()
        self._began = clock.seconds
        self._phase = 0
        self._compiled: set[str] = set()
        self._homes: dict[Key, _Home] = {}
        self._seeds: dict[int, list[Formula]] = defaultdict(list)  # of each node
        self._steps: list[_Pending] = []
        self._deadline = self._evaluations_left = 0.0

    def run(self, methods: Sequence[Method], allowance: Allowance) -> bool:
        """Share the allowance among the methods. Returns whether any had more to try."""
        queue, cpu = Queue(self.board, methods), time.process_time()
        self._begin(allowance)
        try:
            while not self.board.root.exact and not self.stop.is_set():
                self._tend_pool()
                self._order_steps(queue)
                if not self._steps or self._is_overdue():
                    break
                self._await_steps(queue)
        finally:
            self._end(queue)
            self.load.scheduling += time.process_time() - cpu
        return bool(queue.waiting())

    def once(self, method: Method, node: int, allowance: Allowance) -> None:
        """One step in this process, even if the run is over: the allowance alone limits it."""
        queue = Queue(self.board, [method])
        self._begin(allowance)
        for entry in queue.entries:
            if entry.node == node and self._compile(method):
                began = self.clock.seconds
                if method.poses and (self.stop.is_set() or allowance.seconds <= 0):
                    self.pool.own.host.interrupt.set()  # one fit to many groups may take seconds
                try:
                    self._order(queue, entry, Key(method.name, node), self.pool.own, allowance, 0)
                    while not wait([self._steps[0].future], _TICK_SECONDS).done:
                        is_late = self.clock.seconds > max(self._deadline, began + _LEAST_SECONDS)
                        # One that cannot pause heeds its quota, and would lose its work.
                        if self.stop.is_set() or (is_late and not method.one_step):
                            self.pool.own.host.interrupt.set()
                    self._merge(queue, self._steps.pop())
                finally:
                    self._end(queue)
                return

    def turn(self, method: Method) -> Allowance:
        """What one turn of the method may spend."""
        seconds, evaluations = self.settings.budget
        if method.one_step:
            seconds = max(seconds - self.clock.seconds, _TICK_SECONDS)
            return Allowance(method.one_step * seconds, max(method.one_step * evaluations, 1))
        if self.settings.is_counted:
            return Allowance(evaluations=min(method.evaluations, evaluations / _FEWEST_TURNS))
        return Allowance(seconds=min(method.seconds, seconds / _FEWEST_TURNS))

    def _begin(self, allowance: Allowance) -> None:
        # Every phase starts its proposers from their saved states, as a new process would.
        self._phase += 1
        self._homes.clear()
        self._seeds.clear()
        self._deadline = self.clock.seconds + allowance.seconds
        self._evaluations_left = allowance.evaluations

    def _end(self, queue: Queue) -> None:
        """Cut this process's step short, and leave the others'. A stop keeps what is at hand."""
        interrupt = self.pool.own.host.interrupt
        steps = [step for step in self._steps if not step.future.cancel()]
        self._steps = []
        interrupt.set()
        wait([step.future for step in steps if step.worker is self.pool.own])
        interrupt.clear()
        for step in steps:
            is_wanted = not (self.settings.is_counted and self.board.root.exact)
            if is_wanted and step.future.done() and not step.future.exception():
                self._merge(queue, step)

    def _is_overdue(self) -> bool:
        """Past the deadline, only a method that has just one step is worth waiting for."""
        is_precious = any(step.entry.method.one_step for step in self._steps)
        return self.clock.seconds > self._deadline + _TICK_SECONDS * (10 if is_precious else 1)

    def _tend_pool(self) -> None:
        for worker in list(self.pool.workers):
            if worker.started.done() and (error := worker.started.exception()):
                self._lose(worker, error)
        now, budget = self.clock.seconds, self.settings.budget
        is_worth = budget.seconds - now > _WORTH_A_PROCESS.seconds
        is_worth &= self._evaluations_left > _WORTH_A_PROCESS.evaluations
        if is_worth and now > self._began + _GROW_AFTER_SECONDS:
            self.pool.grow()

    def _order_steps(self, queue: Queue) -> None:
        while self._evaluations_left > 0 and self.clock.seconds < self._deadline:
            choose = self._in_sequence if self.settings.is_counted else self._for_idle_worker
            if (choice := choose(queue)) is None or not self._compile(choice[0].method):
                return
            method = choice[0].method
            turn, turns = self.turn(method), 1.0
            if not self.settings.is_counted and not method.one_step:
                turns = min(max(self.clock.seconds / _STRETCH_SECONDS, 1), _MOST_TURNS)
            seconds = min(turns * turn.seconds, self._deadline - self.clock.seconds)
            quota = Allowance(seconds, min(turn.evaluations, self._evaluations_left))
            self._order(queue, *choice, quota, turns)

    def _for_idle_worker(self, queue: Queue) -> tuple[QueueEntry, Key, Worker] | None:
        busy = {step.worker for step in self._steps}
        idle = [worker for worker in self.pool.workers if worker not in busy and worker.is_ready]
        is_late = self.clock.seconds > self._began + _FIRST_TURN_SECONDS
        for entry in queue.waiting(untried_first=is_late) if idle else ():
            # An island for each worker, or the one proposer.
            is_spread = entry.method.endless and self.settings.window > 1
            islands = range(len(self.pool.workers) if is_spread else 1)
            keys = [Key(entry.method.name, entry.node, i) for i in islands if i not in entry.busy]
            for key in keys:
                if key in self._homes and self._homes[key].worker in idle:
                    return entry, key, self._homes[key].worker
            for key in keys:
                if key not in self._homes and (able := self._able(entry, idle)):
                    return entry, key, able[-1]
        return None

    def _in_sequence(self, queue: Queue) -> tuple[QueueEntry, Key, Worker] | None:
        """Only the worker depends on the pool."""
        waiting = queue.waiting() if len(self._steps) < self.settings.window else []
        if not waiting or ((entry := waiting[0]).busy and not entry.method.endless):
            return None
        key = Key(entry.method.name, entry.node, next(i for i in count() if i not in entry.busy))
        if key in self._homes:
            return entry, key, self._homes[key].worker
        # A proposer stays where it starts, so an endless one is worth waiting for a worker.
        workers = [w for w in self.pool.workers if w.is_ready or entry.method.endless]
        homes = [home.worker for other, home in self._homes.items() if other[:2] == key[:2]]
        busy = [step.worker for step in self._steps]
        worker = min(self._able(entry, workers), key=lambda w: (homes.count(w), busy.count(w)))
        return entry, key, worker

    def _able(self, entry: QueueEntry, workers: list[Worker]) -> list[Worker]:
        stays = entry.method.stays(self.board.whole)
        return [worker for worker in workers if worker is self.pool.own or not stays]

    def _compile(self, method: Method) -> bool:
        """Whether the method's kernels are there. A stop signal ends the wait for them."""

        def announce(message: str) -> None:
            # Compiling would take the time of a step that has no second chance.
            precious = [step.future for step in self._steps if step.entry.method.one_step]
            while not all(future.done() for future in precious) and not self.stop.is_set():
                wait(precious, _TICK_SECONDS)
            if self.stop.is_set():
                raise _Stopped
            self.listener.say(message)

        if method.kernels not in self._compiled:
            started, cpu = time.monotonic(), time.process_time()
            try:
                has_waited = bool(prepare_kernels(method.kernels, announce))
                self._compiled.add(method.kernels)
            except _Stopped:
                has_waited = True
            if has_waited:
                self.clock.excuse(time.monotonic() - started)
                self.load.scheduling -= time.process_time() - cpu
        return method.kernels in self._compiled

    def _order(
        self,
        queue: Queue,
        entry: QueueEntry,
        key: Key,
        worker: Worker,
        quota: Allowance,
        turns: float,
    ) -> None:
        board, start = self.board, None
        if key not in self._homes:
            start = Start(board.task(key.node), self.settings.seed, self.listener.saved.get(key))
        home = self._homes.get(key, _Home(worker, set(), 0))
        fits = board.fronts[key.node].fits
        divisions = board.divisions(key.node) if entry.method.joins else ()
        seeds = self._seeds[key.node] if entry.method.breeds else []
        news = News([fit for fit in fits if fit not in home.fits], divisions, seeds[home.seeds :])
        self._homes[key] = _Home(worker, set(fits), len(seeds))
        evaluations = math.ceil(quota.evaluations) if math.isfinite(quota.evaluations) else None
        order = Order(key, self._phase, start, news, quota.seconds, evaluations)
        self._evaluations_left -= evaluations or 0
        queue.take(entry, key.island, turns)
        self.listener.began(entry.method)
        future = worker.submit(order)
        self._steps.append(_Pending(entry, key, worker, future, turns, evaluations or 0))

    def _await_steps(self, queue: Queue) -> None:
        awaited = self._steps[:1] if self.settings.is_counted else self._steps
        started = time.monotonic()
        ready = sum(worker.is_ready for worker in self.pool.workers)
        wait([step.future for step in awaited], _TICK_SECONDS, FIRST_COMPLETED)
        # `wait` does not count the steps that were cancelled with a lost worker.
        for step in [step for step in awaited if step.future.done()]:
            self._steps.remove(step)
            self._merge(queue, step)
        self.load.offered += ready * (time.monotonic() - started)

    def _merge(self, queue: Queue, step: _Pending) -> None:
        entry, method = step.entry, step.entry.method
        entry.busy.discard(step.key.island)
        self._evaluations_left += step.evaluations
        try:
            if step.future.cancelled():
                raise WorkerLost
            report = step.future.result()
        except WorkerLost as error:
            entry.urgent = True
            self._lose(step.worker, error)
            return
        except ProposerError as error:
            if self.settings.strict or method.is_vital(self.board.task(entry.node)):
                raise
            entry.failed = True
            self.listener.log(str(error))
            self.listener.warn(f"{method.name} failed and was dropped ({error.args[0]}).")
            return
        self._evaluations_left -= report.evaluations
        self.listener.saved[step.key] = report.saved
        if step.key in self._homes:
            self._homes[step.key].fits.update(report.output.fits)
        self._seeds[entry.node] += report.output.seeds
        turn = self.turn(method)
        turns = report.evaluations / turn.evaluations
        if not self.settings.is_counted:
            turns += report.seconds / turn.seconds
        queue.settle(entry, report.output, step.turns, turns)
        self.load.steps[step.worker.name] += 1
        if step.turns:
            self.load.worked += report.seconds
            if step.worker is self.pool.own:
                self.load.scheduling -= report.cpu_seconds
        self.listener.merged(method, report)

    def _lose(self, worker: Worker, error: BaseException) -> None:
        """Its proposers go on elsewhere, from the states that their last steps reported."""
        if worker in self.pool.workers:
            self.listener.warn(f"The worker {worker.name} was lost ({error}). The run went on.")
            self.pool.drop(worker)
            self._homes = {k: home for k, home in self._homes.items() if home.worker is not worker}
