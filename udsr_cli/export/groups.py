"""Exporting a formula whose constants vary by group. Labels are only ever written as strings."""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from udsr_cli.export import check, export, to_r
from udsr_cli.export.constants import Named, symbols_with
from udsr_cli.export.tex_maths import maths_terms
from udsr_cli.export.tex_symbols import symbol, text
from udsr_cli.export.to_c import c_expression
from udsr_cli.export.to_latex import measured, tabular, with_interval
from udsr_cli.export.to_python import NAMESPACES, call_on_columns, module_head
from udsr_cli.expression.formula import Formula, constant, variable
from udsr_cli.expression.printing import portable
from udsr_cli.models.curve import Curve
from udsr_cli.models.parameter import Parameter

# These have no place for a label, so they get the typical formula.
WITHOUT_LABELS = ("sympy", "spreadsheet")

# The rule of `clean_labels` and `places_of` in data/labels.py, which a test holds it to.
_LOOK_UP = r'''
def _meaning(label):
    if " | " in label:
        return " | ".join(map(_meaning, label.split(" | ")))
    pattern = r"(-?)0*([0-9]+)(?:(?:\.|,(?!...$))([0-9]*?)0*)?"
    if len(label) < 40 and (number := re.fullmatch(pattern, label)):
        return ".".join(number.groups(""))
    return label.lower() if label.lower() in ("true", "false") else label


@functools.lru_cache(maxsize=None, typed=True)
def constants(label):
    """A group's CONSTANTS, or the typical ones. 1.0 finds the label 1, and the like."""
    label = "" if label is None else unicodedata.normalize("NFC", " ".join(str(label).split()))
    label = re.sub(r"(?<=-\d\d)[ T]00:00:00(\.0+)?(?=$| \| )", "", label)
    if label in GROUPS:
        return GROUPS[label]
    alike = [known for known in GROUPS if _meaning(known) == _meaning(label)]
    return GROUPS[alike[0]] if len(alike) == 1 else TYPICAL


def _constants_by_row(groups, rows):
    groups = groups.tolist() if hasattr(groups, "tolist") else groups
    if isinstance(groups, str) or not hasattr(groups, "__len__"):
        groups = [groups] * rows
    if len(groups) != rows:
        raise ValueError(f"There are {len(groups)} labels for {rows} rows.")
    return [constants(label) for label in groups]
'''

_PREDICT = '''
def predict(X, groups=None):
    """X is a DataFrame, or an array with the columns in the order of INPUTS.

    `groups` is one label, or one for each row. By default it is a DataFrame's column GROUP.
    Labels from several columns are joined by " | ", as their headers are in GROUP.
    """
    names = {{" ".join(str(name).split()): name for name in getattr(X, "columns", ())}}
    if groups is None and GROUP in names:
        groups = X[names[GROUP]]
    elif groups is None and set(GROUP.split(" | ")) <= set(names):
        rows = X[[names[each] for each in GROUP.split(" | ")]].itertuples(index=False)
        groups = [" | ".join(map(str, row)) for row in rows]
    X = {space}.asarray(X[INPUTS] if hasattr(X, "columns") else X, dtype={space}.float64)
    C = {space}.array(_constants_by_row(groups, len(X))).reshape(len(X), len(CONSTANTS))
    return {space}.zeros(len(X)) + {call}'''

_PREDICT_IN_TORCH = '''
def predict(X, groups=None):
    """X has the columns in the order of INPUTS. `groups` is one label, or one for each row."""
    X = torch.as_tensor(X, dtype=torch.float64)
    C = X.new_tensor(_constants_by_row(groups, len(X))).reshape(len(X), len(CONSTANTS))
    return X.new_zeros(len(X)) + {call}


class Model(torch.nn.Module):
    def forward(self, X, groups=None):
        return predict(X, groups)'''


@dataclass(frozen=True)
class Grouped:
    formula: Formula  # its variables are the inputs, the constants that vary, and those of `shared`
    typical: tuple[Parameter, ...]  # of those that vary
    by_label: Mapping[str, tuple[Parameter, ...]]
    header: str
    shared: Named = None

    @staticmethod
    def of(
        curve: Curve,
        parameters: list[Parameter],
        labels: Sequence[str],
        header: str,
        first: int,
        named: bool,
    ) -> Grouped:
        """For a curve in `first` inputs. Unless `named`, the shared parameters become numbers."""
        own = [each for each in parameters if each.varies]
        shared = [each for each in parameters if not each.varies]
        places = {each.name: variable(first + k) for k, each in enumerate(own + shared)}
        meanings = [places[p.name] if named or p.varies else constant(p.value) for p in parameters]
        formula = curve.symbolic(first).substitute([*map(variable, range(first)), *meanings])
        by_label = {label: tuple(p.by_group[g] for p in own) for g, label in enumerate(labels)}
        return Grouped(formula, tuple(own), by_label, header, shared if named else None)

    @property
    def names(self) -> list[str]:
        return [each.name for each in self.typical]

    @property
    def values(self) -> dict[str, tuple[float, ...]]:
        return {label: tuple(c.value for c in own) for label, own in self.by_label.items()}


def export_groups(grouped: Grouped, format: str, variables: Mapping[str, str], target: str) -> str:
    check(format, symbols_with([*variables, *grouped.names], grouped.shared))
    if format in NAMESPACES:
        return _python(grouped, variables, target, format)
    if format == "r":
        groups = grouped.typical, grouped.header, grouped.values
        formula = portable(grouped.formula)
        return to_r.with_groups(formula, variables, target, grouped.shared, *groups)
    if format == "latex" and grouped.names:
        return _latex(grouped, variables, target)
    if grouped.shared is None:
        meanings = [*map(variable, range(len(variables)))]
        meanings += [constant(each.value) for each in grouped.typical]
        typical = export(grouped.formula.substitute(meanings), format, variables, target)
    else:
        named = *grouped.typical, *grouped.shared
        typical = export(grouped.formula, format, variables, target, named)
    return _c(grouped, len(variables), typical) if format == "c" else typical


def _python(grouped: Grouped, variables: Mapping[str, str], target: str, library: str) -> str:
    formula = portable(grouped.formula)
    head = module_head(formula, variables, target, grouped.shared, library, grouped.names)
    head = head.replace(
        "\nimport ", "\nimport functools\nimport re\nimport unicodedata\n\nimport ", 1
    )
    call = call_on_columns(formula, len(variables), len(grouped.names))
    predict = _PREDICT_IN_TORCH if library == "torch" else _PREDICT
    return "\n".join(
        [
            f"{head}GROUP = {grouped.header!r}",
            f"CONSTANTS = {grouped.names!r}",
            f"TYPICAL = {tuple(each.value for each in grouped.typical)!r}",
            "GROUPS = {",
            *(f"    {label!r}: {values!r}," for label, values in grouped.values.items()),
            "}\n",
            _LOOK_UP,
            predict.format(call=call, space=NAMESPACES[library]),
        ]
    )


def _c(grouped: Grouped, first: int, typical: str) -> str:
    places = [*(f"x[{i}]" for i in range(first)), *(f"c[{i}]" for i in range(len(grouped.names)))]
    rows = (
        f"        {{{_c_string(label)}, {{{', '.join(map(repr, values))}}}}},"
        for label, values in grouped.values.items()
    )
    body = c_expression(portable(grouped.formula), places, grouped.shared)
    entry = f"struct {{ const char *label; double c[{len(grouped.names)}]; }}"
    look_up = [
        f"    // c holds {json.dumps(grouped.names)}.",
        f"    static const {entry} groups[] = {{",
        *rows,
        "    };",
        "    for (size_t i = 0; label && i < sizeof groups / sizeof *groups; i++) {",
        "        if (strcmp(label, groups[i].label) == 0) {",
        "            const double *c = groups[i].c;",
        f"            return {body};",
        "        }",
        "    }",
    ]
    return "\n".join(
        [
            typical.replace("\n", "\n#include <string.h>\n", 1),
            "",
            f"// With the constants of a label in {json.dumps(grouped.header)}, in UTF-8.",
            "// Any other label, or NULL, gets the typical ones, which predict has.",
            "double predict_group(const double *x, const char *label) {",
            *(look_up if grouped.names else ["    (void)label;"]),
            "    return predict(x);",
            "}",
        ]
    )


def _c_string(text: str) -> str:
    """An octal escape ends after three digits, and a bare ? could start a trigraph."""
    plain = set(range(32, 127)) - set(b'"\\?')
    return '"' + "".join(chr(b) if b in plain else f"\\{b:03o}" for b in text.encode()) + '"'


def _latex(grouped: Grouped, variables: Mapping[str, str], target: str) -> str:
    names = [symbol(name, is_parameter=True) for name in grouped.names]
    if grouped.shared is not None:
        form = export(
            grouped.formula, "latex", variables, target, [*grouped.typical, *grouped.shared]
        )
        cell = with_interval if len(names) <= 2 else measured  # as far as a page is wide
        header = [text(grouped.header), *(f"${name}$" for name in names)]
        rows = ([text(label), *map(cell, own)] for label, own in grouped.by_label.items())
        return f"{form}\n{tabular([header, *rows])}"

    def row(label: str, own: Iterable[Parameter]) -> str:
        return " & ".join([text(label), *(export(constant(c.value), "latex", {}, "") for c in own)])

    form = " ".join(maths_terms(grouped.formula, [*map(symbol, variables), *names]))
    lines = [
        " & ".join([text(grouped.header), *names]) + r" \\ \hline",
        *(row(label, own) + r" \\" for label, own in grouped.by_label.items()),
        r"\hline " + row("typical", grouped.typical),
    ]
    columns = "l" + "r" * len(grouped.names)
    return "\n".join([rf"{form} \qquad \begin{{array}}{{{columns}}}", *lines, r"\end{array}"])
