"""SRBench's protocol: from a problem and a seed to the rows that a solver and the judge get."""

import math
from dataclasses import dataclass, replace
from itertools import count, islice
from pathlib import Path

import numpy as np

from udsr_cli.benchmark.cases import Case, Input, LabCase, Measured, TableFile
from udsr_cli.benchmark.pmlb_cache import read_table, table_path
from udsr_cli.benchmark.synthetic import draw_synthetic
from udsr_cli.benchmark.twins import twin
from udsr_cli.data.formats import read_columns
from udsr_cli.data.reading import select_table
from udsr_cli.data.settings import TableSettings
from udsr_cli.data.table import Table
from udsr_cli.errors import UsageError
from udsr_cli.expression.formula import Floats, Formula, constant, variable
from udsr_cli.expression.parsing import parse

SRBENCH_SEEDS = (23654, 15795, 860, 5390, 16850, 29910, 4426, 21962, 14423, 28020)
TEST_SHARE = 0.25
MAX_TABLE_ROWS = 10_000  # to train on
DRAWN_TEST_ROWS = 2500
FRESH_ROWS = 2000
LAB_ROWS = 50
LAB_NOISE = 0.02  # in proportion to each value
LAB_DECADES = 2  # by which a unit may differ from the law's own


@dataclass(frozen=True, eq=False)
class Instance:
    """A solver may see `names`, `X`, `y`, `units` and `target`. The rest is the judge's."""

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
    sized_law: Formula | None = None  # in the place of the law, sets how long an answer may be
    scale: str | None = None  # of a measured table's residuals; None for any other problem
    target: str | None = None  # a measured table's last header


def make_instance(
    case: Case,
    seed: int = 0,
    noise: float = 0.0,
    irrelevant: int = 0,
    rescale: int = 0,
    cache: Path = Path(),
    test_scale: float = 1.0,
    lab: str = "off",
    twins: bool = False,
) -> Instance:
    """Seeds 0 to 9 stand for SRBench's ten. `cache` is the folder of PMLB tables.

    `irrelevant` columns are added, and each column is multiplied by a power of ten up to
    10^±`rescale`. Each option has its own random stream, so that it leaves the others' draws alone.
    """
    seed = SRBENCH_SEEDS[seed] if seed < len(SRBENCH_SEEDS) else seed
    rng, noise_rng, irrelevant_rng, rescale_rng, lab_rng, twin_rng = case.streams(seed, 6)
    if isinstance(case, Measured):
        return _measured(case, cache, rng)
    if isinstance(case, LabCase) and lab == "off":
        lab = "on"
    if case.table or case.is_black_box:
        instance = _from_table(case, seed, cache, rng)
    elif case.formula:
        case = case if lab == "off" else replace(case, rows=LAB_ROWS)
        instance = _drawn(case, test_scale, rng, twin_rng if twins else None)
    else:
        law, *rows = draw_synthetic(case, test_scale, rng)
        instance = _of_law(law, _numbered(rows[0]), *rows)
    if lab != "off":
        instance = _in_the_lab(instance, lab == "on", lab_rng)
    if noise:
        deviation = noise * math.sqrt(np.mean(instance.y**2))
        y = instance.y + noise_rng.normal(0, deviation, len(instance.y))
        instance = replace(instance, y=y, noisy=True)
    if irrelevant:
        instance = _with_irrelevant_columns(instance, irrelevant, irrelevant_rng)
    if rescale:
        powers = rescale_rng.integers(-rescale, rescale + 1, len(instance.names))
        instance = _rescaled(instance, powers)
    return instance


def _drawn(
    case: Case, test_scale: float, rng: np.random.Generator, twin_rng: np.random.Generator | None
) -> Instance:
    assert case.formula is not None
    names = tuple(each.name for each in case.inputs)
    law = parse(case.formula, names)
    if twin_rng:
        law = twin(law, _rows_where_defined(case, law, 10_000, twin_rng), twin_rng)
    scaled = (replace(i, low=test_scale * i.low, high=test_scale * i.high) for i in case.inputs)
    X = _rows_where_defined(case, law, case.rows, rng)
    X_test = _rows_where_defined(replace(case, inputs=tuple(scaled)), law, DRAWN_TEST_ROWS, rng)
    instance = _of_law(law, names, X, X_test, _rows_where_defined(case, law, FRESH_ROWS, rng))
    given = {each.name: each.unit for each in case.inputs} | {"target": case.unit}
    units = {name: unit for name, unit in given.items() if unit}
    return replace(instance, units=units if len(units) == len(given) else None)


def _of_law(
    law: Formula, names: tuple[str, ...], X: Floats, X_test: Floats, X_fresh: Floats
) -> Instance:
    return Instance(names, X, law.evaluate(X), X_test, law.evaluate(X_test), X_fresh, law)


def _numbered(X: Floats) -> tuple[str, ...]:
    return tuple(f"x{i + 1}" for i in range(X.shape[1]))


def _rows_where_defined(case: Case, law: Formula, rows: int, rng: np.random.Generator) -> Floats:
    X = np.empty((0, len(case.inputs)))
    for _ in range(20):
        drawn = case.draw(rows, rng)
        X = np.vstack([X, drawn[np.isfinite(law.evaluate(drawn))]])
        if len(X) >= rows:
            return X[:rows]
    raise UsageError(f"The law {case.name} is undefined on nearly all of its inputs' ranges.")


def _from_table(case: Case, seed: int, cache: Path, rng: np.random.Generator) -> Instance:
    if isinstance(case, TableFile):
        table = _read_file(case.path)
        X, y, headers = table.X, table.y, list(table.symbols)
    else:
        X, y, headers = read_table(str(case.table), cache)
    # This is the split that scikit-learn's train_test_split makes for SRBench.
    order = np.random.RandomState(seed).permutation(len(y))
    test, train = np.split(order, [math.ceil(TEST_SHARE * len(y))])
    if len(test) < 2:
        raise UsageError(f"A table of {len(y)} rows is too short to be split for a test.")
    train = train[:MAX_TABLE_ROWS]
    if case.formula is not None:
        law = parse(case.formula, headers)
        # The rows lie on a few trajectories, where a wrong formula could agree with the law.
        box = tuple(map(Input, headers, X.min(axis=0), X.max(axis=0)))
        fresh = _rows_where_defined(replace(case, inputs=box), law, FRESH_ROWS, rng)
        return Instance(tuple(headers), X[train], y[train], X[test], y[test], fresh, law)
    deviations = X[train].std(axis=0)
    X = (X - X[train].mean(axis=0)) / np.where(deviations > 0, deviations, 1)
    offset, scale = float(y[train].mean()), float(y[train].std()) or 1.0
    rows = X[train], (y[train] - offset) / scale, X[test], y[test], X[:0]
    return Instance(_numbered(X), *rows, y_offset=offset, y_scale=scale)


def _read_file(path: Path) -> Table:
    """The last column is the target."""
    columns, notes = read_columns(path, TableSettings())
    return select_table(columns, notes, TableSettings(target=columns[-1].header or None))


def _measured(case: Measured, cache: Path, rng: np.random.Generator) -> Instance:
    """The solver gets every row, so the test rows are the same ones."""
    assert case.formula is not None
    table = _read_file(case.path or table_path(str(case.table), cache))
    X, y, fitted = table.X, table.y, dict(case.fitted)
    form = parse(case.formula, [*table.symbols, *fitted])
    law = form.substitute([*map(variable, range(X.shape[1])), *map(constant, fitted.values())])
    if unused := [name for i, name in enumerate(fitted, X.shape[1]) if i not in form.variables]:
        raise UsageError(f"`fitted` has {unused[0]!r}, which is no constant of the law.")
    values = law.evaluate(X)
    if not np.isfinite(values).all() or not np.ptp(X, axis=0).any():
        raise UsageError("The law must be defined on every row, and the rows must differ.")
    if case.scale == "log" and min(y.min(), values.min()) <= 0:
        raise UsageError("With `scale: log`, the target and the law must be above 0.")
    starts, ends = between_neighbours(X)
    each = rng.integers(len(starts), size=FRESH_ROWS)
    fresh = starts[each] + rng.random((FRESH_ROWS, 1)) * (ends - starts)[each]
    fresh = fresh[np.isfinite(law.evaluate(fresh))]
    instance = Instance(table.symbols, X, y, X, y, fresh, law, noisy=True, scale=case.scale)
    return replace(instance, target=table.target)


def without_far_end(instance: Instance, share: float) -> Instance:
    """A measured table whose test rows are the last `share` of its leading input's range.

    That is the input with the greatest rank correlation with the target.
    """
    from scipy.stats import rankdata

    X, y = instance.X, instance.y
    varied = [column for column in X.T if np.ptp(column)]
    x = max(varied, key=lambda column: abs(np.corrcoef(rankdata(column), rankdata(y))[0, 1]))
    is_far = x > x.max() - share * np.ptp(x)
    return replace(instance, X=X[~is_far], y=y[~is_far], X_test=X[is_far], y_test=y[is_far])


def between_neighbours(X: Floats) -> tuple[Floats, Floats]:
    """The ends of the shortest stretches that join all rows, with distances in ranks."""
    from scipy.sparse.csgraph import minimum_spanning_tree
    from scipy.spatial import distance_matrix

    X = np.unique(X, axis=0)
    X = X[np.linspace(0, len(X) - 1, min(len(X), FRESH_ROWS)).round().astype(int)]
    ranks = np.column_stack([np.sort(column).searchsorted(column) for column in X.T])
    starts, ends = minimum_spanning_tree(distance_matrix(ranks, ranks)).nonzero()
    return X[starts], X[ends]


def _in_the_lab(instance: Instance, scaled: bool, rng: np.random.Generator) -> Instance:
    """Few rows with proportional noise and, if `scaled`, in arbitrary units."""
    X, y = instance.X[:LAB_ROWS], instance.y[:LAB_ROWS]
    plain = replace(instance, X=X, y=y * rng.normal(1, LAB_NOISE, len(y)), noisy=True)
    powers = rng.uniform(-LAB_DECADES, LAB_DECADES, X.shape[1] + 1)
    lab = _rescaled(plain, powers[1:])
    factor = float(10 ** powers[0])
    assert lab.law is not None
    lab = replace(lab, y=factor * lab.y, y_test=factor * lab.y_test, law=factor * lab.law)
    # A solver cannot know that the units are natural, so it may spend scale constants on both.
    return replace(lab if scaled else plain, sized_law=lab.law)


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


def _rescaled(instance: Instance, powers: np.ndarray) -> Instance:
    factors = 10.0**powers
    originals = [
        variable(i) * 10.0**-p if p else variable(i) for i, p in enumerate(powers.tolist())
    ]
    return replace(
        instance,
        X=instance.X * factors,
        X_test=instance.X_test * factors,
        X_fresh=instance.X_fresh * factors,
        law=instance.law.substitute(originals) if instance.law else None,
    )
