"""The user's limits on formulas, which hold for every member of a front."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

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


@dataclass(frozen=True)
class Limits:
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
        """A dozen peaks need more nodes than a search should try, and a plateau needs `min`."""
        lifted: dict[str, Any] = {key: _WAIVED[key] for key in self.waived}
        return replace(self, **lifted)

    @property
    def added_operators(self) -> list[int]:
        """Those beyond the common ones, which no catalogue, closed form or network knows."""
        return sorted(token for token in self.operators if token not in op.COMMON)

    def allows(self, *tokens: int) -> bool:
        return self.operators.issuperset(tokens)

    def admits(self, formula: Formula, size: int) -> bool:
        if size > self.max_size or not self.required <= formula.variables:
            return False
        _, inside, _ = formula.fold(lambda _: _LEAF, lambda value: (value, *_LEAF[1:]), self._visit)
        return _BARRED not in inside

    def keeps_shapes(self, formula: Formula) -> bool:
        """With its constants as they are, unlike `admits`. A proof takes milliseconds."""
        return self.shapes is None or self.shapes.verdicts(formula) is not None

    def _visit(self, token: int, *arguments: "_Summary") -> "_Summary":
        first, last = arguments[0], arguments[-1]
        inside, depth = first[1] | last[1], max(first[2], last[2])
        exponent = last[0] if token == op.POW else None
        spelled = token in self.operators or any(
            self.allows(*way) for way in _spellings(token, exponent)
        )
        if not spelled and isinstance(token, Defined):
            spelled = Limits(self.operators, max_nesting=10**6).admits(token.definition.body, 0)
        function = op.SQRT if exponent is not None and exponent % 1 == 0.5 else token
        if function in FUNCTIONS:
            spelled &= depth < self.max_nesting
            spelled &= all((function, inner) not in self.not_inside for inner in inside)
            inside, depth = inside | {function}, depth + 1
        return None, inside if spelled else inside | {_BARRED}, depth


NO_LIMITS = Limits(frozenset(range(op.CONST)), max_nesting=10**6)

# Of a subtree: its value if it is a constant, the functions in it, and how deep they nest.
_Summary = tuple[float | None, frozenset[int], int]
_LEAF: _Summary = (None, frozenset(), 0)
_BARRED = -1  # among those functions, marks a subtree that breaks a limit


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


def _spellings(token: int, exponent: float | None) -> Sequence[tuple[int, ...]]:
    """The sets of operators that can each write `token`: x**3 is x*x*x, and x - y is x + (-1)*y."""
    if exponent is not None and exponent % 0.5 == 0:
        whole = (op.MUL,) if abs(exponent) > 1 else ()
        root = (op.SQRT,) if exponent % 1 else ()
        inverses = [(op.DIV,), (op.RECIPROCAL,)] if exponent < 0 else [()]
        return [(op.POW,), *(whole + root + inverse for inverse in inverses)]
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
    return [(token,), *others.get(token, [])]
