"""Settings for CONST, LINEAR and the choice of an answer."""

from dataclasses import dataclass, field

from udsr_cli.errors import require_between
from udsr_cli.fitting.closed_forms.settings import ClosedFormSettings


@dataclass
class ConstantSettings:
    # Whether the search has the CONST token, and the token 1.0.
    enabled: bool = True
    one: bool = True
    # Levenberg-Marquardt steps for each candidate. A fit that converges fast gets more.
    iterations: int = 4
    # Give each top-level term a fitted coefficient, and the sum an intercept, at no cost in tokens.
    scale_terms: bool = True
    # Start new constants at random, on the scale of what they act on, and keep them in offspring.
    # Otherwise every fit starts from ones.
    scaled_starts: bool = True
    # How often a tree that was seen before is fitted again, from another start.
    restart_probability: float = 0.1

    def __post_init__(self) -> None:
        require_between("constants.iterations", self.iterations, 0, 1000)
        require_between("constants.restart_probability", self.restart_probability, 0, 1)


@dataclass
class LinearSettings:
    enabled: bool = True
    degree: int = 3
    max_terms: int = 10
    # Drop terms by their significance. Otherwise a coefficient under 1e-6 counts as zero.
    scale_free: bool = True
    forms: ClosedFormSettings = field(default_factory=ClosedFormSettings)

    def __post_init__(self) -> None:
        require_between("lm.degree", self.degree, 1, 12)
        require_between("lm.max_terms", self.max_terms, 1, 50)


@dataclass
class AnswerSettings:
    # Turn constants into 0, whole numbers, fractions and multiples of π where the fit allows.
    snap: bool = True
    # Scales how long a stage goes on once the answer leaves only noise. None uses the whole budget.
    patience: float | None = 1.0

    def __post_init__(self) -> None:
        if self.patience is not None:
            require_between("answer.patience", self.patience, 0, 1e6)
