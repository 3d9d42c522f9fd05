"""Weights files: safetensors, with the model's config, tokens and training record in the header."""

import json
import zlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numpy as np

from udsr_cli.errors import UsageError, damage_reported, require_known_format
from udsr_cli.files import write_atomically

FORMAT_VERSION = 1
WEIGHTS = "weights.safetensors"  # in the run folder of `udsr pretrain`
SHIPPED = Path(__file__).with_name("shipped")

T = TypeVar("T")


@dataclass(frozen=True)
class Weights:
    model: str  # controller or transformer
    config: dict[str, Any]  # what builds the network
    tokens: list[str]  # the name of each of the network's tokens, since numbers may change
    training: dict[str, Any]
    arrays: dict[str, np.ndarray]


def save_weights(path: Path, weights: Weights) -> None:
    from safetensors.numpy import save

    header = {name: value for name, value in vars(weights).items() if name != "arrays"}
    text = json.dumps({"format_version": FORMAT_VERSION, **header})
    metadata = {"udsr": text, "crc32": _checksum(text, weights.arrays)}
    write_atomically(path, save(weights.arrays, metadata))


def load_weights(path: Path, model: str) -> Weights:
    """`path` is a weights file, or the run folder of a `udsr pretrain`."""
    from safetensors import safe_open

    path = _file_of(path)
    with reading(path), safe_open(path, "numpy") as file:
        metadata = file.metadata() or {}
        if "udsr" not in metadata:
            raise ValueError("udsr did not write it")
        header = json.loads(metadata["udsr"])
        require_known_format(path, header["format_version"], FORMAT_VERSION)
        arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        if metadata["crc32"] != _checksum(metadata["udsr"], arrays):
            raise ValueError("its checksum is wrong")
        if header["model"] != model:
            raise UsageError(f"{path} holds a {header['model']}, not a {model}.")
        return Weights(model, header["config"], header["tokens"], header["training"], arrays)


def shared(load: Callable[..., T], path: Path, *options: str) -> T:
    """`load(path, *options)`, once for all the sub-problems and islands of a process."""
    status = _file_of(path).stat()
    version = status.st_ino, status.st_mtime_ns, status.st_size  # training may replace the file
    return cast(T, _loaded(load, path, options, version))


@lru_cache(maxsize=3)  # the most that one run has
def _loaded(load: Callable[..., object], path: Path, options: tuple[str, ...], _: object) -> object:
    return load(path, *options)


def _file_of(path: Path) -> Path:
    path = path / WEIGHTS if path.is_dir() else path
    if not path.is_file():
        raise UsageError(f"There is no weights file {path}.")
    return path


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Around code that takes a weights file's content on trust, such as building its network."""
    from safetensors import SafetensorError

    fault = "damaged, or is not a weights file"
    with damage_reported(path, SafetensorError, OSError, RuntimeError, fault=fault):
        yield


def _checksum(header: str, arrays: Mapping[str, np.ndarray]) -> str:
    """Safetensors has none, and a flipped bit would give a network that is quietly worse."""
    total = zlib.crc32(header.encode())
    for name in sorted(arrays):
        total = zlib.crc32(arrays[name].tobytes(), total)
    return str(total)
