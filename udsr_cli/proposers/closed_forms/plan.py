"""The list of attempts at a closed form, in order: the cheapest and likeliest first."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import Enum, auto

from udsr_cli.expression.formula import variable
from udsr_cli.likelihoods.rows import Rows
from udsr_cli.proposers.closed_forms.settings import FUNCTIONS, ClosedFormSettings
from udsr_cli.proposers.closed_forms.survey import View, survey

SINUSOIDS = ("sin", "cos")
# Under the other rare transforms, only the null vector is tried.
_WORTH_A_SEARCH = ("reciprocal", "log1m", "logit", "log1p_reciprocal", "atanh", "sin", "cos", "tan")


class Technique(Enum):
    EXACT_POWER_PRODUCT = auto()
    POWER_PRODUCT = auto()
    LINEAR_MODELS = auto()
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
    """One technique, on one transform of the target, with some inputs and functions of them."""

    technique: Technique
    view: View
    transform: str = "identity"
    functions: tuple[str, ...] = ()
    arguments: Arguments = Arguments.INPUTS
    rational: bool = True
    centred: bool = False  # see `atoms.centred`
    rounds: int = 4  # of the lattice search


def attempts(rows: Rows, settings: ClosedFormSettings) -> Iterator[Attempt]:
    """What the settings leave of the plan. It depends on the rows alone, so it can be replayed."""
    switches = {
        Technique.EXACT_POWER_PRODUCT: settings.power_products,
        Technique.POWER_PRODUCT: settings.power_products,
        Technique.LINEAR_MODELS: settings.sparse_sums,
        Technique.POLYNOMIAL: True,
        Technique.NULL_VECTOR: settings.sparse_sums or settings.rational,
        Technique.LATTICE: settings.sparse_sums or settings.rational,
    }
    for attempt in _plan(rows, settings):
        functions = tuple(name for name in attempt.functions if name in settings.functions)
        if (
            switches[attempt.technique]
            and attempt.transform in ("identity", *settings.transforms)
            and (functions or not attempt.functions)
            and (settings.rates or attempt.arguments is not Arguments.RATES)
            and (settings.centring or not attempt.centred)
        ):
            rational = attempt.rational and settings.rational
            yield replace(attempt, functions=functions, rational=rational)


def _plan(rows: Rows, settings: ClosedFormSettings) -> Iterator[Attempt]:
    everything = View(tuple(map(variable, range(rows.X.shape[1]))))
    # Scoring an approximation takes longer than finding an exact law, so those go first.
    yield Attempt(Technique.EXACT_POWER_PRODUCT, everything)
    narrowest, *wider = survey(rows, settings.power_products)
    yield from _null_vectors(narrowest)
    # Under the robust loss each attempt leaves out what the best formula so far calls outliers.
    repeats = 3 if rows.robust else 1
    yield from [Attempt(Technique.POWER_PRODUCT, everything)] * repeats
    yield from [Attempt(Technique.POLYNOMIAL, everything)] * repeats
    yield Attempt(Technique.LINEAR_MODELS, everything)

    if rows.robust:
        yield from _null_vectors(narrowest)
    yield from _likely(narrowest, repeats)
    # The survey can be wrong about what to leave out.
    for view in wider:
        yield Attempt(Technique.NULL_VECTOR, view)
        yield Attempt(Technique.NULL_VECTOR, view, "square")
    yield from _less_likely(narrowest, settings)
    for view in wider[:2]:
        yield Attempt(Technique.LATTICE, view)
        yield Attempt(Technique.LATTICE, view, functions=SINUSOIDS, rounds=3)


def _null_vectors(view: View) -> Iterator[Attempt]:
    null = Attempt(Technique.NULL_VECTOR, view)
    yield from (null, replace(null, centred=True), replace(null, transform="square"))


def _likely(view: View, repeats: int) -> Iterator[Attempt]:
    lattice = Attempt(Technique.LATTICE, view)
    plain = replace(lattice, rational=False)
    yield from [plain] * repeats
    yield replace(plain, transform="log", rounds=3)
    yield from [replace(lattice, rounds=3)] * repeats
    yield replace(lattice, transform="square", rounds=3)
    yield replace(plain, functions=SINUSOIDS, rounds=3)


def _less_likely(view: View, settings: ClosedFormSettings) -> Iterator[Attempt]:
    null, lattice = Attempt(Technique.NULL_VECTOR, view), Attempt(Technique.LATTICE, view)
    plain = replace(lattice, rational=False)
    rare = [name for name in settings.transforms if name not in ("square", "log", "reciprocal")]
    yield from (replace(null, transform=name) for name in ("log", *rare))
    yield from (replace(plain, transform=name, rounds=2) for name in _WORTH_A_SEARCH)
    yield replace(lattice, transform="exp", rounds=3)  # the target may be a logarithm
    yield replace(plain, centred=True)
    yield replace(plain, functions=SINUSOIDS, arguments=Arguments.COMPOUNDS, rounds=3)
    yield replace(lattice, functions=("exp",), arguments=Arguments.RATES, rounds=2)
    yield replace(plain, functions=SINUSOIDS, arguments=Arguments.RATES, rounds=2)
    yield replace(lattice, functions=FUNCTIONS, rounds=3)
    functions = ("exp", "log") if len(view.inputs) <= 2 else ("log",)
    yield replace(plain, functions=functions, arguments=Arguments.COMPOUNDS, rounds=3)
    if len(view.inputs) == 1:
        yield replace(
            plain, transform="log", functions=("exp",), arguments=Arguments.RATES, rounds=2
        )
