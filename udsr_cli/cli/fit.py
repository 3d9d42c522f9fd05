"""`udsr fit`: the values and standard errors of the free names in the user's own formula."""

import argparse
import re
import sys

from udsr_cli.cli.config import take_out
from udsr_cli.cli.display import answer_line
from udsr_cli.cli.keys import read_keys
from udsr_cli.inference.parametric.uncertainty import with_error
from udsr_cli.stages.fit import FitSettings, fit


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", metavar="DATA", help="a table")
    parser.add_argument(
        "formula",
        metavar="FORMULA",
        help='such as "a*exp(-b*t)": names that are no columns are fitted',
    )
    parser.add_argument(
        "keys",
        nargs="*",
        default=[],
        metavar="key=value",
        help="target, weights, errors, loss, start, seed, out, sheet, header and decimal",
    )
    # Otherwise a formula such as -a*t would be taken for an option.
    parser._negative_number_matcher = re.compile(r"-(?!h$|-)")


def run(arguments: argparse.Namespace) -> int:
    folder, keys = take_out(arguments.keys, "fit")
    result = fit(arguments.data, arguments.formula, read_keys(FitSettings, keys), folder)
    for note in result.notes:
        print(note, file=sys.stderr)
    best, width = result.best, max(map(len, result.parameters), default=0)
    print(answer_line(result))
    for name, fitted in result.parameters.items():
        print(f"  {name:<{width}} = {with_error(**fitted)}")
    print(f"R² {best.r2:.6g}, RMSE {best.rmse:.4g}")
    print(f"Saved in {folder}")
    return 0
