"""The `tpsr` section of the config."""

import pkgutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from udsr_cli.errors import UsageError, require_torch
from udsr_cli.ranges import Checked, between, one_of


@dataclass
class TpsrSettings(Checked, prefix="tpsr."):
    # Whether the `decode` stage runs.
    enabled: bool = True
    # Search by decoding alone and with the whole budget, as the paper does.
    alone: bool = False
    # mcts, or one of the paper's baselines: beam or sampling.
    strategy: str = one_of("mcts", "beam", "sampling")
    # λ, the weight of shortness in the reward.
    lam: float = between(0, 1000, default=0.1)
    # How the fit counts in the reward: log_error, or nmse as in the paper's equation 1.
    reward: str = one_of("log_error", "nmse")
    # MCTS starts each bag from the best of this many samples. The paper has 0.
    opening: int = between(0, 1000, default=30)
    # Rollouts before each token is committed.
    rollouts: int = between(1, 1000, default=3)
    # The most children of a node. 1 is greedy decoding, with no opening.
    k: int = between(1, 1000, default=3)
    # The width of the beam search that completes a child. At 1, after an opening, the child is
    # spliced into the best sequence instead.
    beam: int = between(1, 1000, default=1)
    # A token less likely than this gets no child, unless it is the likeliest. The paper has 0.
    min_probability: float = between(0, 1, default=0.02)
    # After the first bag, MCTS ranks tokens with noise, as sampling at this temperature would.
    # The paper has 0.
    temperature: float = between(0, 100, default=1.0)
    # β, the weight of exploration in UCT. It matters most where `rollouts` exceeds `k`.
    beta: float = between(0, 1000, default=1.0)
    # The baselines' candidates for each bag.
    candidates: int = between(1, 1000, default=10)
    # The most bags of 200 rows.
    bags: int = between(1, 1000, default=10)
    # The share of the later bags that read what a good fit leaves. The paper has 0.
    residuals: float = between(0, 1, default=0.5)
    # The training R² after which no more bags are begun. The paper has 0.99.
    stop_r2: float = between(0, 1, default=1.0)
    # Remember each prefix's ranked tokens. No cache changes an answer.
    top_k_cache: bool = True
    # Remember each prefix's greedy completion, and each sequence's fit.
    sequence_cache: bool = True
    # `transformer`, or `controller`: the pre-trained LSTM.
    model: str = one_of("transformer", "controller")
    # One's own weights for it: a file, or the run folder of a `udsr pretrain`.
    checkpoint: str | None = None
    # cpu, in NumPy, or cuda, in torch, for a transformer's large weights.
    device: str = one_of("cpu", "cuda")
    # One's own model instead: the dotted name of a class or function that takes `checkpoint`.
    _target_: str | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.device == "cuda" and (self.model != "transformer" or self._target_ is not None):
            raise UsageError("tpsr.device=cuda is for tpsr.model=transformer, without _target_.")
        if self.alone and not self.enabled:
            raise UsageError("tpsr.alone=true needs tpsr=on.")

    @property
    def path(self) -> Path | None:
        return None if self.checkpoint is None else Path(self.checkpoint).expanduser()

    def target(self) -> Callable[[Path | None], Any]:
        try:
            found = pkgutil.resolve_name(str(self._target_))
        except (ImportError, AttributeError, ValueError) as error:
            raise UsageError(
                f"tpsr._target_={self._target_} cannot be imported: {error}."
            ) from None
        if not callable(found):
            raise UsageError(f"tpsr._target_={self._target_} is neither a class nor a function.")
        return found

    def check(self) -> None:
        """So that a bad model is an error even where a run ends before it decodes."""
        from udsr_cli.networks.weights import load_weights

        if self.enabled and self._target_ is not None:
            self.target()
        elif self.enabled and self.path is not None:
            load_weights(self.path, self.model)
        if self.enabled and self.device == "cuda":
            require_torch("tpsr.device=cuda")
            from udsr_cli.networks.modules.cuda import require_cuda

            require_cuda("tpsr.device")
