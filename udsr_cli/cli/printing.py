"""Plain output: CSV on standard output, and notes on standard error."""

import csv
import sys
from collections.abc import Iterable

from udsr_cli.wording import printable


def print_csv(rows: Iterable[Iterable[object]]) -> None:
    """Users' text in the `rows` must have passed through `harmless`."""
    csv.writer(sys.stdout, lineterminator="\n").writerows(rows)
    sys.stdout.flush()


def print_notes(*notes: str) -> None:
    for note in notes:
        print(printable(note), file=sys.stderr)
