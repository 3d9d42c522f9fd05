"""Parsing text into formulas. The text is never executed."""

import ast
import math
import re
import unicodedata
from collections.abc import Callable, Mapping, Sequence
from functools import partial, reduce
from types import MappingProxyType
from typing import NoReturn

import numpy as np

from udsr_cli.errors import UsageError
from udsr_cli.expression import operators as op
from udsr_cli.expression.formula import Defined, Definition, Formula, apply, constant, variable
from udsr_cli.wording import counted

Definitions = Mapping[str, Definition]
NO_DEFINITIONS: Definitions = MappingProxyType({})

MAX_CHARACTERS = 10_000
MAX_DEPTH = 200
_MAX_WRITTEN_OUT = 10_000  # nodes
_TOO_DEEP = (
    f"it has more than {MAX_DEPTH} operations in a row or inside one another. "
    "Put the terms of a long sum in several brackets"
)

_ARITHMETIC = {ast.Add: op.ADD, ast.Sub: op.SUB, ast.Mult: op.MUL, ast.Div: op.DIV, ast.Pow: op.POW}
_SYNONYMS = {"ln": "log", "Abs": "abs", "arcsin": "asin", "arccos": "acos", "arctan": "atan"}
_SYNONYMS |= {"minimum": "min", "Min": "min", "maximum": "max", "Max": "max"}
_FUNCTIONS = op.TOKEN_NAMES[op.NEG : op.DEFINED]
# Those that have no operator of their own.
DERIVED_FUNCTIONS: dict[str, Callable[[Formula], Formula]] = {
    "cot": lambda a: apply(op.COS, a) / apply(op.SIN, a),
    "log10": lambda a: apply(op.LOG, a) / math.log(10),
}


def as_parsed(text: str) -> str:
    """Python's parser normalises identifiers, so that the micro sign reads as a Greek mu."""
    return unicodedata.normalize("NFKC", text)


def is_function(name: str, definitions: Definitions = NO_DEFINITIONS) -> bool:
    """Whether a formula may call this name."""
    return name in {*_FUNCTIONS, *DERIVED_FUNCTIONS, *_SYNONYMS, "heaviside", *definitions}


def called_names(text: str) -> list[str]:
    """The names that stand before an opening bracket."""
    return re.findall(r"([^\W\d]\w*)[\s)]*\(", as_parsed(text))


def parse(text: str, names: Sequence[str], definitions: Definitions = NO_DEFINITIONS) -> Formula:
    """The formula in `text`, whose variable i is `names[i]`. Any other name is an error."""
    formula, free = parse_with_parameters(text, names, definitions)
    if free:
        raise UsageError(
            f"The formula {text!r} uses {free[0]!r}, which is not among the inputs: "
            + ", ".join(names)
        )
    return formula


def parse_with_parameters(
    text: str, names: Sequence[str], definitions: Definitions = NO_DEFINITIONS
) -> tuple[Formula, list[str]]:
    """Also return the names that are no inputs. They are the variables that follow the inputs."""
    if len(text) > MAX_CHARACTERS:
        raise UsageError(f"A formula may have at most {MAX_CHARACTERS:,} characters.")
    known = [as_parsed(name) for name in names]

    def refuse(reason: str) -> NoReturn:
        shown = text if len(text) <= 200 else text[:200] + "..."
        raise UsageError(f"Cannot read the formula {shown!r}: {reason}.")

    def read(node: ast.expr, depth: int) -> Formula:
        if depth > MAX_DEPTH:
            refuse(_TOO_DEEP)
        match node:
            case ast.Constant(value=float() | int() as value) if abs(value) < 1e308:
                return constant(value)
            case ast.Name(id="pi") if "pi" not in known:
                return constant(math.pi)
            case ast.Name(id=name):
                if name not in known:
                    known.append(name)
                return variable(known.index(name))
            case ast.UnaryOp(op=ast.UAdd()):
                return read(node.operand, depth + 1)
            case ast.UnaryOp(op=ast.USub()):
                return folded(-read(node.operand, depth + 1))
            case ast.BinOp() if type(node.op) in _ARITHMETIC:
                operands = read(node.left, depth + 1), read(node.right, depth + 1)
                return folded(apply(_ARITHMETIC[type(node.op)], *operands))
            case ast.Call(
                func=ast.Name(id="heaviside"), args=[argument, ast.Constant(value=0)], keywords=[]
            ):
                return folded(apply(op.STEP, read(argument, depth + 1)))
            case ast.Call(func=ast.Name(id=name), args=arguments, keywords=[]):
                return folded(call(name, [read(argument, depth + 1) for argument in arguments]))
        refuse(f"{ast.unparse(node)[:60]!r} is not a number, a name or arithmetic")

    def call(written: str, arguments: list[Formula]) -> Formula:
        name = _SYNONYMS.get(written, written)
        count = 1
        function: Callable[..., Formula]
        if name in definitions:
            function = definitions[name]
            count = len(definitions[name].arguments)
        elif name in DERIVED_FUNCTIONS:
            function = DERIVED_FUNCTIONS[name]
        elif name in _FUNCTIONS:
            function = partial(apply, op.token_named(name))
            count = op.arity(op.token_named(name))
        else:
            functions = ", ".join([*_FUNCTIONS, *DERIVED_FUNCTIONS, *definitions])
            refuse(f"{name!r} is not one of the functions {functions}")
        if name in ("min", "max") and len(arguments) > count:
            return reduce(partial(apply, op.token_named(name)), arguments)
        if len(arguments) != count:
            refuse(f"{written} takes {counted(count, 'argument')}, not {len(arguments)}")
        return function(*arguments)

    def folded(formula: Formula) -> Formula:
        """Arithmetic on numbers alone, such as the exponent 3/2, is one constant."""
        if definitions and formula.fold(lambda _: 1, lambda _: 1, _length) > _MAX_WRITTEN_OUT:
            refuse(f"with its definitions written out, it has over {_MAX_WRITTEN_OUT:,} nodes")
        if not definitions and len(formula.tokens) > 10 * len(text):
            refuse("cot doubles its argument, and it nests too many of them")
        if formula.variables:
            return formula
        value = float(formula.evaluate(np.empty((1, 0)))[0])
        if not math.isfinite(value):
            refuse("a part of it is undefined")
        return constant(value)

    try:
        tree = syntax_tree(text)
        return read(tree.body, 0), known[len(names) :]
    except SyntaxError as error:
        is_rate = re.match(r"\s*\w+\s*['′’″]+\s*=", text)
        refuse("a differential equation needs the key time" if is_rate else error.msg)
    except (RecursionError, MemoryError):
        refuse(_TOO_DEEP)


def syntax_tree(text: str) -> ast.Expression:
    """As Python reads it, with ^ for a power. Raises SyntaxError."""
    if "\0" in text:  # for which Python before 3.11.4 raises ValueError
        raise SyntaxError("it holds a null character")
    return ast.parse(text.strip().replace("^", "**"), mode="eval")


def _length(token: int, *lengths: int) -> int:
    """Of a call, once it is written out."""
    if isinstance(token, Defined):
        return token.definition.body.fold(lengths.__getitem__, lambda _: 1, _length)
    return 1 + sum(lengths)
