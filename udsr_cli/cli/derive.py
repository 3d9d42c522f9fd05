"""`udsr derive`: quantities with their intervals, as CSV on standard output."""

import argparse
import csv
import re
import sys

from udsr_cli.cli.keys import allow_leading_minus, read_keys
from udsr_cli.data.cells import harmless
from udsr_cli.runs.deriving import COLUMNS, DeriveSettings, derive, remarks_on
from udsr_cli.runs.folder import RunFolder
from udsr_cli.runs.reassessment import with_errors
from udsr_cli.wording import printable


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
    keys = [word for word in arguments.words if re.match(r"[\w.]+=", word)]
    settings, folder = read_keys(DeriveSettings, keys), RunFolder(arguments.run)
    texts = [word for word in arguments.words if word not in keys]
    result = with_errors(folder, folder.read_result())
    rows = derive(result, folder.read_data(), texts, settings)
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(COLUMNS)
    for row in rows:
        cells = map(row.get, COLUMNS)
        writer.writerow(harmless(cell) if isinstance(cell, str) else cell for cell in cells)
    sys.stdout.flush()
    dated = (result.variables.day_counts(index) for index in sorted(result.best.model.inputs))
    for note in [*remarks_on(rows), *(f"Here {line}." for lines in dated for line in lines)]:
        print(printable(note), file=sys.stderr)
    return 0
