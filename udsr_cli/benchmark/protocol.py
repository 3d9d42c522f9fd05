"""SRBench's protocol: from a problem and a seed to the rows that a solver and the judge get."""

import math
import zlib
from dataclasses import dataclass, replace
from itertools import count, islice
from pathlib import Path

import numpy as np

from udsr_cli.benchmark.laws import Case, Input
from udsr_cli.benchmark.pmlb_cache import read_table
from udsr_cli.errors import UsageError
from udsr_cli.expression.formula import Floats, Formula, variable
from udsr_cli.expression.parsing import parse

SRBENCH_SEEDS = (23654, 15795, 860, 5390, 16850, 29910, 4426, 21962, 14423, 28020)
TEST_SHARE = 0.25
MAX_TABLE_ROWS = 10_000  # to train on
DRAWN_TEST_ROWS = 2500
FRESH_ROWS = 2000


@dataclass(frozen=True, eq=False)
class Instance:
    """A solver may see `names`, `X`, `y` and `units`. The rest is the judge's."""

    names: tuple[str, ...]
    X: Floats
    y: Floats
    X_test: Floats
    y_test: Floats  # free of noise, and never standardised
    X_fresh: Floats  # drawn over the inputs' whole ranges; no rows where there is no law
    law: Formula | None = None
    noisy: bool = False
    units: dict[str, str] | None = None  # of each input, and of "target"
    y_offset: float = 0.0  # a model of y predicts y_offset + y_scale · its value
    y_scale: float = 1.0


def make_instance(
    case: Case,
    seed: int = 0,
    noise: float = 0.0,
    irrelevant: int = 0,
    rescale: int = 0,
    cache: Path = Path(),
    test_scale: float = 1.0,
) -> Instance:
    """Seeds 0 to 9 stand for SRBench's ten. `cache` is the folder of PMLB tables.

    `irrelevant` columns are added, and each column is multiplied by a power of ten up to
    10^±`rescale`. Each option has its own random stream, so that it leaves the others' draws alone.
    """
    seed = SRBENCH_SEEDS[seed] if seed < len(SRBENCH_SEEDS) else seed
    streams = np.random.default_rng([seed, zlib.crc32(case.name.encode())]).spawn(4)
    if case.table:
        instance = _from_table(case, seed, cache, streams[0])
    else:
        instance = (
            _drawn(case, streams[0]) if case.formula else _generated(case, test_scale, streams[0])
        )
    if noise:
        deviation = noise * math.sqrt(np.mean(instance.y**2))
        y = instance.y + streams[1].normal(0, deviation, len(instance.y))
        instance = replace(instance, y=y, noisy=True)
    if irrelevant:
        instance = _with_irrelevant_columns(instance, irrelevant, streams[2])
    if rescale:
        powers = streams[3].integers(-rescale, rescale + 1, len(instance.names))
        instance = _rescaled(instance, powers.tolist())
    return instance


def _drawn(case: Case, rng: np.random.Generator) -> Instance:
    assert case.formula is not None
    names = tuple(each.name for each in case.inputs)
    law = parse(case.formula, names)
    X, X_test, X_fresh = (
        _rows_where_defined(case, law, case.inputs, rows, rng)
        for rows in (case.rows, DRAWN_TEST_ROWS, FRESH_ROWS)
    )
    given = {each.name: each.unit for each in case.inputs} | {"target": case.unit}
    units = {name: unit for name, unit in given.items() if unit}
    return Instance(
        *(names, X, law.evaluate(X), X_test, law.evaluate(X_test), X_fresh, law),
        units=units if len(units) == len(given) else None,
    )


def _generated(case: Case, test_scale: float, rng: np.random.Generator) -> Instance:
    from udsr_cli.benchmark.synthetic import draw_synthetic

    law, X, X_test, X_fresh = draw_synthetic(case, test_scale, rng)
    names = tuple(f"x{i + 1}" for i in range(X.shape[1]))
    return Instance(names, X, law.evaluate(X), X_test, law.evaluate(X_test), X_fresh, law)


def _rows_where_defined(
    case: Case, law: Formula, inputs: tuple[Input, ...], rows: int, rng: np.random.Generator
) -> Floats:
    X = np.empty((0, len(inputs)))
    for _ in range(20):
        drawn = np.column_stack([each.draw(rows, rng) for each in inputs])
        X = np.vstack([X, drawn[np.isfinite(law.evaluate(drawn))]])
        if len(X) >= rows:
            return X[:rows]
    raise UsageError(f"The law {case.name} is undefined on nearly all of its inputs' ranges.")


def _from_table(case: Case, seed: int, cache: Path, rng: np.random.Generator) -> Instance:
    assert case.table is not None
    X, y, headers = read_table(case.table, cache)
    # This is the split that scikit-learn's train_test_split makes for SRBench.
    order = np.random.RandomState(seed).permutation(len(y))
    test, train = np.split(order, [math.ceil(TEST_SHARE * len(y))])
    train = train[:MAX_TABLE_ROWS]
    if case.formula is not None:
        law = parse(case.formula, headers)
        # The rows lie on a few trajectories, where a wrong formula could agree with the law.
        box = tuple(map(Input, headers, X.min(axis=0), X.max(axis=0)))
        fresh = _rows_where_defined(case, law, box, FRESH_ROWS, rng)
        return Instance(tuple(headers), X[train], y[train], X[test], y[test], fresh, law)
    deviations = X[train].std(axis=0)
    X = (X - X[train].mean(axis=0)) / np.where(deviations > 0, deviations, 1)
    offset, scale = float(y[train].mean()), float(y[train].std()) or 1.0
    names = tuple(f"x{i + 1}" for i in range(len(headers)))
    return Instance(
        *(names, X[train], (y[train] - offset) / scale, X[test], y[test], X[:0]),
        y_offset=offset,
        y_scale=scale,
    )


def _with_irrelevant_columns(instance: Instance, added: int, rng: np.random.Generator) -> Instance:
    """Each is a real column shuffled, at a random place, so that only the target gives it away."""
    width = len(instance.names)
    sources = rng.integers(width, size=added)
    order = rng.permutation(width + added)
    unused = (name for i in count(1) if (name := f"extra{i}") not in instance.names)
    names = (*instance.names, *islice(unused, added))

    def widened(X: Floats) -> Floats:
        return np.column_stack([X, rng.permuted(X[:, sources], axis=0)])[:, order]

    law, units = instance.law, instance.units
    if units:
        units = units | {names[width + i]: units[names[s]] for i, s in enumerate(sources)}
    return replace(
        instance,
        names=tuple(names[i] for i in order),
        X=widened(instance.X),
        X_test=widened(instance.X_test),
        X_fresh=widened(instance.X_fresh),
        law=law.substitute([variable(i) for i in np.argsort(order)]) if law else None,
        units=units,
    )


def _rescaled(instance: Instance, powers: list[int]) -> Instance:
    factors = 10.0 ** np.array(powers)
    originals = [variable(i) * 10.0**-p if p else variable(i) for i, p in enumerate(powers)]
    return replace(
        instance,
        X=instance.X * factors,
        X_test=instance.X_test * factors,
        X_fresh=instance.X_fresh * factors,
        law=instance.law.substitute(originals) if instance.law else None,
    )
