"""`udsr export`: a run's formula as source text, on standard output."""

import argparse
from dataclasses import dataclass

from udsr_cli.cli.keys import add_keys, read_keys
from udsr_cli.cli.printing import print_notes
from udsr_cli.export import FORMATS
from udsr_cli.export.groups import WITHOUT_LABELS
from udsr_cli.export.origins import with_comments
from udsr_cli.export.tex_letters import UNICODE_ONLY
from udsr_cli.runs.folder import RunFolder
from udsr_cli.runs.reassessment import with_errors
from udsr_cli.runs.series.variables import SeriesVariables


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
    add_keys(
        parser,
        f"format={'|'.join(FORMATS)}; named=true for constants by name, with their errors; "
        "size=N for the best of at most N nodes; rival=N; group=LABEL for that group alone",
    )


def run(arguments: argparse.Namespace) -> int:
    settings = read_keys(ExportSettings, arguments.keys)
    folder = RunFolder(arguments.run)
    result = folder.read_result()
    fit = result.pick(settings.size, settings.rival)
    if settings.named and not any(each.standard_error for each in fit.parameters):
        fit = with_errors(folder, result, fit).pick(settings.size, settings.rival)
    source = result.variables.export(fit, settings.format, settings.named, settings.group)
    if isinstance(result.variables, SeriesVariables) and (calendar := result.variables.calendar):
        time = result.variables.symbols[-1]
        counting = f"The time, {time}, is in {calendar['unit']} from {calendar['origin']}"
        source = with_comments(source, settings.format, [counting])
        print_notes(f"{counting}.")
    print(source, flush=True)
    if settings.format == "latex" and UNICODE_ONLY in source:
        print_notes(
            "pdfLaTeX lacks some of these characters, and prints their code points. XeLaTeX and "
            "LuaLaTeX print them, given a font that has them."
        )
    if settings.format == "latex" and fit.clipping:
        print_notes(f"In predictions, {fit.clipping}. The LaTeX leaves that out.")
    varies = any(each.varies for each in fit.parameters)
    if settings.format in WITHOUT_LABELS and varies and settings.group is None:
        print_notes("This is the typical formula. group=LABEL gives a group's own.")
    if settings.format == "spreadsheet" and not settings.named:
        from udsr_cli.export.to_spreadsheet import input_cell

        headers = list(result.variables.headers.values())
        for index in sorted(fit.model.inputs):
            print_notes(f"{input_cell(index)} is {headers[index]!r}.")
    for header, origin in result.variables.origins.items():
        given = "takes a date, and counts" if settings.format == "spreadsheet" else "is in"
        print_notes(f"{header!r} {given} days from {origin}.")
    return 0
