"""Bags: the rows and columns of a problem that the model sees at one time.

Every bag after the first shuffles the inputs.
"""

from dataclasses import replace

import numpy as np

from udsr_cli.expression import operators as op
from udsr_cli.expression.formula import Formula, variable
from udsr_cli.expression.grammar import make_grammar
from udsr_cli.expression.grammar_settings import GrammarSettings
from udsr_cli.likelihoods.rows import Rows
from udsr_cli.networks.sequence_model import SequenceModel
from udsr_cli.proposers.decoding.fitter import BagFit, BagFitter
from udsr_cli.proposers.decoding.remainders import draw_gapped
from udsr_cli.proposers.decoding.sequences import DecodingContext, Prefix
from udsr_cli.proposers.decoding.settings import TpsrSettings
from udsr_cli.proposers.inputs import select_inputs
from udsr_cli.selection.curve_front import CurveFront

BAG_ROWS = 200
_PLAIN_BAGS = 2  # before any reads residuals


def choose_inputs(rows: Rows, most: int, required: frozenset[int]) -> np.ndarray:
    """Those that are required, and the others that best explain the target."""
    if rows.X.shape[1] <= most:
        return np.arange(rows.X.shape[1])
    others = [i for i in select_inputs(rows.X, rows.y, most) if i not in required]
    return np.sort([*sorted(required), *others][:most])


def _rows(train: Rows, number: int, rng: np.random.Generator) -> Rows:
    """The first bags are consecutive rows. Once those run out, they are drawn at random."""
    if not number or (number + 1) * BAG_ROWS <= len(train):
        return train.take(slice(number * BAG_ROWS, (number + 1) * BAG_ROWS))
    return train.take(rng.permutation(len(train))[: min(BAG_ROWS, 1 + len(train) * 7 // 8)])


class Bag:
    """The model reads the target, or what a part of a good fit leaves of it."""

    def __init__(
        self,
        front: CurveFront,
        model: SequenceModel,
        columns: np.ndarray,
        settings: TpsrSettings,
        number: int,
        seed: int,
    ) -> None:
        rng = np.random.default_rng([seed, number])
        rows = _rows(front.problem.weighting(front.is_relative).train, number, rng)
        # The model writes the inputs in their order, so another order gives another search.
        self._columns = (rng.permutation(columns) if number else columns).tolist()
        is_residual = number >= _PLAIN_BAGS and rng.random() < settings.residuals
        gapped = draw_gapped(front, rng) if is_residual else None
        seen = gapped.remainder(rows) if gapped else None
        if seen is None:
            gapped, seen = None, rows
        seen = replace(seen, X=seen.X[:, self._columns])
        used = gapped.formula.variables if gapped else frozenset()
        missing = front.limits.required - used
        required = frozenset(i for i, column in enumerate(self._columns) if column in missing)
        limits = replace(front.limits, required=required)
        # The rest of the fit may hold inputs that the model does not see.
        self._columns += sorted(used - set(self._columns))
        rows = replace(rows, X=rows.X[:, self._columns])
        gapped = gapped and gapped.over(self._columns)
        rules = GrammarSettings(
            max_length=min(model.max_length, 256),
            max_constants=32,
            uniform_arity=False,
            soft_length=False,
            no_nested_trigonometry=False,
        )
        grammar = make_grammar(rules, limits, len(columns), (op.CONST,))
        self._model = model
        own_seed = int(rng.integers(2**32))
        self._fitter = BagFitter(rows, front.problem.tolerance, limits, settings, own_seed, gapped)
        # Bags of one table look alike, so without noise later ones would repeat the first search.
        temperature = settings.temperature if number and settings.strategy == "mcts" else 0.0
        self.context = DecodingContext(
            grammar, {(): model.start(seen, grammar)}, temperature, own_seed
        )
        self.fits: dict[Prefix, BagFit] = {}
        self.leader: BagFit | None = None  # the highest reward, until it is offered to the front
        self._highest = 0.0

    def fit(self, tokens: Prefix) -> BagFit:
        state = self.context.states.get(tokens[:-1])  # the model has not read a spliced ending
        predicted = None if state is None else self._model.formula(state, tokens[-1])
        fit = self.fits[tokens] = self._fitter.fit(tokens, predicted)
        if fit.reward > self._highest:
            self.leader, self._highest = fit, fit.reward
        return fit

    def formula(self, fit: BagFit) -> Formula:
        """In the problem's own columns."""
        return self._fitter.formula(fit).substitute([variable(i) for i in self._columns])
