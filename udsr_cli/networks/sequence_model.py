"""What TPSR asks of a model. docs/tpsr.md shows how to plug one in."""

from collections.abc import Sequence
from typing import Any, Protocol

from udsr_cli.expression.formula import Floats, Formula
from udsr_cli.expression.grammar import Grammar
from udsr_cli.likelihoods.rows import Rows


class ModelState(Protocol):
    """The model after some prefix. It is advanced many times, so it must never change."""

    @property
    def logits(self) -> Floats:
        """For the next token, one for each entry of `grammar.logits`. The search masks them."""


class SequenceModel(Protocol):
    max_inputs: int
    max_length: int  # in tokens

    def start(self, rows: Rows, grammar: Grammar) -> ModelState:
        """Read a bag of rows. The state is that before the first token."""

    def advance(self, states: Sequence[Any], tokens: Sequence[int]) -> Sequence[ModelState]:
        """Each state after its token. They may differ in their bags and their lengths."""

    def formula(self, state: Any, last: int) -> Formula | None:
        """What the token `last` completes, with the constants that the model predicts.

        None if the model writes skeletons, which the fitter gives constants.
        """
