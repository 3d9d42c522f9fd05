"""Downloads PMLB's tables and reads them, in a folder with the `pmlb` package's layout."""

import gzip
import hashlib
import zlib
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import yaml

from udsr_cli.errors import UsageError
from udsr_cli.expression.formula import Floats
from udsr_cli.files import write_atomically

DOWNLOAD_TIMEOUT = 30
# PMLB renames tables on its main branch. Tables newer than this release have checksums instead.
RELEASE = "v1.0.1.post3"
CHECKSUMS = Path(__file__).parent / "lists" / "checksums.yaml"


def table_path(name: str, cache: Path) -> Path:
    return cache / name / f"{name}.tsv.gz"


def checksum(content: bytes) -> str:
    """SHA-256 of a .tsv.gz file's headers and its numbers in float32, in the headers' sorted order.

    So it is the same however the file was compressed, and its numbers were printed.
    """
    header, *lines = gzip.decompress(content).decode().splitlines()
    names = header.split("\t")
    if len(values := np.loadtxt(lines, ndmin=2).T) != len(names):
        raise ValueError("the rows do not match the header")
    columns = values[np.argsort(names)].astype("<f4")
    return hashlib.sha256("\t".join(sorted(names)).encode() + columns.tobytes()).hexdigest()


def download_missing(names: Iterable[str], cache: Path, url: str | None) -> None:
    """`pmlb`'s own download has no time-out, is not atomic and knows no Strogatz table."""
    from http.client import HTTPException
    from urllib.request import urlopen

    missing = [name for name in dict.fromkeys(names) if not table_path(name, cache).is_file()]
    for done, name in enumerate(missing):
        if url is None:
            raise _missing(missing, cache, "downloads are off")
        from pmlb import dataset_names

        expected = yaml.safe_load(CHECKSUMS.read_bytes()).get(name)
        revision = RELEASE if name in dataset_names and not expected else "master"
        address = f"{url.replace('{revision}', revision).rstrip('/')}/{name}/{name}.tsv.gz"
        try:
            with urlopen(address, timeout=DOWNLOAD_TIMEOUT) as response:
                content = response.read()
            gzip.decompress(content)  # a proxy's error page must not enter the cache
            if expected and checksum(content) != expected:
                raise ValueError("it differs from the table that udsr's suite was made with")
            table_path(name, cache).parent.mkdir(parents=True, exist_ok=True)
            write_atomically(table_path(name, cache), content)
        except (OSError, HTTPException, EOFError, ValueError, zlib.error) as error:
            raise _missing(missing[done:], cache, f"fetching {address} failed: {error}") from error


def read_table(name: str, cache: Path) -> tuple[Floats, Floats, list[str]]:
    """The inputs, the target and the inputs' names. Never uses the network."""
    from pmlb import fetch_data

    path = table_path(name, cache)
    if not path.is_file():
        raise _missing([name], cache, "it was not downloaded")
    try:
        frame = fetch_data(name, local_cache_dir=str(cache), dropna=False).dropna()
        y = frame.pop("target").to_numpy(np.float64)
        return frame.to_numpy(np.float64), y, list(frame.columns)
    except (OSError, EOFError, KeyError, ValueError, zlib.error) as error:
        raise UsageError(f"{path} is not a PMLB table ({error}). Delete or replace it.") from error


def _missing(names: list[str], cache: Path, reason: str) -> UsageError:
    return UsageError(
        f"The cache lacks these PMLB tables, and {reason}.\n  {', '.join(names)}\n"
        f"Copy datasets/NAME/NAME.tsv.gz from the EpistasisLab/pmlb repository to "
        f"{table_path('NAME', cache)}, or set pmlb.cache to a folder that has them."
    )
