"""The keys `constants`, `dsr` and `gp`."""

from dataclasses import dataclass

from udsr_cli.errors import UsageError
from udsr_cli.ranges import Checked, between, one_of

SELECTIONS = (
    "tournament",
    "double_tournament",
    "roulette",
    "stochastic_universal",
    "random",
    "best",
    "nsga2",
    "spea2",
    "lexicase",
    "epsilon_lexicase",
)


@dataclass
class ConstantSettings(Checked, prefix="constants."):
    # Whether the search has the CONST token.
    enabled: bool = True
    # Whether it has the token 1.0.
    one: bool = True
    # Levenberg-Marquardt steps for each candidate. A fit that converges fast gets more. The paper
    # uses L-BFGS-B.
    iterations: int = between(0, 1000, default=4)
    # Give each top-level term a fitted coefficient, and the sum an intercept, at no cost in tokens.
    scale_terms: bool = True
    # Start new constants at random, on the scale of what they act on, and keep them in offspring.
    # Otherwise every fit starts from ones.
    scaled_starts: bool = True
    # How often a tree that was seen before is fitted again, from another start.
    restart_probability: float = between(0, 1, default=0.1)


@dataclass
class DsrSettings(Checked, prefix="dsr."):
    # Off, the controller samples but does not learn.
    enabled: bool = True
    # `priority_queue`, or `risk_seeking`: the policy gradient on the best of a batch.
    objective: str = one_of("priority_queue", "risk_seeking")
    # Trees sampled in a round, and so GP's population.
    batch_size: int = between(2, 100_000, default=500)
    # The LSTM cells of an untrained controller. Pre-trained weights bring their own size.
    hidden_size: int = between(1, 4096, default=32)
    # Adam's step size.
    learning_rate: float = between(0, 1, default=0.0025)
    # The share of a batch that `risk_seeking` learns from.
    risk: float = between(0, 1, default=0.02)
    # The best trees so far, which `priority_queue` learns from.
    queue_size: int = between(1, 1000, default=10)
    # The weight of the hierarchical entropy bonus.
    entropy_weight: float = between(0, 100, default=0.03)
    # Its decay along a tree.
    entropy_decay: float = between(0, 1, default=0.7)
    # The share of the rounds that sample from the pre-trained weights as they were before learning.
    anchor: float = between(0, 1, default=0.5)
    # The rows on which candidates are screened at first. More are added if they are overfitted.
    rows: int = between(2, 10_000, default=64)


@dataclass
class GpSettings(Checked, prefix="gp."):
    # Genetic programming. Off leaves sampling alone.
    enabled: bool = True
    # `native` (compiled), or `deap`: the same algorithm on DEAP, as a far slower reference.
    engine: str = one_of("native", "deap")
    # With DEAP also `double_tournament`, `roulette`, `stochastic_universal`, `random`, `best`,
    # `nsga2`, `spea2`, `lexicase` or `epsilon_lexicase`.
    selection: str = one_of(*SELECTIONS)
    # Generations in a round. Every offspring counts as an evaluation, even one seen before.
    generations: int = between(1, 100_000, default=30)
    # Under an evaluation budget, the steps under way at once, and so the most workers that are
    # busy. Under a time budget each worker has an island, unless this is 1.
    islands: int = between(1, 1024, default=4)
    # The trees that compete for each place.
    tournament_size: int = between(1, 1000, default=4)
    # The chance of a crossover.
    crossover: float = between(0, 1, default=0.5)
    # The chance of a mutation: a new subtree, a new node, an insertion or a shrink.
    mutation: float = between(0, 1, default=0.5)
    # The greatest depth of a new subtree.
    mutation_depth: int = between(0, 8, default=3)
    # The best trees of a round, which train the controller.
    elites: int = between(1, 10_000, default=50)
    # The least that an average node costs in selection and reward, in units of the error's
    # logarithm. 0 makes tokens free.
    parsimony: float = between(0, 10, default=0.02)
    # The chance that a round starts with the best trees so far among the controller's.
    carry_over: float = between(0, 1, default=0.3)
    # The share of the rounds that the networks guide: the transformer's candidates start them, and
    # native mutations take their odds and subtrees from the networks' trees. Above 0, a round that
    # has new candidates is always guided.
    guidance: float = between(0, 1, default=0.6)
    # Beside GP, try every short curve in the place of each part of the answer that has one input.
    enumeration: bool = True

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.engine == "native" and self.selection != "tournament":
            raise UsageError(f"gp.selection={self.selection} needs gp.engine=deap.")
