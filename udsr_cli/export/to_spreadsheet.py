"""A formula for a spreadsheet's cell or, with named constants, a whole sheet as CSV.

The inputs are in row 2, from column A on.
"""

import csv
import io
from collections.abc import Mapping, Sequence
from itertools import zip_longest

from openpyxl.utils import get_column_letter

from udsr_cli.errors import UsageError
from udsr_cli.export.constants import Named
from udsr_cli.expression import operators as op
from udsr_cli.expression.formula import Formula

_MOST_CHARACTERS = 8192  # Excel's limit
# A spreadsheet reads -x^2 as (-x)^2 and a^b^c as (a^b)^c. So a sign binds least here, and it and
# a power take only atoms.
_SIGNED, _SUM, _PRODUCT, _POWER, _ATOM = range(5)
# The text, how tightly it binds, and how tightly each argument must, to go without brackets.
_OPERATORS: dict[int, tuple[str, int, *tuple[int, ...]]] = {
    op.ADD: ("{}+{}", _SUM, _SIGNED, _PRODUCT),
    op.SUB: ("{}-{}", _SUM, _SIGNED, _PRODUCT),
    op.MUL: ("{}*{}", _PRODUCT, _PRODUCT, _PRODUCT),
    op.DIV: ("{}/{}", _PRODUCT, _PRODUCT, _POWER),
    op.POW: ("{}^{}", _POWER, _ATOM, _ATOM),
    op.NEG: ("-{}", _SIGNED, _ATOM),
    op.SQUARE: ("{}^2", _POWER, _ATOM),
    op.RECIPROCAL: ("1/{}", _PRODUCT, _POWER),
}
_CALLS = {op.LOG: "LN({})", op.STEP: "IF({}>0,1,0)"}


def source(formula: Formula, variables: Mapping[str, str], target: str, named: Named) -> str:
    cells = list(map(input_cell, range(len(variables))))
    if named is None:
        return _cell_formula(formula, cells)
    column = get_column_letter(len(cells) + 4)
    cells += [f"${column}${row}" for row in range(2, len(named) + 2)]
    blank = [""] * len(variables)
    left = [
        [*map(_text, variables.values()), _text(target)],
        [*blank, _cell_formula(formula, cells)],
    ]
    right = [["", "constant", "value", "standard error"]] if named else []
    for each in named:
        error = "" if each.standard_error is None else _number(each.standard_error)
        right.append(["", _text(each.name), _number(each.value), error])
    sheet = io.StringIO()
    rows = ([*(a or [*blank, ""]), *(b or ())] for a, b in zip_longest(left, right))
    csv.writer(sheet, lineterminator="\n").writerows(rows)
    return sheet.getvalue().removesuffix("\n")


def input_cell(index: int) -> str:
    return f"{get_column_letter(index + 1)}2"


def _cell_formula(formula: Formula, cells: Sequence[str]) -> str:
    def operation(token: int, *arguments: tuple[str, int]) -> tuple[str, int]:
        if token not in _OPERATORS:
            call = _CALLS.get(token, op.token_name(token).upper() + "({})")
            return call.format(",".join(text for text, _ in arguments)), _ATOM
        layout, binding, *needs = _OPERATORS[token]
        pairs = zip(arguments, needs, strict=True)
        return layout.format(*(t if b >= need else f"({t})" for (t, b), need in pairs)), binding

    text, _ = formula.fold(
        lambda index: (cells[index], _ATOM),
        lambda value: (_number(value), _SIGNED if _number(value)[0] == "-" else _ATOM),
        operation,
    )
    if len(text) >= _MOST_CHARACTERS:
        raise UsageError(f"The formula is longer than a cell's {_MOST_CHARACTERS:,} characters.")
    return f"={text}"


def _number(value: float) -> str:
    return repr(float(value)).removesuffix(".0").upper()


def _text(name: str) -> str:
    """Whatever might be run, or read as a number, goes as a formula that is only that string."""
    name = "".join(c if c.isprintable() else " " for c in name)
    # Some spreadsheets split a row at semicolons too.
    is_word = name[:1].isalpha() and ";" not in name
    return name if is_word else '="' + name.replace('"', '""') + '"'
