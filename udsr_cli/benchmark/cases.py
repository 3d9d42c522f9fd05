"""The kinds of benchmark problem, as a suite defines them, before any rows are drawn."""

import zlib
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from udsr_cli.expression.formula import Floats, Formula
from udsr_cli.expression.parsing import parse


@dataclass(frozen=True)
class Input:
    name: str
    low: float
    high: float
    log_spaced: bool = False
    unit: str | None = None

    def draw(self, count: int, rng: np.random.Generator) -> Floats:
        if self.log_spaced:
            return self.low * (self.high / self.low) ** rng.random(count)
        return rng.uniform(self.low, self.high, count)


@dataclass(frozen=True)
class Case:
    """One problem of a suite: a law with ranges, a law with a PMLB table, or a table alone.

    With none of these it is synthetic: a law that is generated from its name. Stored records
    know their case by a hash of its repr, so these classes keep their names and fields.
    """

    name: str
    group: str  # the part of its suite that reports show separately
    formula: str | None = None
    inputs: tuple[Input, ...] = ()
    unit: str | None = None
    rows: int = 1000  # to train on, where they are drawn
    table: str | None = None

    @property
    def is_black_box(self) -> bool:
        """Whether it is a table with no law."""
        return self.formula is None and (self.table is not None or isinstance(self, TableFile))

    def draw(self, count: int, rng: np.random.Generator) -> Floats:
        """Rows of the inputs, from their ranges."""
        return np.column_stack([each.draw(count, rng) for each in self.inputs])

    def streams(self, seed: int, count: int) -> list[np.random.Generator]:
        """Independent generators, which depend only on the seed and the problem's name."""
        return np.random.default_rng([seed, zlib.crc32(self.name.encode())]).spawn(count)


@dataclass(frozen=True)
class LabCase(Case):
    """A law whose rows are drawn as under lab=on, even with lab=off."""


@dataclass(frozen=True)
class TableFile(Case):
    """A user's file with no law. Like a `Measured` one, it is known by what it holds."""

    path: Path = field(default=Path(), repr=False)
    checksum: str = ""


@dataclass(frozen=True)
class Measured(Case):
    """A table of measurements, from PMLB or a file, and the law that its field accepts."""

    fitted: tuple[tuple[str, float], ...] = ()  # the law's constants
    scale: str = "linear"  # or "log", on which residuals are taken
    # A table is known by what its file holds, and not by where it lies.
    path: Path | None = field(default=None, repr=False)
    checksum: str = ""


@dataclass(frozen=True)
class SystemCase(Case):
    """A system of differential equations with known rates."""

    rates: tuple[str, ...] = ()  # of x0, x1, ...
    starts: tuple[tuple[float, ...], ...] = ()  # to train on, and to test on

    @property
    def names(self) -> tuple[str, ...]:
        return *(f"x{i}" for i in range(len(self.rates))), "t"

    @property
    def laws(self) -> list[Formula]:
        return [parse(rate, self.names) for rate in self.rates]
