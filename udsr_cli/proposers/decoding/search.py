"""TPSR's proposer: it decodes one bag of rows after another, until a formula fits."""

from collections.abc import Iterator
from typing import cast

import numpy as np

from udsr_cli.errors import UsageError
from udsr_cli.expression.interpreter import evaluate
from udsr_cli.fitting.budget import Budget
from udsr_cli.networks.controller_stepping import ControllerModel
from udsr_cli.networks.sequence_model import SequenceModel
from udsr_cli.networks.settings import LsptSettings
from udsr_cli.networks.transformer.stepping import TransformerModel
from udsr_cli.networks.weights import SHIPPED, shared
from udsr_cli.proposers.decoding.bags import Bag, choose_inputs
from udsr_cli.proposers.decoding.fitter import BagFit
from udsr_cli.proposers.decoding.mcts import beam_search, mcts, sampling
from udsr_cli.proposers.decoding.sequences import DecodingContext, Sequences, Strategy
from udsr_cli.proposers.decoding.settings import TpsrSettings
from udsr_cli.proposers.protocol import State, Stepper
from udsr_cli.selection.curve_front import CurveFront
from udsr_cli.selection.refine import refine

_MOST_BAGS_AT_ONCE = 4
# A candidate this close may well be the law, so it does not wait for its bag to end.
_NEARLY_EXACT = 1e-5
_PROTOCOL = ("max_inputs", "max_length", "start", "advance", "formula")


def load_model(settings: TpsrSettings) -> SequenceModel:
    if settings._target_ is not None:
        model = settings.target()(settings.path)
        if missing := [name for name in _PROTOCOL if not hasattr(model, name)]:
            raise UsageError(f"The model of tpsr._target_ lacks {', '.join(missing)}.")
        return cast(SequenceModel, model)
    if settings.model == "controller":
        return ControllerModel(settings.path or LsptSettings().path)
    path = settings.path or SHIPPED / "transformer.safetensors"
    return shared(TransformerModel, path, settings.device)


class Decode(Stepper):
    """Offers each bag's best to its front. An evaluation is a sequence that is new to its bag."""

    def __init__(
        self,
        front: CurveFront,
        settings: TpsrSettings,
        rng: np.random.Generator,
        seeds_gp: bool = False,
    ) -> None:
        """With `seeds_gp`, every candidate that beats the mean is handed on to be bred."""
        super().__init__(front)
        self._seeds_gp = seeds_gp
        self._settings, self._seed = settings, int(rng.integers(2**62))
        self._bags: list[Bag] = []
        self._bags_done = 0
        self._fits_well = False

    def run(self, budget: Budget) -> None:
        super().run(budget)
        self._offer_leaders()

    def state(self) -> dict[str, np.ndarray]:
        """A restored search starts again on the bags that it was in."""
        return {"position": np.array([self._seed, self._bags_done, self.is_over])}

    def restore(self, state: State) -> None:
        self._seed, self._bags_done, is_over = state["position"].tolist()
        self.is_over = bool(is_over)

    def _work(self) -> Iterator[int]:
        front, settings, model = self.front, self._settings, load_model(self._settings)
        columns = choose_inputs(front.problem.train, model.max_inputs, front.limits.required)
        if len(columns) < front.problem.n_inputs:
            self.notes = [
                f"TPSR's model takes up to {len(columns)} inputs, so of "
                f"{front.problem.n_inputs} it saw those that the target depends on most."
            ]
        while not self.is_over:
            # Most problems end with the first bag. The others go on with ever more bags at once.
            done = self._bags_done
            count = min(done or 1, _MOST_BAGS_AT_ONCE, settings.bags - done)
            for number in range(done, done + count):
                yield 0
                self._bags.append(Bag(front, model, columns, settings, number, self._seed))
            yield from self._decode(model)
            self._offer_leaders()
            self._bags_done, self._bags = done + len(self._bags), []
            self.is_over = self._fits_well or self._bags_done >= settings.bags

    def _decode(self, model: SequenceModel) -> Iterator[int]:
        """The open bags advance in the same calls of the model."""
        bags = {bag.context: bag for bag in self._bags}
        strategy, reward = self._strategy(model, list(bags)), None
        while True:
            try:
                request = strategy.send(reward)  # type: ignore[arg-type]
            except StopIteration:
                return
            if request is None:
                yield 0
                continue
            bag, tokens = bags[request[0]], request[1]
            known = bag.fits.get(tokens)
            fit = known if known and self._settings.sequence_cache else bag.fit(tokens)
            if not known and fit.error < max(_NEARLY_EXACT, self.front.problem.tolerance):
                self._offer(bag, fit)
            if self._seeds_gp and not known and fit.error < 1:
                self.seeds.append(bag.formula(fit))
            reward = fit.reward
            yield int(not known)

    def _strategy(self, model: SequenceModel, contexts: list[DecodingContext]) -> Strategy:
        settings, sequences = self._settings, Sequences(model, self._settings)
        if settings.strategy == "beam":
            return beam_search(sequences, contexts, settings.candidates)
        if settings.strategy == "sampling":
            rng = np.random.default_rng([self._seed, self._bags_done, 1])
            return sampling(sequences, contexts, settings.candidates, rng)
        return mcts(sequences, contexts, settings)

    def _offer_leaders(self) -> None:
        for bag in self._bags:
            if bag.leader is not None and not self.front.exact:
                self._offer(bag, bag.leader)
            bag.leader = None

    def _offer(self, bag: Bag, fit: BagFit) -> None:
        formula, problem = bag.formula(fit), self.front.problem
        refine(self.front, formula, "tpsr")
        error = problem.error(evaluate(formula, problem.train.columns), problem.train)
        self._fits_well |= error < (1 - self._settings.stop_r2) ** 0.5
