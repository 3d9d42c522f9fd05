"""The `decode` stage's search on one problem: bag after bag, until a formula fits."""

from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import cast

import numpy as np

from udsr_cli.errors import UsageError
from udsr_cli.expression.interpreter import evaluate
from udsr_cli.fitting.budget import Budget
from udsr_cli.fitting.front import Front
from udsr_cli.fitting.refine import refine
from udsr_cli.models.sequence_model import SequenceModel
from udsr_cli.search.decoding.bags import Bag, choose_inputs
from udsr_cli.search.decoding.baselines import beam_search, sampling
from udsr_cli.search.decoding.fitter import Fit
from udsr_cli.search.decoding.mcts import mcts
from udsr_cli.search.decoding.sequences import Context, Sequences, Strategy
from udsr_cli.search.decoding.settings import TpsrSettings

FOUND_BY = "tpsr"
_MOST_BAGS_AT_ONCE = 8
# A candidate this close may well be the law, so it does not wait for its bag to end.
_NEARLY_EXACT = 1e-5
_PROTOCOL = ("max_inputs", "max_length", "start", "advance", "formula")


def load_model(settings: TpsrSettings) -> SequenceModel:
    from udsr_cli.models.settings import LsptSettings
    from udsr_cli.models.weights import SHIPPED

    if settings._target_ is not None:
        model = settings.target()(settings.path)
        if missing := [name for name in _PROTOCOL if not hasattr(model, name)]:
            raise UsageError(f"The model of tpsr._target_ lacks {', '.join(missing)}.")
        return cast(SequenceModel, model)
    if settings.model == "controller":
        from udsr_cli.models.controller_stepping import ControllerModel

        return ControllerModel(settings.path or LsptSettings().path)
    from udsr_cli.models.transformer.stepping import TransformerModel

    return TransformerModel.load(settings.path or SHIPPED / "transformer.safetensors")


class Decode:
    """Offers each bag's best to `front`. An evaluation is a sequence that is new to its bag."""

    def __init__(self, front: Front, settings: TpsrSettings, rng: np.random.Generator) -> None:
        self.front, self._settings = front, settings
        self.finished = False
        self.notes: list[str] = []
        self._seed = int(rng.integers(2**62))
        self._done = 0  # bags
        self._fits_well = False
        self._bags: list[Bag] = []
        self._steps = self._waves()

    def run(self, budget: Budget) -> None:
        self._budget = budget
        while not (budget.exhausted or self.front.exact or self.finished):
            next(self._steps)
        self._offer_leaders()

    def state(self) -> dict[str, np.ndarray]:
        """A restored search starts again on the bags that it was in."""
        return {"position": np.array([self._seed, self._done, self.finished])}

    def restore(self, state: Mapping[str, np.ndarray]) -> None:
        self._seed, self._done, finished = state["position"].tolist()
        self.finished = bool(finished)

    @cached_property
    def _model(self) -> SequenceModel:
        return load_model(self._settings)

    def _waves(self) -> Iterator[None]:
        """Most problems end with the first bag. The others go on with ever more bags at once."""
        front, settings, model = self.front, self._settings, self._model
        columns = choose_inputs(front.problem.train, model.max_inputs, front.limits.required)
        if len(columns) < front.problem.n_inputs:
            self.notes.append(
                f"TPSR's model takes up to {len(columns)} inputs, so of {front.problem.n_inputs} "
                "it saw those that the target depends on most."
            )
        while self._done < settings.bags and not self._fits_well:
            end = min(self._done + min(self._done or 1, _MOST_BAGS_AT_ONCE), settings.bags)
            self._bags = []
            for number in range(self._done, end):
                yield
                self._bags.append(Bag(front, model, columns, settings, number, self._seed))
            yield from self._decode({bag.context: bag for bag in self._bags})
            self._offer_leaders()
            self._done = end
        self._bags, self.finished = [], True
        yield

    def _strategy(self, contexts: list[Context]) -> Strategy:
        settings, sequences = self._settings, Sequences(self._model, self._settings)
        if settings.strategy == "beam":
            return beam_search(sequences, contexts, settings.candidates)
        if settings.strategy == "sampling":
            rng = np.random.default_rng([self._seed, self._done, 1])
            return sampling(sequences, contexts, settings.candidates, rng)
        return mcts(sequences, contexts, settings)

    def _decode(self, bags: dict[Context, Bag]) -> Iterator[None]:
        strategy, reward = self._strategy(list(bags)), None
        while True:
            try:
                request = strategy.send(reward)  # type: ignore[arg-type]
            except StopIteration:
                return
            if request is not None:
                bag, tokens = bags[request[0]], request[1]
                known = bag.fits.get(tokens)
                fit = known if known and self._settings.sequence_cache else bag.fit(tokens)
                reward = fit.reward
                if not known:
                    self._budget.spend(1)
                    if fit.error < max(_NEARLY_EXACT, self.front.problem.tolerance):
                        self._offer(bag, fit)
            yield

    def _offer_leaders(self) -> None:
        for bag in self._bags:
            if bag.leader is not None and not self.front.exact:
                self._offer(bag, bag.leader)
            bag.leader = None

    def _offer(self, bag: Bag, fit: Fit) -> None:
        formula, problem = bag.formula(fit), self.front.problem
        refine(self.front, formula, FOUND_BY)
        error = problem.error(evaluate(formula, problem.train.columns), problem.train)
        self._fits_well |= error < (1 - self._settings.stop_r2) ** 0.5
