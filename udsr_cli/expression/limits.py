"""The user's limits on formulas, which hold for every member of a front."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from udsr_cli.errors import UsageError
from udsr_cli.expression import operators as op
from udsr_cli.expression.formula import Formula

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

# What counts as a function for nesting. Arithmetic and whole powers do not.
FUNCTIONS = frozenset({op.SQRT, *range(op.EXP, op.CONST)})


@dataclass
class LimitSettings:
    operators: list[str] = field(default_factory=lambda: list(DEFAULT_OPERATORS))
    max_size: int = 100
    # How deep functions may stand inside functions: 1 allows sin(x), but not sin(exp(x)).
    max_nesting: int = 4
    # For a function, those that may stand nowhere inside it: {exp: [exp, log]}.
    not_inside: dict[str, list[str]] = field(default_factory=dict)
    # The inputs that must appear.
    require: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Limits:
    operators: frozenset[int] = frozenset(map(op.token_named, DEFAULT_OPERATORS))
    max_size: int = LimitSettings.max_size
    max_nesting: int = LimitSettings.max_nesting
    not_inside: frozenset[tuple[int, int]] = frozenset()  # (outer, inner)
    required: frozenset[int] = frozenset()

    @staticmethod
    def from_settings(settings: LimitSettings, inputs: Mapping[str, int]) -> "Limits":
        """Validate the settings. `inputs` gives the column for each name that an input goes by."""
        if not settings.operators:
            raise UsageError("operators is empty: name at least one.")
        if not 1 <= settings.max_size <= LARGEST_MAX_SIZE:
            raise UsageError(f"max_size must be from 1 to {LARGEST_MAX_SIZE}.")
        if settings.max_nesting < 0:
            raise UsageError("max_nesting must be 0 or more.")
        for name in settings.require:
            if name not in inputs:
                raise UsageError(f"require names {name!r}, which is not among the inputs.")
        return Limits(
            frozenset(map(op.operator_named, settings.operators)),
            settings.max_size,
            settings.max_nesting,
            frozenset(
                (_function_named(outer), _function_named(inner))
                for outer, inners in settings.not_inside.items()
                for inner in inners
            ),
            frozenset(inputs[name] for name in settings.require),
        )

    def allows(self, *tokens: int) -> bool:
        return self.operators.issuperset(tokens)

    def admits(self, formula: Formula, size: int) -> bool:
        if size > self.max_size or not self.required <= formula.variables:
            return False
        _, inside, _ = formula.fold(lambda _: _LEAF, lambda value: (value, *_LEAF[1:]), self._visit)
        return _BARRED not in inside

    def _visit(self, token: int, *arguments: "_Summary") -> "_Summary":
        first, last = arguments[0], arguments[-1]
        inside, depth = first[1] | last[1], max(first[2], last[2])
        exponent = last[0] if token == op.POW else None
        spelled = token in self.operators or any(
            self.allows(*way) for way in _spellings(token, exponent)
        )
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
_BARRED = -1


def _function_named(name: str) -> int:
    token = op.operator_named(name)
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
    }
    return [(token,), *others.get(token, [])]
