"""`udsr fit`: the values and standard errors of the free names in the user's own formula."""

import argparse
import re
import sys

from udsr_cli.cli.config import take_out
from udsr_cli.cli.display import answer_line, parameter_lines
from udsr_cli.cli.keys import read_keys
from udsr_cli.proposers.warm_up import prepare_kernels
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
    settings = read_keys(FitSettings, keys)
    prepare_kernels("fit", lambda line: print(line, file=sys.stderr))
    result = fit(arguments.data, arguments.formula, settings, folder)
    for note in result.notes:
        print(note, file=sys.stderr)
    print(
        answer_line(result), *(f"  {line}" for line in parameter_lines(result.rivals[0])), sep="\n"
    )
    print(f"R² {result.best.r2:.6g}, RMSE {result.best.rmse:.4g}")
    print(f"Saved in {folder}")
    return 0
