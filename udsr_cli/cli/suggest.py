"""`udsr suggest`: the inputs to measure next, as CSV on standard output."""

import argparse
from dataclasses import dataclass, field

from udsr_cli.cli.keys import add_keys, read_keys
from udsr_cli.cli.printing import print_csv
from udsr_cli.data.cells import harmless
from udsr_cli.posterior.design import as_columns
from udsr_cli.runs.folder import RunFolder
from udsr_cli.runs.reassessment import with_errors


@dataclass
class SuggestSettings:
    # How many points.
    n: int = 5
    # Where they may lie: `{x: [0, 100]}`, or between two dates. Other inputs keep the run's
    # `domain`, or their ranges.
    domain: dict[str, list[str]] = field(default_factory=dict)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("run", metavar="RUN", help="a run folder")
    add_keys(
        parser,
        'n=5 for the number of points; "domain={x: [0, 100]}" for where they may lie',
    )


def run(arguments: argparse.Namespace) -> int:
    settings = read_keys(SuggestSettings, arguments.keys)
    folder = RunFolder(arguments.run)
    result = with_errors(folder, folder.read_result())
    domain = folder.read_settings().domain | result.variables.read_domain(settings.domain)
    columns = result.variables.as_written(as_columns(result.suggest(settings.n, domain)))
    rows = [columns, *zip(*columns.values(), strict=True)]
    print_csv([harmless(c) if isinstance(c, str) else f"{c:.12g}" for c in row] for row in rows)
    return 0
