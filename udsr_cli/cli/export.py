"""`udsr export`: a run's formula as source text, on standard output."""

import argparse
from dataclasses import dataclass

from udsr_cli.cli.keys import read_keys
from udsr_cli.expression.export import FORMATS, export
from udsr_cli.stages.folder import RunFolder
from udsr_cli.stages.members import member_of


@dataclass
class ExportSettings:
    format: str = "sympy"
    size: int | None = None
    rival: int | None = None


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("run", metavar="RUN", help="a run folder")
    parser.add_argument(
        "keys",
        nargs="*",
        default=[],
        metavar="key=value",
        help=f"format={'|'.join(FORMATS)}; size=N for the best of at most N nodes; rival=N",
    )


def run(arguments: argparse.Namespace) -> int:
    settings = read_keys(ExportSettings, arguments.keys)
    result = RunFolder(arguments.run).read_result()
    formula = member_of(result, settings.size, settings.rival).formula
    print(export(formula, settings.format, result.variables, result.target), flush=True)
    return 0
