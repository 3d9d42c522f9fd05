"""The `decode` stage's search: bag after bag, until a formula fits."""

from collections.abc import Iterator, Mapping, Sequence
from typing import cast

import numpy as np

from udsr_cli.errors import UsageError
from udsr_cli.expression.interpreter import evaluate
from udsr_cli.inference.budget import Budget
from udsr_cli.inference.front import Front
from udsr_cli.inference.refine import refine
from udsr_cli.networks.sequence_model import SequenceModel
from udsr_cli.proposers.decoding.bags import Bag, choose_inputs
from udsr_cli.proposers.decoding.baselines import beam_search, sampling
from udsr_cli.proposers.decoding.fitter import Fit
from udsr_cli.proposers.decoding.mcts import mcts
from udsr_cli.proposers.decoding.sequences import Context, Prefix, Sequences, Strategy
from udsr_cli.proposers.decoding.settings import TpsrSettings

FOUND_BY = "tpsr"
_MOST_BAGS_AT_ONCE = 8
# A candidate this close may well be the law, so it does not wait for its bag to end.
_NEARLY_EXACT = 1e-5
_PROTOCOL = ("max_inputs", "max_length", "start", "advance", "formula")


def load_model(settings: TpsrSettings) -> SequenceModel:
    from udsr_cli.networks.settings import LsptSettings
    from udsr_cli.networks.weights import SHIPPED

    if settings._target_ is not None:
        model = settings.target()(settings.path)
        if missing := [name for name in _PROTOCOL if not hasattr(model, name)]:
            raise UsageError(f"The model of tpsr._target_ lacks {', '.join(missing)}.")
        return cast(SequenceModel, model)
    if settings.model == "controller":
        from udsr_cli.networks.controller_stepping import ControllerModel

        return ControllerModel(settings.path or LsptSettings().path)
    from udsr_cli.networks.transformer.stepping import TransformerModel

    return TransformerModel.load(settings.path or SHIPPED / "transformer.safetensors")


class Decode:
    """Offers each bag's best to `front`. An evaluation is a sequence that is new to its bag."""

    def __init__(self, front: Front, settings: TpsrSettings, rng: np.random.Generator) -> None:
        self.front, self.settings = front, settings
        self.finished = False
        self.notes: list[str] = []
        self.seed_number = int(rng.integers(2**62))
        self.bags_done = 0
        self.bags: list[Bag] = []
        self._fits_well = False
        self._model: SequenceModel | None = None
        self._columns: np.ndarray | None = None
        self._wave: _Wave | None = None

    def run(self, budget: Budget, company: Sequence["Decode"] = ()) -> None:
        """The searches in `company`, on other sub-problems, advance in the same model calls."""
        unsolved = [self, *(search for search in company if not search.front.exact)]
        while not (budget.exhausted or self.finished or any(s.front.exact for s in unsolved)):
            if self._wave is None:
                members = [s for s in unsolved if s._wave is None and not s.finished]
                models = (search._model for search in unsolved if search._model is not None)
                self._model = next(models, None) or load_model(self.settings)
                wave = _Wave(members, self._model)
                for member in members:
                    member._wave = wave
            assert self._wave is not None
            self._wave.step(budget)
        for search in unsolved:
            search._offer_leaders()

    def state(self) -> dict[str, np.ndarray]:
        """A restored search starts again on the bags that it was in."""
        return {"position": np.array([self.seed_number, self.bags_done, self.finished])}

    def restore(self, state: Mapping[str, np.ndarray]) -> None:
        self.seed_number, self.bags_done, finished = state["position"].tolist()
        self.finished = bool(finished)

    def open_bags(self, model: SequenceModel) -> Iterator[None]:
        """Most problems end with the first bag. The others go on with ever more bags at once."""
        front, settings, done = self.front, self.settings, self.bags_done
        if self._columns is None:
            self._columns = choose_inputs(
                front.problem.train, model.max_inputs, front.limits.required
            )
            if len(self._columns) < front.problem.n_inputs:
                self.notes.append(
                    f"TPSR's model takes up to {len(self._columns)} inputs, so of "
                    f"{front.problem.n_inputs} it saw those that the target depends on most."
                )
        for number in range(done, min(done + min(done or 1, _MOST_BAGS_AT_ONCE), settings.bags)):
            yield
            self.bags.append(Bag(front, model, self._columns, settings, number, self.seed_number))

    def close_bags(self) -> None:
        self._offer_leaders()
        self.bags_done += len(self.bags)
        self.bags, self._wave = [], None
        self.finished = self._fits_well or self.bags_done >= self.settings.bags

    def reward(self, bag: Bag, tokens: Prefix, budget: Budget) -> float:
        known = bag.fits.get(tokens)
        fit = known if known and self.settings.sequence_cache else bag.fit(tokens)
        if not known:
            budget.spend(1)
            if fit.error < max(_NEARLY_EXACT, self.front.problem.tolerance):
                self._offer(bag, fit)
        return fit.reward

    def _offer_leaders(self) -> None:
        for bag in self.bags:
            if bag.leader is not None and not self.front.exact:
                self._offer(bag, bag.leader)
            bag.leader = None

    def _offer(self, bag: Bag, fit: Fit) -> None:
        formula, problem = bag.formula(fit), self.front.problem
        refine(self.front, formula, FOUND_BY)
        error = problem.error(evaluate(formula, problem.train.columns), problem.train)
        self._fits_well |= error < (1 - self.settings.stop_r2) ** 0.5


class _Wave:
    """The next bags of several searches, decoded in step."""

    def __init__(self, members: list[Decode], model: SequenceModel) -> None:
        self._members, self._model = members, model
        self._steps = self._work()

    def step(self, budget: Budget) -> None:
        self._budget = budget
        next(self._steps, None)

    def _work(self) -> Iterator[None]:
        for member in self._members:
            yield from member.open_bags(self._model)
        owners = {bag.context: (member, bag) for member in self._members for bag in member.bags}
        strategy, reward = self._strategy(list(owners)), None
        while True:
            try:
                request = strategy.send(reward)  # type: ignore[arg-type]
            except StopIteration:
                break
            if request is not None:
                member, bag = owners[request[0]]
                reward = member.reward(bag, request[1], self._budget)
            yield
        for member in self._members:
            member.close_bags()

    def _strategy(self, contexts: list[Context]) -> Strategy:
        first = self._members[0]
        settings, sequences = first.settings, Sequences(self._model, first.settings)
        if settings.strategy == "beam":
            return beam_search(sequences, contexts, settings.candidates)
        if settings.strategy == "sampling":
            rng = np.random.default_rng([first.seed_number, first.bags_done, 1])
            return sampling(sequences, contexts, settings.candidates, rng)
        return mcts(sequences, contexts, settings)
