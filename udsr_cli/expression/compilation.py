"""How kernels are compiled, and where the machine code is kept.

Numba's own cache goes by one file's path and age, so it misses an edit to a kernel that another
file inlines. Ours is a folder named for the hash of every kernel source, the versions and the
processor. Stale code is never found, and the install itself may be read-only.
"""

import hashlib
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import llvmlite.binding
import numba

from udsr_cli.expression.linking import PartCompiler, ProgramCompiler
from udsr_cli.files import cache_root

F = TypeVar("F", bound=Callable[..., Any])

# Kernels allocate nothing, so they need no reference counts, which would cost more than the
# arithmetic on short rows. Full fast-math would remove the checks for NaN.
_OPTIONS = {"error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
# The files that kernels are made from, although they take nothing from this one.
_INGREDIENTS = ("compilation", "linking", "lanes", "row_loops", "vector_math", "operators")


def kernel(function: F) -> F:
    """A function that only other kernels call."""
    return _compile(function, no_cpython_wrapper=True)


def inlined(function: F) -> F:
    """A small kernel that is merged into its callers."""
    return _compile(function, no_cpython_wrapper=True, forceinline=True)


def pasted(function: F) -> F:
    """A kernel that is copied into its caller as source. Only such a one may return a view."""
    return _compile(function, inline="always")


def entry_point(function: F) -> F:
    """A kernel that Python calls. It releases the GIL, and is cached on disk."""
    previous = numba.config.CACHE_LOCATOR_CLASSES
    numba.config.CACHE_LOCATOR_CLASSES = f"{__name__}.{_Locator.__name__}"
    try:
        return _compile(function, cache=True, nogil=True, pipeline_class=ProgramCompiler)
    finally:
        numba.config.CACHE_LOCATOR_CLASSES = previous


def _compile(function: F, **options: Any) -> F:
    options = {"fastmath": {"contract"}, "pipeline_class": PartCompiler, **_OPTIONS, **options}
    return cast(F, numba.njit(**options)(function))


def source_digest(package: Path) -> str:
    """A hash of the files that kernels are made from: those that name this module, and a few more.

    A kernel must take its constants from these files alone.
    """
    digest = hashlib.sha256()
    for path in sorted(package.rglob("*.py")):
        source = path.read_bytes()
        if path.stem in _INGREDIENTS or __name__.encode() in source:
            digest.update(source)
    return digest.hexdigest()


@cache
def _fingerprint() -> str:
    processor = llvmlite.binding.get_host_cpu_name(), llvmlite.binding.get_host_cpu_features()
    parts = source_digest(Path(__file__).parents[1]), numba.__version__, sys.version, processor
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:20]


def cache_folder() -> Path:
    return cache_root() / "kernels" / _fingerprint()


class _Locator:
    """Numba's cache locator protocol."""

    @classmethod
    def from_function(cls, function: Callable[..., Any], source_path: str) -> "_Locator":
        return cls()

    def ensure_cache_path(self) -> None:
        cache_folder().mkdir(parents=True, exist_ok=True)

    def get_cache_path(self) -> str:
        return str(cache_folder())

    def get_source_stamp(self) -> str:
        return _fingerprint()

    def get_disambiguator(self) -> str:
        return "kernel"
