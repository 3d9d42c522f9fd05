"""Text to formulas. The text is parsed, never executed."""

import ast
import math
import unicodedata
from collections.abc import Callable, Sequence
from typing import NoReturn

import numpy as np

from udsr_cli.errors import UsageError
from udsr_cli.expression import operators as op
from udsr_cli.expression.formula import Formula, apply, constant, variable

MAX_CHARACTERS = 10_000
MAX_DEPTH = 200
_TOO_DEEP = (
    f"it has more than {MAX_DEPTH} operations in a row or inside one another. "
    "Put the terms of a long sum in several brackets"
)

_ARITHMETIC = {ast.Add: op.ADD, ast.Sub: op.SUB, ast.Mult: op.MUL, ast.Div: op.DIV, ast.Pow: op.POW}
_SYNONYMS = {"ln": "log", "Abs": "abs", "arcsin": "asin", "arccos": "acos", "arctan": "atan"}
_DERIVED: dict[str, Callable[[Formula], Formula]] = {
    "cot": lambda a: apply(op.COS, a) / apply(op.SIN, a),
    "sinh": lambda a: (apply(op.EXP, a) - apply(op.EXP, -a)) / 2,
    "cosh": lambda a: (apply(op.EXP, a) + apply(op.EXP, -a)) / 2,
    "log10": lambda a: apply(op.LOG, a) / math.log(10),
}


def parse(text: str, names: Sequence[str]) -> Formula:
    """The formula in `text`, whose variable i is `names[i]`. Any other name is an error."""
    formula, free = parse_with_parameters(text, names)
    if free:
        raise UsageError(
            f"The formula {text!r} uses {free[0]!r}, which is not among the inputs: "
            + ", ".join(names)
        )
    return formula


def parse_with_parameters(text: str, names: Sequence[str]) -> tuple[Formula, list[str]]:
    """Also return the names that are no inputs. They are the variables that follow the inputs."""
    if len(text) > MAX_CHARACTERS:
        raise UsageError(f"A formula may have at most {MAX_CHARACTERS:,} characters.")
    # Python's parser normalises identifiers, so that the micro sign reads as a Greek mu.
    known = [unicodedata.normalize("NFKC", name) for name in names]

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
            case ast.Call(func=ast.Name(id=name), args=[argument], keywords=[]):
                return folded(call(_SYNONYMS.get(name, name), read(argument, depth + 1)))
        refuse(f"{ast.unparse(node)[:60]!r} is not a number, a name or arithmetic")

    def call(name: str, argument: Formula) -> Formula:
        if name in _DERIVED:
            return _DERIVED[name](argument)
        if name not in op.TOKEN_NAMES[op.NEG : op.CONST]:
            functions = ", ".join([*op.TOKEN_NAMES[op.NEG : op.CONST], *_DERIVED])
            refuse(f"{name!r} is not one of the functions {functions}")
        return apply(op.token_named(name), argument)

    def folded(formula: Formula) -> Formula:
        """Arithmetic on numbers alone, such as the exponent 3/2, is one constant."""
        if len(formula.tokens) > 10 * len(text):
            refuse("sinh, cosh and cot each double their argument, and it nests too many of them")
        if formula.variables:
            return formula
        value = float(formula.evaluate(np.empty((1, 0)))[0])
        if not math.isfinite(value):
            refuse("a part of it is undefined")
        return constant(value)

    try:
        tree = ast.parse(text.strip().replace("^", "**"), mode="eval")
        return read(tree.body, 0), known[len(names) :]
    except SyntaxError as error:
        refuse(error.msg)
    except (RecursionError, MemoryError):
        refuse(_TOO_DEEP)
