"""Shape constraints, such as increasing(x), and the verdict on whether a formula keeps them.

A few sample points reject most formulas. For the rest a proof is tried, and failing that many
more points.
"""

from __future__ import annotations

import hashlib
import math
from collections.abc import Hashable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from udsr_cli.errors import UsageError
from udsr_cli.expression.domain import Domain
from udsr_cli.expression.family import CurveFamily
from udsr_cli.expression.formula import Floats, Formula
from udsr_cli.expression.shape_proofs import prove_defined, prove_shape
from udsr_cli.expression.shape_samples import ShapeSample
from udsr_cli.expression.shape_settings import Shape, ShapeSettings, read_shapes

PROVED, SAMPLED = "proved", "sampled"
_COARSE = 256  # sample points, for a first look
_MEDIUM = 2048  # for each of many curves
_FINE = 65_536  # for a curve by itself
_ONE_BY_ONE = 16  # curves. More are examined at once, as a family.
_REMEMBERED = 4096  # verdicts
# Noise puts rows beyond a bound too, but not by this many standard errors.
_PLAINLY = 4.0


class ShapeConstraints:
    def __init__(self, shapes: Sequence[Shape], domain: Domain) -> None:
        self.shapes, self.domain = shapes, domain
        # Each proposer's front asks about the same formulas.
        self._known: dict[Hashable, dict[str, str] | None] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return ShapeConstraints, (self.shapes, self.domain)

    @staticmethod
    def from_settings(
        settings: ShapeSettings, inputs: Mapping[str, int], X: Floats | None
    ) -> ShapeConstraints | None:
        """None if no shape is asked for. Without the rows, it only checks the settings."""
        shapes, ends = read_shapes(settings, None if X is None else inputs)
        if not shapes or X is None:
            return None
        return ShapeConstraints(shapes, Domain.around(X, ends))

    @cached_property
    def coarse(self) -> ShapeSample:
        """Enough points to turn away most formulas, in microseconds."""
        return ShapeSample(self.shapes, self.domain, _COARSE * min(len(self.domain.lows), 2))

    @cached_property
    def _medium(self) -> ShapeSample:
        return ShapeSample(self.shapes, self.domain, _MEDIUM)

    @cached_property
    def _fine(self) -> ShapeSample:
        return ShapeSample(self.shapes, self.domain, _FINE)

    @property
    def bounds(self) -> tuple[float, float]:
        """The lowest and the highest value that the formula may take."""
        ends = [(-math.inf, math.inf), *((s.low, s.high) for s in self.shapes if not s.order)]
        return max(low for low, _ in ends), min(high for _, high in ends)

    def verdicts(self, formula: Formula) -> dict[str, str] | None:
        """For each shape, PROVED or SAMPLED. None if the formula breaks one, or is undefined."""
        return self._cached_verdicts(CurveFamily(formula, np.empty((1, 0))))

    def joint_verdicts(self, curves: Sequence[Formula]) -> dict[str, str] | None:
        """The verdicts on curves of one form: a shape is proved only if it is for each."""
        if len(curves) > _ONE_BY_ONE:
            return self.verdicts(curves[0]) and self._cached_verdicts(self._family(curves))
        found: dict[str, str] = {}
        for verdicts in map(self.verdicts, curves):
            if verdicts is None:
                return None
            found |= {k: v for k, v in verdicts.items() if found.get(k, PROVED) == PROVED}
        return found

    def pass_coarse_sample(self, curves: Sequence[Formula]) -> bool:
        """Whether curves of one form all pass on a few points."""
        return all(self.coarse.each_passes(self._family(curves)))

    def each_keeps(self, curves: Sequence[Formula]) -> Iterator[bool]:
        """For each of these curves of one form. If they are many, it goes by sample points."""
        family = self._family(curves)
        if len(family.constants) > _ONE_BY_ONE:
            return self._medium.each_passes(family)
        return (self.verdicts(curve) is not None for curve in curves)

    def in_words(self, symbols: Sequence[str]) -> str:
        """A note that says over which ranges the shapes hold."""
        ends = list(zip(symbols, self.domain.lows, self.domain.highs, strict=True))
        ranges = ", ".join(f"{name} from {low:g} to {high:g}" for name, low, high in ends[:12])
        return f"The shapes hold for {ranges}{', ...' if len(ends) > 12 else '.'}"

    def check_data(self, X: Floats, y: Floats) -> None:
        """Refuse bounds that the target's mean, or most of its rows, plainly lie beyond."""
        y = y[self.domain.holds(X)]
        if len(y) <= 2:
            return
        for shape in (shape for shape in self.shapes if not shape.order):
            beyond = np.maximum(shape.low - y, y - shape.high) > 0
            miss = max(shape.low - y.mean(), y.mean() - shape.high)
            errors = _PLAINLY / math.sqrt(len(y))
            is_plain = miss > errors * y.std(ddof=1) or beyond.mean() > (1 + errors) / 2
            if is_plain and beyond.mean() > 0.5:
                raise UsageError(
                    f"The data contradict the shape {shape.text}: the target runs from "
                    f"{y.min():g} to {y.max():g}, and {beyond.sum()} of {len(y)} rows break it."
                )

    def _family(self, curves: Sequence[Formula]) -> CurveFamily:
        return CurveFamily.of(curves, len(self.domain.lows))

    def _cached_verdicts(self, family: CurveFamily) -> dict[str, str] | None:
        key = family.formula, hashlib.sha256(family.constants.tobytes()).digest()
        verdicts = self._known[key] if key in self._known else self._examine(family)
        if len(self._known) >= _REMEMBERED:
            self._known.clear()
        self._known[key] = verdicts
        return verdicts

    @np.errstate(all="ignore")
    def _examine(self, family: CurveFamily) -> dict[str, str] | None:
        if not all(self.coarse.each_passes(family)):
            return None
        if (is_defined := prove_defined(family, self.domain)) is False:
            return None
        verdicts = {}
        for shape in self.shapes:
            if (finding := prove_shape(family, shape, self.domain, bool(is_defined))) is False:
                return None
            verdicts[shape.text] = PROVED if finding and is_defined else SAMPLED
        if SAMPLED not in verdicts.values():
            return verdicts
        sample = self._fine if len(family.constants) == 1 else self._medium
        return verdicts if all(sample.each_passes(family)) else None
