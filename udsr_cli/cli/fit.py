"""`udsr fit`: the values and standard errors of the free names in the user's own formula."""

import argparse

from udsr_cli.cli.keys import add_keys, allow_leading_minus, is_key, read_keys
from udsr_cli.cli.out_folder import out_folder, take_out
from udsr_cli.cli.printing import print_notes
from udsr_cli.data.formats import read_columns
from udsr_cli.errors import UsageError
from udsr_cli.report.summary import answer_lines, detail_lines
from udsr_cli.runs.fit import fit
from udsr_cli.runs.settings import FitSettings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", metavar="DATA", help="a table")
    parser.add_argument(
        "formula",
        metavar="FORMULA",
        help='such as "a*exp(-b*t)": names that are no columns are fitted. Or model=ID, from '
        "`udsr models`",
    )
    add_keys(
        parser,
        "target, weights, errors, loss, start, seed, out, sheet, header and decimal; "
        "group and group_constants; trials with loss=binomial, exposure with loss=poisson; "
        'bounds, shape, domain, define and derive; time, for equations such as "x\' = -k*x"',
    )
    allow_leading_minus(parser)


def run(arguments: argparse.Namespace) -> int:
    text, keys = arguments.formula, arguments.keys
    has_model = any(each.startswith("model=") for each in (text, *keys))
    if has_model:
        if not is_key(text):
            raise UsageError("Give a formula or model=, not both.")
        keys = [text, *keys]
    out, keys = take_out(keys)
    folder = out_folder(out, "fit")
    settings = read_keys(FitSettings, keys)
    if has_model and len(settings.model) != 1:
        raise UsageError("fit takes one model. `udsr solve` compares a list of them.")
    text = settings.model[0] if settings.model else text
    result, _ = fit(*read_columns(arguments.data, settings), text, settings, folder, print_notes)
    print_notes(*result.notes)
    print(*answer_lines(result), *detail_lines(result), "", sep="\n")
    print(f"Saved in {folder}")
    return 0
