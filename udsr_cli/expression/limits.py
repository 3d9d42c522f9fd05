"""The user's limits on formulas: operators, size, nesting, required inputs and shapes.

They hold for every member of a front. `grammar.py` also steers the searches' trees by them.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

from udsr_cli.errors import UsageError
from udsr_cli.expression import operators as op
from udsr_cli.expression.definitions import DefineSettings, read_definitions
from udsr_cli.expression.formula import Defined, Floats, Formula
from udsr_cli.expression.parsing import Definitions, as_parsed
from udsr_cli.expression.shape_settings import ShapeSettings
from udsr_cli.expression.shapes import ShapeConstraints

# These recovered as many laws as the first 19 operators did, and more than the paper's nine, which
# lack real powers.
DEFAULT_OPERATORS = (
    "add",
    "sub",
    "mul",
    "div",
    "pow",
    "square",
    "sqrt",
    "exp",
    "log",
    "sin",
    "cos",
)
LARGEST_MAX_SIZE = 1000
_ANY_NESTING = 10**6
_WAIVED = {"operators": frozenset(range(op.DEFINED)), "max_size": LARGEST_MAX_SIZE}

# What counts as a function for nesting. Arithmetic and whole powers do not.
FUNCTIONS = frozenset({op.SQRT, *range(op.EXP, op.CONST)})


@dataclass
class LimitSettings(ShapeSettings, DefineSettings):
    # What the search may use: built-in operators, and those of `define`.
    operators: list[str] = field(default_factory=lambda: list(DEFAULT_OPERATORS))
    # The most nodes in a formula.
    max_size: int = 100
    # How deep functions may stand inside functions: 1 allows sin(x), but not sin(exp(x)).
    max_nesting: int = 4
    # For a function, those that may stand nowhere inside it: `{exp: [exp, log]}`.
    not_inside: dict[str, list[str]] = field(default_factory=dict)
    # The inputs that must appear. If one adds nothing to the fit, a note says so.
    require: list[str] = field(default_factory=list)


class _Subtree(NamedTuple):
    """What `Limits.admits` has found out about a subtree."""

    number: float | None = None  # its value, if it is a constant
    functions: frozenset[int] = frozenset()
    nesting: int = 0  # of those functions
    is_admitted: bool = True


@dataclass(frozen=True)
class Limits:
    """`LimitSettings` once they are checked, with tokens and columns in the place of names."""

    operators: frozenset[int] = frozenset(map(op.token_named, DEFAULT_OPERATORS))
    max_size: int = LimitSettings.max_size
    max_nesting: int = LimitSettings.max_nesting
    not_inside: frozenset[tuple[int, int]] = frozenset()  # (outer, inner)
    required: frozenset[int] = frozenset()
    shapes: ShapeConstraints | None = None
    # The keys that are at their defaults, and so limit the search but no standard model.
    waived: frozenset[str] = frozenset()

    @staticmethod
    def from_settings(
        settings: LimitSettings, inputs: Mapping[str, int], X: Floats | None = None
    ) -> "Limits":
        """Validate the settings. `inputs` gives the column for each name that an input goes by.

        Shapes need the rows `X`, whose ranges are the default domain.
        """
        if not settings.operators:
            raise UsageError("operators is empty: name at least one.")
        if not 1 <= settings.max_size <= LARGEST_MAX_SIZE:
            raise UsageError(f"max_size must be from 1 to {LARGEST_MAX_SIZE}.")
        if settings.max_nesting < 0:
            raise UsageError("max_nesting must be 0 or more.")
        for name in settings.require:
            if name not in inputs:
                raise UsageError(f"require names {name!r}, which is not among the inputs.")
        own, defaults = read_definitions(settings.define), LimitSettings()
        return Limits(
            frozenset(_operator_named(name, own) for name in settings.operators),
            settings.max_size,
            settings.max_nesting,
            frozenset(
                (_function_named(outer, own), _function_named(inner, own))
                for outer, inners in settings.not_inside.items()
                for inner in inners
            ),
            frozenset(inputs[name] for name in settings.require),
            ShapeConstraints.from_settings(settings, inputs, X),
            frozenset(key for key in _WAIVED if getattr(settings, key) == getattr(defaults, key)),
        )

    @cached_property
    def of_standard_models(self) -> "Limits":
        """Without the `waived` keys: a dozen peaks need many nodes, and a plateau needs `min`."""
        lifted: dict[str, Any] = {key: _WAIVED[key] for key in self.waived}
        return replace(self, **lifted)

    @property
    def added_operators(self) -> list[int]:
        """Those beyond the common ones, which no catalogue, closed form or network knows."""
        return sorted(token for token in self.operators if token not in op.COMMON)

    def allows(self, *tokens: int) -> bool:
        return self.operators.issuperset(tokens)

    def admits(self, formula: Formula, size: int = 0) -> bool:
        """Whether the form keeps all limits but the shapes. Without its `size`, any size passes."""
        if size > self.max_size or not self.required <= formula.variables:
            return False
        return formula.fold(lambda _: _Subtree(), _Subtree, self._visit).is_admitted

    def keeps_shapes(self, *curves: Formula) -> bool:
        """Whether curves of one form all have the shapes. A proof takes milliseconds."""
        return self.shapes is None or self.shapes.joint_verdicts(curves) is not None

    def _visit(self, token: int, *arguments: _Subtree) -> _Subtree:
        first, last = arguments[0], arguments[-1]
        exponent = last.number if token == op.POW else None
        if not (first.is_admitted and last.is_admitted and self._can_write(token, exponent)):
            return _Subtree(is_admitted=False)
        inside = first.functions | last.functions
        nesting = max(first.nesting, last.nesting)
        function = op.SQRT if exponent is not None and exponent % 1 == 0.5 else token
        if function not in FUNCTIONS:
            return _Subtree(None, inside, nesting)
        is_barred = any((function, inner) in self.not_inside for inner in inside)
        is_admitted = nesting < self.max_nesting and not is_barred
        return _Subtree(None, inside | {function}, nesting + 1, is_admitted)

    def _can_write(self, token: int, exponent: float | None) -> bool:
        """Whether the operator is allowed, or those that are allowed can stand in for it."""
        if token in self.operators:
            return True
        if isinstance(token, Defined):
            return Limits(self.operators, max_nesting=_ANY_NESTING).admits(token.definition.body)
        return any(self.allows(*tokens) for tokens in _substitutes(token, exponent))


NO_LIMITS = Limits(frozenset(range(op.CONST)), max_nesting=_ANY_NESTING)


def _operator_named(name: str, definitions: Definitions) -> int:
    if (own := definitions.get(as_parsed(name))) is None:
        return op.operator_named(name, definitions)
    if own.slot is None:
        raise UsageError(
            f"{name} can stand in formulas, but the search cannot use it. It takes "
            f"{len(op.SLOTS[1])} definitions with one argument, and {len(op.SLOTS[2])} with two."
        )
    return Defined(own)


def _function_named(name: str, definitions: Definitions) -> int:
    token = _operator_named(name, definitions)
    if token not in FUNCTIONS:
        raise UsageError(f"not_inside takes functions such as exp and sin; {name!r} is arithmetic.")
    return token


def _substitutes(token: int, exponent: float | None) -> Sequence[tuple[int, ...]]:
    """The sets of operators that can each write `token`: x**3 is x*x*x, and x - y is x + (-1)*y."""
    if exponent is not None and exponent % 0.5 == 0:
        whole = (op.MUL,) if abs(exponent) > 1 else ()
        root = (op.SQRT,) if exponent % 1 else ()
        inverses = [(op.DIV,), (op.RECIPROCAL,)] if exponent < 0 else [()]
        return [whole + root + inverse for inverse in inverses]
    others: dict[int, list[tuple[int, ...]]] = {
        op.SUB: [(op.ADD, op.MUL), (op.ADD, op.NEG)],
        op.NEG: [(op.MUL,), (op.SUB,)],
        op.DIV: [(op.MUL, op.RECIPROCAL)],
        op.RECIPROCAL: [(op.DIV,)],
        op.SQUARE: [(op.MUL,), (op.POW,)],
        op.SINH: [(op.EXP, op.SUB, op.DIV), (op.EXP, op.ADD, op.MUL)],
        op.COSH: [(op.EXP, op.ADD, op.DIV), (op.EXP, op.ADD, op.MUL)],
        op.SIGMOID: [(op.EXP, op.ADD, op.DIV)],
    }
    return others.get(token, [])
