"""Laws solved for one of their inputs, on the rows that the original law gives."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import yaml

from udsr_cli.benchmark.cases import Case
from udsr_cli.expression.formula import Floats
from udsr_cli.expression.parsing import parse

VALUE = "f"  # the name of the input that holds the original law's value


@dataclass(frozen=True)
class InvertedCase(Case):
    """The input `VALUE` has the place and the range of the one that is now the target."""

    original: str = ""
    original_names: tuple[str, ...] = ()

    def draw(self, count: int, rng: np.random.Generator) -> Floats:
        X = super().draw(count, rng)
        place = [each.name for each in self.inputs].index(VALUE)
        X[:, place] = parse(self.original, self.original_names).evaluate(X)
        return X


def inverted(law: Case, target: str, solution: str) -> InvertedCase:
    """The law with its input `target` as the target, which the formula `solution` gives."""
    names = tuple(each.name for each in law.inputs)
    place = names.index(target)
    inputs = list(law.inputs)
    inputs[place] = replace(inputs[place], name=VALUE, unit=law.unit)
    return InvertedCase(
        f"{law.name}-{target}",
        "inverted",
        solution,
        tuple(inputs),
        law.inputs[place].unit,
        law.rows,
        original=str(law.formula),
        original_names=names,
    )


def inverted_cases(laws: Sequence[Case], path: Path) -> list[Case]:
    """Those of the laws that a list from `scripts/invert_laws.py` solves."""
    solved = yaml.safe_load(path.read_bytes())
    return [inverted(law, **solved[law.name]) for law in laws if law.name in solved]
