"""Notes on a fit with hidden states: which they are, and what the data leave open."""

from collections.abc import Iterator, Sequence
from itertools import compress

import numpy as np

from udsr_cli.data.series import Series
from udsr_cli.dynamics.hidden import Optimum
from udsr_cli.dynamics.identifiability import Sensitivities
from udsr_cli.dynamics.system import System
from udsr_cli.runs.reported_fit import ReportedFit
from udsr_cli.wording import did_you_mean

_AS_GOOD_NATS = 1.92  # within which the likelihood ratio test at 5% keeps both
_APART = 4.0  # standard errors, by which another solution has to differ


def which_are_hidden(hidden: Sequence[str], unused: Sequence[str]) -> str:
    """With the near match among the `unused` columns, since a name may only be mistyped."""
    sentences = [f"Hidden, since no column has that name: {', '.join(hidden)}."]
    for name in hidden:
        alike = [each for each in unused if each.casefold().startswith(name.casefold())]
        if hint := did_you_mean(name, alike, 0) or did_you_mean(name, unused):
            sentences.append(f"{hint[:-1]} for {name!r}?")
    return " ".join(sentences)


def open_states(optimum: Optimum, answer: ReportedFit, series: Series) -> Iterator[str]:
    """The hidden states that are undetermined, and which first values would settle what."""
    assert isinstance(answer.model, System)
    fit, judge = optimum
    if not answer.model.undetermined or not (at := judge.shooting(fit.model).closed(fit.point)):
        return
    sensitivities = Sensitivities(fit, at, judge.grid)
    before = sensitivities.roots()
    states, after = sensitivities.remedy()
    names = [each.name for each in answer.parameters]
    gained = list(compress(names, before.is_open[0] & ~after.is_open[0]))
    still_open = sensitivities.open_states(after)
    gained += [series.states[i] for i in answer.model.undetermined if i not in still_open]
    loose = ", ".join(series.states[i] for i in answer.model.undetermined)
    note = f"The data do not determine the start or the path of {loose}."
    if gained:
        key = ", ".join(f"{series.symbols[i]}: VALUE" for i in states)
        note += f' Known first values, as "initial={{{key}}}", would determine {", ".join(gained)}.'
    yield note


def other_solutions(optima: Sequence[Optimum], answer: ReportedFit) -> Iterator[str]:
    """A note if a distant optimum is as good as the first, as where two rates can change places."""
    values, errors = optima[0].fit.point.values, answer.covariance.errors
    for fit, _ in optima[1:]:
        is_apart = np.abs(fit.point.values - values) > _APART * errors + 1e-3 * np.abs(values)
        if is_apart.any() and fit.nll < optima[0].fit.nll + _AS_GOOD_NATS:
            pairs = compress(zip(answer.parameters, fit.point.values, strict=True), is_apart)
            listed = ", ".join(f"{each.name} = {value:.4g}" for each, value in pairs)
            yield (
                f"Another solution fits as well: {listed}. The standard errors do not allow for "
                "it. bounds can choose between the two."
            )
            return
