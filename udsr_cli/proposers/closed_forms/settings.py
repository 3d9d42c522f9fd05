"""The `lm.forms` key: what is added to the paper's LINEAR, which is a sparse polynomial alone."""

from dataclasses import dataclass, field

from udsr_cli.errors import UsageError

FUNCTIONS = ("sin", "cos", "exp", "log")
TRANSFORM_NAMES = (
    "square",
    "log",
    "reciprocal",
    "exp",
    "sqrt",
    "log1p",
    "log1m",
    "log1p_reciprocal",
    "logit",
    "asin",
    "acos",
    "atanh",
    "sin",
    "cos",
    "tan",
)


@dataclass
class ClosedFormSettings:
    # c·x^a·z^b with real exponents, alone and as a factor of the other forms.
    power_products: bool = True
    # Sums of terms of any degree, with negative and half powers.
    sparse_sums: bool = True
    # Quotients of two sums, and the sums too. `functions`, `rates` and `transforms` need this or
    # `sparse_sums`.
    rational: bool = True
    # The functions that may stand in a term.
    functions: list[str] = field(default_factory=lambda: list(FUNCTIONS))
    # Also fit the rate or frequency inside those functions, as in exp(-0.37·x).
    rates: bool = True
    # The functions of the target that are solved for, where `operators` allows their inverses.
    transforms: list[str] = field(default_factory=lambda: list(TRANSFORM_NAMES))
    # Expand about the middle of an input that sits far from zero, such as a year.
    centring: bool = True
    # Also offer each sum as a product of its factors.
    factoring: bool = True

    def __post_init__(self) -> None:
        for key, known in (("functions", FUNCTIONS), ("transforms", TRANSFORM_NAMES)):
            for name in getattr(self, key):
                if name not in known:
                    raise UsageError(
                        f"lm.forms.{key} has no {name!r}. Choose from {', '.join(known)}."
                    )
