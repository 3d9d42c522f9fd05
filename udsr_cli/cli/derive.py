"""`udsr derive`: quantities with their intervals, as CSV on standard output."""

import argparse

from udsr_cli.cli.keys import allow_leading_minus, is_key, read_keys
from udsr_cli.cli.printing import print_csv, print_notes
from udsr_cli.data.cells import harmless
from udsr_cli.runs.deriving import COLUMNS, DeriveSettings, derive
from udsr_cli.runs.folder import RunFolder
from udsr_cli.runs.reassessment import with_errors
from udsr_cli.runs.remarks import remarks_on


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("run", metavar="RUN", help="a run folder")
    parser.add_argument(
        "words",
        nargs="*",
        default=[],
        metavar="QUANTITY",
        help="a formula in the parameters and in value(x), slope(x), x_at(y), ec(p), peak, "
        "peak_at, fwhm and area(a, b). A group is named as in K[treated]. Or a key: level=0.95, "
        'rival=N, "domain={x: [0, 100]}", along=COLUMN, "at={T: 300}"',
    )
    allow_leading_minus(parser)


def run(arguments: argparse.Namespace) -> int:
    settings = read_keys(DeriveSettings, list(filter(is_key, arguments.words)))
    texts = [word for word in arguments.words if not is_key(word)]
    folder = RunFolder(arguments.run)
    result = with_errors(folder, folder.read_result())
    rows = derive(result, folder.read_data(), texts, settings)
    cells = ([harmless(c) if isinstance(c, str) else c for c in map(r.get, COLUMNS)] for r in rows)
    print_csv([COLUMNS, *cells])
    dates = result.variables.date_legend(result.best.model.inputs)
    print_notes(*remarks_on(rows), *(f"Here {line}." for line in dates))
    return 0
