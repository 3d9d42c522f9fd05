"""A formula or a system as functions in base R. Headers and labels are written as strings."""

from collections.abc import Iterable, Mapping, Sequence

from udsr_cli.export.constants import Named, remark, symbols_with
from udsr_cli.export.tex_letters import greek_name
from udsr_cli.expression import operators as op
from udsr_cli.expression.formula import Formula
from udsr_cli.expression.printing import to_text
from udsr_cli.models.parameter import Parameter

_RESERVED = (
    "if else repeat while function for next break in TRUE FALSE NULL Inf NaN NA NA_integer_ "
    "NA_real_ NA_character_ NA_complex_"
)
_CALLS = {
    op.MIN: "pmin({})",
    op.MAX: "pmax({})",
    op.STEP: "as.numeric({} > 0)",
    op.ERF: "(2*stats::pnorm(sqrt(2)*({})) - 1)",
}
_COLUMN = """\
  column <- function(header) {
    found <- intersect(c(header, make.names(header)), names(newdata))
    if (length(found) == 0) stop("newdata has no column ", header)
    newdata[[found[1]]]
  }"""
# read.csv turns the label 1.0 into the number 1, and true into TRUE.
_LOOK_UP = """\
  known <- labels
  if (is.numeric(groups)) known <- suppressWarnings(as.numeric(labels))
  if (is.logical(groups)) known <- as.logical(labels)
  known[known %in% known[duplicated(known)]] <- NA
  if (!is.numeric(groups)) groups <- trimws(groups)
  row <- match(groups, known, nomatch = nrow(constants), incomparables = NA)
  if (any(row == nrow(constants))) warning("New or missing labels get the typical constants.")"""


def source(formula: Formula, variables: Mapping[str, str], target: str, named: Named) -> str:
    return with_groups(formula, variables, target, named, (), "", {})


def with_groups(
    formula: Formula,
    variables: Mapping[str, str],
    target: str,
    shared: Named,
    typical: Sequence[Parameter],
    header: str,
    by_label: Mapping[str, Sequence[float]],
) -> str:
    """The formula's variables are the inputs, the constants that vary, and those of `shared`."""
    parameters = [*typical, *(shared or ())]
    names = _identifiers(symbols_with(variables, parameters))
    used = [(names[i], h) for i, h in enumerate(variables.values()) if i in formula.variables]
    # A product is a double, and fails for text, factors and dates.
    arguments = [f"{name} = 1 * column({_string(header)})" for name, header in used]
    head = "newdata"
    look_up = []
    if typical:
        own = names[len(variables) :][: len(typical)]
        arguments += [f"{name} = constants[row, {k}]" for k, name in enumerate(own, 1)]
        columns = [f"column({_string(each)})" for each in header.split(" | ")]
        joined = f'paste({", ".join(columns)}, sep = " | ")'  # as labels from several columns are
        head += f", groups = {joined if columns[1:] else columns[0]}"
        rows = (*by_label.values(), [each.value for each in typical])
        look_up = [
            f"  labels <- {_vector(map(_string, by_label))}",
            f"  # {', '.join(own)} for each label, and then for a typical group.",
            "  constants <- rbind(",
            ",\n".join(f"    {_vector(map(repr, row))}" for row in rows),
            "  )",
            _LOOK_UP,
        ]
    signature = _signature([name for name, _ in used], names[len(variables) :], parameters)
    return "\n".join(
        [
            f"# A formula for {_string(target)}, exported by udsr.",
            f"law <- function({signature}) {{",
            f"  {_expression(formula, names)}",
            "}\n",
            "# A value for each row of a data frame, whose columns are found by name.",
            f"predict_law <- function({head}) {{",
            _COLUMN,
            *look_up,
            f"  rep_len(law({', '.join(arguments)}), nrow(newdata))",
            "}",
        ]
    )


def system(rates: Sequence[Formula], variables: Mapping[str, str], named: Named) -> str:
    """`variables` are the states, the drives and time."""
    count = len(rates)
    headers = list(map(_string, variables.values()))
    names = _identifiers(symbols_with(variables, named))
    inputs, drives = names[: len(headers)], headers[count:-1]
    sources = [f"y[[{i + 1}]]" for i in range(count)]
    sources += [*(f"drives[[{i + 1}]](t)" for i in range(len(drives))), "t"]
    given = ", ".join(f"{name} = {place}" for name, place in zip(inputs, sources, strict=True))
    lines = [
        "# Differential equations, exported by udsr.",
        f"rates <- function({_signature(inputs, names[len(headers) :], named or ())}) {{",
        "  c(",
        ",\n".join(f"    {_expression(rate, names)}" for rate in rates),
        "  )",
        "}\n",
        f"# For deSolve::ode. y holds {', '.join(headers[:count])}, and t is {headers[-1]}.",
    ]
    if named:
        lines.append("# parms may give any of the constants another value, by name.")
    if drives:
        lines.append(f"# drives is a list with a function of time for each of {', '.join(drives)}.")
    lines += [
        f"rhs <- function(t, y, parms = NULL{', drives' if drives else ''}) {{",
        f"  list(do.call(rates, c(list({given}), parms)))",
        "}",
    ]
    return "\n".join(lines)


def _expression(formula: Formula, names: Sequence[str]) -> str:
    """R keeps functions apart from numbers, so no name hides one."""
    return to_text(formula, names, calls=_CALLS).replace("**", "^")


def _signature(inputs: Sequence[str], names: Sequence[str], named: Sequence[Parameter]) -> str:
    if not named:
        return ", ".join(inputs)
    lines = [f"  {name}," for name in inputs]
    for name, each in zip(names, named, strict=True):
        comma = "" if name == names[-1] else ","
        lines.append(f"  {name} = {each.value!r}{comma}  # {remark(each)}")
    return "\n".join(["", *lines, ""])


def _identifiers(symbols: Sequence[str]) -> list[str]:
    """The symbols as R names. One that R might refuse is respelled, and ends in `.POSITION`."""
    names = []
    for place, name in enumerate(symbols, 1):
        if not name.isascii() or name[0] == "_" or name in _RESERVED.split():
            plain = "".join(c if c.isascii() else greek_name(c) or "" for c in name)
            name = f"{plain.lstrip('_0123456789') or 'x'}.{place}"
        names.append(name)
    return names


def _vector(items: Iterable[str]) -> str:
    return f"c({', '.join(items)})"


def _string(text: str) -> str:
    """In ASCII and on one line, so that it also stays within a comment. R allows no NUL."""
    plain = set(map(chr, range(32, 127))) - set('"\\')
    return '"' + "".join(c if c in plain else f"\\U{{{ord(c) or 32:x}}}" for c in text) + '"'
