"""The order in which the families are tried: the cheapest and likeliest first."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import Enum, auto

from udsr_cli.expression.formula import variable
from udsr_cli.fitting.closed_forms.settings import ClosedFormSettings
from udsr_cli.fitting.closed_forms.survey import View, survey
from udsr_cli.fitting.problem import Rows

WAVES = ("sin", "cos")


class Method(Enum):
    POWER_PRODUCT = auto()
    POLYNOMIAL = auto()
    NULL_VECTOR = auto()
    LATTICE = auto()


class Arguments(Enum):
    """What the functions are applied to."""

    INPUTS = auto()
    COMPOUNDS = auto()
    RATES = auto()


@dataclass(frozen=True)
class Attempt:
    method: Method
    view: View
    transform: str = "identity"
    functions: tuple[str, ...] = ()
    arguments: Arguments = Arguments.INPUTS
    rational: bool = True
    centred: bool = False
    rounds: int = 4
    # Many rows with the problem's own weights, for noisy data; otherwise few, for exact data.
    thorough: bool = False


def attempts(rows: Rows, settings: ClosedFormSettings) -> Iterator[Attempt]:
    """What the settings leave of the plan. It depends on the rows alone, so it can be replayed."""
    switches = {
        Method.POWER_PRODUCT: settings.power_products,
        Method.POLYNOMIAL: True,
        Method.NULL_VECTOR: settings.sparse_sums or settings.rational,
        Method.LATTICE: settings.sparse_sums or settings.rational,
    }
    for attempt in _plan(rows, settings):
        functions = tuple(name for name in attempt.functions if name in settings.functions)
        if (
            switches[attempt.method]
            and attempt.transform in ("identity", *settings.transforms)
            and (functions or not attempt.functions or attempt.transform == "log")
            and (settings.rates or attempt.arguments is not Arguments.RATES)
            and (settings.centring or not attempt.centred)
        ):
            rational = attempt.rational and settings.rational
            yield replace(attempt, functions=functions, rational=rational)


def _plan(rows: Rows, settings: ClosedFormSettings) -> Iterator[Attempt]:
    everything = View(tuple(map(variable, range(rows.X.shape[1]))))
    # Under the robust loss each attempt leaves out what the best formula so far calls outliers.
    repeats = 3 if rows.robust else 1
    yield from [Attempt(Method.POWER_PRODUCT, everything)] * repeats
    yield from [Attempt(Method.POLYNOMIAL, everything)] * repeats

    view, *wider = survey(rows, settings.power_products)
    null, lattice = Attempt(Method.NULL_VECTOR, view), Attempt(Method.LATTICE, view)
    plain = replace(lattice, rational=False)
    rare = [name for name in settings.transforms if name not in ("square", "log", "reciprocal")]

    yield null
    yield replace(null, centred=True)
    yield replace(null, transform="square")
    yield from [plain] * repeats
    yield replace(plain, transform="log", functions=("log",))
    yield from [lattice] * repeats
    yield replace(lattice, functions=WAVES)
    yield replace(lattice, transform="square")
    yield from (replace(null, transform=name) for name in ("log", *rare))
    yield replace(plain, centred=True)
    yield replace(plain, functions=WAVES, arguments=Arguments.COMPOUNDS)
    yield replace(lattice, functions=("exp", "log"))
    yield replace(lattice, functions=("exp",), arguments=Arguments.RATES, rounds=2)
    yield replace(plain, functions=WAVES, arguments=Arguments.RATES, rounds=2)
    yield replace(lattice, thorough=True)
    yield from (replace(plain, transform=name, rounds=2) for name in ("reciprocal", *rare))
    yield replace(plain, functions=("exp", "log"), arguments=Arguments.COMPOUNDS)
    yield replace(lattice, functions=WAVES, arguments=Arguments.COMPOUNDS)
    yield replace(plain, transform="square", functions=WAVES, arguments=Arguments.COMPOUNDS)
    for other in wider:
        yield replace(null, view=other)
        yield replace(lattice, view=other)
        yield replace(lattice, view=other, transform="square")
        yield replace(plain, view=other, functions=WAVES)
