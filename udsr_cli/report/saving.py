"""Writing a report's files. They replace an earlier report's, and never any other file."""

import re
from itertools import chain, count
from pathlib import Path

from udsr_cli.files import write_atomically

# What every release has put near the start of such a file. A CSV of no trials is one empty line.
_MARKS = {
    ".html": re.compile(rb"<header><small>udsr report"),
    ".csv": re.compile(rb"\Asuite,configuration,.*\bfolder,seed,problem,group,|\A\r\n\Z"),
    # A drawing program that saves the figure again keeps our name, but writes its own start.
    ".svg": re.compile(rb'(?s)\A<\?xml version="1.0" encoding="utf-8"[^>]*>\n<!DOC.*>udsr report<'),
}
_HEAD_BYTES = 65_536


def save_report(wanted: Path, content: str | bytes) -> Path:
    """Returns the path that was written: `wanted`, or report-2.html and so on if that is taken."""
    others = (wanted.with_stem(f"{wanted.stem}-{number}") for number in count(2))
    path = next(filter(_may_be_replaced, chain([wanted], others)))
    write_atomically(path, content)
    return path


def _may_be_replaced(path: Path) -> bool:
    if path.is_symlink() or not path.is_file():
        return not (path.is_symlink() or path.exists())
    with path.open("rb") as file:
        return _MARKS[path.suffix].search(file.read(_HEAD_BYTES)) is not None
