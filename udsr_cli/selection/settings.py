"""The `answer` section of the config: how the answer is refined, and when a search may end."""

from dataclasses import dataclass

from udsr_cli.errors import require_between


@dataclass
class AnswerSettings:
    # Prune, tie, and turn constants into simple numbers, where that lowers the score.
    snap: bool = True
    # Scales how long a method goes on once only noise is left. `null` uses the whole budget.
    patience: float | None = 1.0
    # After a long exact answer, search a little for a shorter one.
    abridge: bool = True
    # At the end, score the forms that are one step from the answer.
    variants: bool = True

    def __post_init__(self) -> None:
        if self.patience is not None:
            require_between("answer.patience", self.patience, 0, 1e6)
