"""The settings of recursive simplification: the `aif` key."""

from dataclasses import dataclass, field

from udsr_cli.errors import UsageError, require_torch
from udsr_cli.ranges import Checked, between, one_of


@dataclass
class SimplifySettings(Checked, prefix="aif."):
    # Recursive simplification. With `units`, dimensional analysis runs even without it.
    enabled: bool = True
    # `kernel` is kernel regression with a learned metric; `network` is AI Feynman's tanh network.
    surrogate: str = one_of("kernel", "network")
    # That network's widths.
    network_layers: list[int] = field(default_factory=lambda: [128, 128, 64, 64])
    # Its epochs at each of four learning rates.
    network_epochs: int = between(1, 100_000, default=500)
    # The most sub-problems, since each takes a share of the budget.
    max_subproblems: int = between(1, 1000, default=6)

    # AI Feynman's test for y = g(a ∘ b, …), where ∘ is one of + − × /.
    pair_symmetry: bool = True
    # AI Feynman's test for y = g(u) + h(v) or g(u)·h(v).
    separability: bool = True
    # AI Feynman's test for y = g(h(all inputs)).
    compositionality: bool = True
    # AI Feynman's test for y = g(h(u), v).
    generalized_symmetry: bool = True
    # AI Feynman's test for y = g(p(a) + q(b)).
    generalized_additivity: bool = True
    # Make a sub-problem of each transform of the target: y², log(y), 1/y and so on.
    output_transforms: bool = False

    # Test for y = power product · g(power products): dimensional analysis with no units given.
    scaling: bool = True
    # Test for y = g(a − 2b + c, …).
    translation: bool = True
    # Drop inputs whose effect is far below the others', and near the surrogate's error.
    irrelevant_inputs: bool = True
    # Take off a term that is a power product, and an input with it.
    separate_terms: bool = True
    # Add a scaling symmetry's second simplest form as a sub-problem, if there is room.
    alternatives: bool = True
    # Fit a separation's parts to the real target. Off, they are slices of the one surrogate.
    backfitting: bool = True
    # Test the transforms of the target for separability too.
    transformed_separability: bool = True
    # Hold each test to the surrogate's held-out error. Off, the test with the least error wins.
    thresholds: bool = True

    def __post_init__(self) -> None:
        super().__post_init__()
        if min(self.network_layers, default=0) < 1:
            raise UsageError("aif.network_layers must list one or more widths, each 1 or more.")

    def check(self) -> None:
        """Before a run. A stored run's settings must open without torch."""
        if self.enabled and self.surrogate == "network":
            require_torch("aif.surrogate=network")
