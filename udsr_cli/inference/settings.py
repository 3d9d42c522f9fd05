"""Settings for the choice of an answer."""

from dataclasses import dataclass

from udsr_cli.errors import require_between


@dataclass
class AnswerSettings:
    # Turn constants into 0, whole numbers, fractions and multiples of π where the fit allows.
    snap: bool = True
    # Scales how long a method goes on once only noise is left. None uses the whole budget.
    patience: float | None = 1.0
    # After a long exact answer, search a little for a shorter one.
    abridge: bool = True

    def __post_init__(self) -> None:
        if self.patience is not None:
            require_between("answer.patience", self.patience, 0, 1e6)
