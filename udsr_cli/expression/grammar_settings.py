"""The `grammar` section of the config. It is apart from `grammar.py`, which loads Numba."""

from dataclasses import dataclass

from udsr_cli.errors import require_between
from udsr_cli.ranges import Checked, between


@dataclass
class GrammarSettings(Checked, prefix="grammar."):
    # The fewest tokens, before terms get their coefficients and LINEAR is spelled out.
    min_length: int = 1
    # The most tokens, counted likewise.
    max_length: int = between(1, 256, default=32)
    # The most CONST tokens.
    max_constants: int = between(0, 32, default=6)
    # No sin, cos or tan anywhere inside another.
    no_nested_trigonometry: bool = True
    # No operator directly on its inverse, as in exp(log(x)).
    no_inverses: bool = True
    # No operator on constants alone.
    no_constant_operands: bool = True
    # The exponent of `pow` is a CONST. `exp(y*log(x))` still spells x^y.
    constant_exponents: bool = True
    # No CONST in a tree with LINEAR. If lifted, those constants are fitted only on promotion.
    linear_excludes_const: bool = True
    # Every input appears, for problems of up to ten.
    use_every_input: bool = False
    # Binary operators, unary operators and terminals are equally likely.
    uniform_arity: bool = True
    # A Gaussian prior on the length of sampled trees.
    soft_length: bool = True
    # That prior's mean.
    soft_length_mean: float = between(0, 256, default=10.0)
    # That prior's variance.
    soft_length_variance: float = between(0.01, 1e6, default=20.0)
    # The chance that a round leaves out each family of tokens. Above 0, its length is limited too.
    narrowing: float = between(0, 1, default=0.4)

    def __post_init__(self) -> None:
        super().__post_init__()
        require_between("grammar.min_length", self.min_length, 1, self.max_length)
