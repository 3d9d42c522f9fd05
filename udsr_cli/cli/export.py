"""`udsr export`: a run's formula as source text, on standard output."""

import argparse
import sys
from dataclasses import dataclass

from udsr_cli.cli.keys import read_keys
from udsr_cli.errors import UsageError
from udsr_cli.export import FORMATS, export
from udsr_cli.export.groups import WITHOUT_LABELS, export_groups
from udsr_cli.export.systems import export_system
from udsr_cli.export.tex_letters import UNICODE_ONLY
from udsr_cli.runs.folder import RunFolder
from udsr_cli.runs.forms import constants_of, forms_of, named_groups
from udsr_cli.runs.groups import grouped_form, place_of
from udsr_cli.runs.members import member_of
from udsr_cli.runs.result import Member, Result, Rival
from udsr_cli.runs.series.result import SystemMember
from udsr_cli.runs.upgrading import rival_of


@dataclass
class ExportSettings:
    # The language to write. `udsr export --help` lists them.
    format: str = "sympy"
    # Call the constants by name, and give their errors.
    named: bool = False
    # Use the most accurate formula with at most so many nodes.
    size: int | None = None
    # Use this rival, counted from 1.
    rival: int | None = None
    # A label: write that group's formula alone.
    group: str | None = None


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("run", metavar="RUN", help="a run folder")
    parser.add_argument(
        "keys",
        nargs="*",
        default=[],
        metavar="key=value",
        help=f"format={'|'.join(FORMATS)}; named=true for constants by name, with their errors; "
        "size=N for the best of at most N nodes; rival=N; group=LABEL for that group alone",
    )


def run(arguments: argparse.Namespace) -> int:
    settings, folder = read_keys(ExportSettings, arguments.keys), RunFolder(arguments.run)
    result = folder.read_result()
    member = member_of(result, settings.size, settings.rival)
    rival = rival_of(folder, result, member) if settings.named else None
    source = _source(result, member, rival, settings)
    print(source, flush=True)
    if settings.format == "latex" and UNICODE_ONLY in source:
        print(
            "pdfLaTeX lacks some of these characters, and prints their code points. XeLaTeX and "
            "LuaLaTeX print them, given a font that has them.",
            file=sys.stderr,
        )
    if settings.format in WITHOUT_LABELS and member.by_group and settings.group is None:
        print("This is the typical formula. group=LABEL gives a group's own.", file=sys.stderr)
    if settings.format == "spreadsheet" and not settings.named:
        from udsr_cli.export.to_spreadsheet import input_cell

        headers = list(result.variables.values())
        for index in sorted(member.formula.variables):
            print(f"{input_cell(index)} is {headers[index]!r}.", file=sys.stderr)
    return 0


def _source(result: Result, member: Member, rival: Rival | None, settings: ExportSettings) -> str:
    """With a rival, the constants go by the names of its parameters."""
    formulas, named, format = member.formulas, None, settings.format
    if rival:
        formulas, named = forms_of(rival, len(result.symbols)), constants_of(rival, result.symbols)
    if isinstance(member, SystemMember):
        if settings.group is not None:
            raise UsageError("All trajectories have the same equations, so leave group= out.")
        return export_system(formulas, member.order, format, result.variables, named)
    # Programs name the column that was fitted. A reader is told what the formula gives.
    target = result.predicted if format in ("latex", "spreadsheet") else result.target
    if settings.group is not None:
        place = place_of(result, settings.group)
        if rival:
            named = constants_of(rival, result.symbols, result.labels[place])
        elif member.by_group:
            formulas = [member.by_group[place]]
    elif result.group is not None:
        grouped = named_groups(result, rival) if rival else grouped_form(result, member)
        return export_groups(grouped, format, result.variables, target)
    return export(formulas[0], format, result.variables, target, named)
