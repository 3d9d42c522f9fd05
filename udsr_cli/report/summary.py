"""A result as lines of plain text, for the terminal and for Python."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations
from typing import Any

from udsr_cli.models.curve import Curve
from udsr_cli.models.parameter import Parameter, bracketed, interval_from_json, with_error
from udsr_cli.posterior.checks import SIGNIFICANCE
from udsr_cli.runs.completion import FEW_GROUPS
from udsr_cli.runs.remarks import remarks_on, varying_names
from udsr_cli.runs.reported_fit import ReportedFit
from udsr_cli.runs.result import Result
from udsr_cli.wording import chance, printable

_SERIOUS = 0.02  # a rival is shown from this share of the probability
_CLEAR = 0.9  # and below this share, the answer is said to be in doubt
_MOST_SHOWN = 5
_MOST_GROUPS = 15
_MOST_PAIRED = 3  # groups, whose differences and ratios are printed
_MOST_LINES = 10  # of outliers


def has_few_groups(result: Result, fit: ReportedFit) -> bool:
    """Whether to show each group's own values, since a typical group would be none of them."""
    varies = any(each.varies for each in fit.parameters)
    return varies and len(result.variables.labels) <= FEW_GROUPS and not fit.model.has_population


def formula_text(result: Result, fit: ReportedFit) -> str:
    """With rounded constants, or with their names if the groups have their own.

    Where rivals have the same form, it also says what varies.
    """
    text = fit.form if has_few_groups(result, fit) else result.text(fit)
    if len({varying_names(each) for each in result.rivals if each.form == fit.form}) > 1:
        text += f", with {varying_names(fit)} varying"
    return text


def answer_lines(result: Result) -> list[str]:
    answer, variables = result.best, result.variables
    if has_few_groups(result, answer):
        return [printable(f"{variables.left_sides[0]} = {answer.form}")]
    return list(map(printable, variables.lines(answer.written, answer.digits)))


def detail_lines(result: Result) -> list[str]:
    """All that follows `answer_lines`, in paragraphs."""
    paragraphs = [
        [f"  {line}" for line in _about(result)],
        list(_findings(result)),
        _rivals(result),
        list(_standing(result)),
    ]
    return [printable(line) for lines in paragraphs if lines for line in (*lines, "")][:-1]


def correlation_lines(fit: ReportedFit) -> Iterator[str]:
    """A line with their correlations, if several parameters are drawn from a population."""
    varying = [each.name for each in fit.parameters if each.varies]
    if isinstance(fit.model, Curve) and fit.model.has_population and varying[1:]:
        correlation, pairs = fit.model.correlation, combinations(enumerate(varying), 2)
        phrases = (f"{a} and {b} {correlation[j, k]:z.2f}" for (j, a), (k, b) in pairs)
        yield f"Correlations among the groups: {', '.join(phrases)}"


def estimate_text(row: Mapping[str, Any]) -> tuple[str, str]:
    """A row of `derived`: its value ± error, and its interval."""
    if (value := row["value"]) is None:
        return "none", ""
    return with_error(value, row["standard_error"]), bracketed(value, *interval_from_json(row))


def p_text(p: float | None) -> str:
    if p is None:
        return "too few rows to test"
    return "p < 0.0001" if p < 1e-4 else f"p = {p:.2g}"


def check_phrases(checks: Mapping[str, Any]) -> Iterator[str]:
    """The field `checks` in words."""
    if lack := checks["lack_of_fit"]:
        verdict = "lack of fit" if lack["p"] < SIGNIFICANCE else "no lack of fit"
        yield f"{verdict} against the replicates ({p_text(lack['p'])})"
    p = checks["pattern"]["p"]
    yield f"{'a' if p < SIGNIFICANCE else 'no'} pattern in the residuals ({p_text(p)})"
    lines = checks["outliers"]
    shown = ", ".join(map(str, lines[:_MOST_LINES])) + (", ..." if lines[_MOST_LINES:] else "")
    if len(lines) > 1:
        yield f"outliers on lines {shown}"
    else:
        yield f"an outlier on line {shown}" if lines else "no outliers"


def _about(result: Result) -> Iterator[str]:
    answer, variables = result.best, result.variables
    for line in (*variables.legend(answer.model.inputs), *answer.definition_lines):
        yield f"where {line}"
    if has_few_groups(result, answer):
        if answer.name:
            yield answer.name
    elif result.model is None or answer.name:  # the user knows their own formula
        yield from variables.form_lines(answer)
    yield from (f"with {call} = {text}" for call, text in answer.holes.items())
    yield from _parameters(result)
    yield from variables.start_lines(answer)
    for shape, verdict in answer.shapes.items():
        yield f"{shape}: {verdict if verdict == 'proved' else f'only {verdict}'}"
    statistics = answer.likelihood.statistics
    facts = [f"R² {_r2(answer.r2)}"]
    if result.held_out:
        facts.append(f"{_r2(answer.validation_r2 or 0)} on held-out rows")
    if result.model is not None:
        facts.append(f"RMSE {answer.rmse:.4g}")
    if not answer.exact and answer.likelihood.scale_degrees:
        facts.append(answer.likelihood.describe())
    for name, key in (("χ²", "chi2"), ("deviance", "deviance")):
        if key in statistics:
            facts.append(f"{name} {statistics[key]:.6g} for {statistics['dof']} degrees of freedom")
    if result.model is None:
        facts.append(f"found by {answer.found_by}")
    elif answer.aicc is not None and not answer.exact:
        facts.append(f"AICc {answer.aicc:.1f}")
    yield ", ".join(facts)


def _parameters(result: Result) -> Iterator[str]:
    answer, labels = result.best, result.variables.labels
    is_few = has_few_groups(result, answer)

    def cells(name: str, parameter: Parameter, words: str) -> list[str]:
        interval = "" if answer.is_certain else parameter.bracketed
        return [name, f"= {parameter.rounded}", interval, words]

    rows = []
    for each in answer.parameters:
        if each.varies and is_few:
            for place, (label, own) in enumerate(zip(labels, each.by_group, strict=True)):
                rows.append(cells(f"{each.name}[{label}]", own, "" if place else each.meaning))
        else:
            rows.append(cells(each.name, each, f"{each.meaning}  {each.standing}".strip()))
    yield from _aligned(rows)
    varying = [each for each in answer.parameters if each.varies]
    if not varying or is_few:
        return
    yield from correlation_lines(answer)
    width = max(map(len, labels[:_MOST_GROUPS]))
    for group, label in enumerate(labels[:_MOST_GROUPS]):
        values = (f"{each.name} = {each.by_group[group].rounded}" for each in varying)
        yield f"  {label + ':':<{width + 1}} {', '.join(values)}"
    if len(labels) > _MOST_GROUPS:
        yield f"  and {len(labels) - _MOST_GROUPS:,} more groups in result.json"


def _findings(result: Result) -> Iterator[str]:
    """The derived quantities, the groups' comparison and the checks."""
    shown = {"", *result.variables.labels[:_MOST_GROUPS]}
    derived = [row for row in result.derived if row["group"] in shown]
    tests = result.differences or {}
    if len(result.variables.labels) <= _MOST_PAIRED:
        derived += [row for test in tests.values() for row in test.get("pairs", ())]
    rows = []
    for row in derived:
        value, interval = estimate_text(row)
        name = f"{row['quantity']} [{row['group']}]".removesuffix(" []")
        rows.append([name, f"= {value}", "" if result.best.is_certain else interval])
    yield from (f"  {line}" for line in _aligned(rows))
    yield from remarks_on([row for row in derived if row["lacking"]])
    if result.best.intervals is not None and result.best.parameters and not result.best.is_certain:
        yield "Values are ± a standard error, with 95% intervals in brackets."
    differing, alike = [], []
    for name, test in tests.items():
        if test["p"] is not None and test["p"] < SIGNIFICANCE:
            shared = "" if test["varies"] else ", but shared here"
            differing.append(f"{name} ({p_text(test['p'])}{shared})")
        else:
            alike.append(f"{name} ({p_text(test['p'])})")
    for verb, names in (("Differing", differing), ("Not shown to differ", alike)):
        if names:
            yield f"{verb} by {result.variables.group}: {', '.join(names)}."
    if result.checks:
        yield f"Checks: {'; '.join(check_phrases(result.checks))}."


def _rivals(result: Result) -> list[str]:
    """A table of the likely rivals and the user's guesses. Empty if it would hold one row."""
    listed = 1 - (result.unlisted or 0)
    rows = [["rival", "probability", "R²", "AICc", "found by", "formula"]]
    for place, rival in enumerate(result.rivals, 1):
        p = rival.probability or 0
        if place == 1 or (p >= _SERIOUS * listed and place <= _MOST_SHOWN) or rival.is_guess:
            text = formula_text(result, rival) + (f"  ({rival.name})" if rival.name else "")
            aicc = "" if rival.aicc is None else f"{rival.aicc:.1f}"
            rows.append([str(place), chance(p), _r2(rival.r2), aicc, rival.found_by, text])
    return _aligned(rows, right=4) if len(rows) > 2 else []


def _standing(result: Result) -> Iterator[str]:
    """How far to trust the answer, and on what that rests."""
    probability, unlisted = result.best.probability or 0, result.unlisted or 0
    if unlisted:
        yield (
            f"The answer's probability is {chance(probability)}, and that of a law that was not "
            f"found is {chance(unlisted)}."
        )
    if probability < _CLEAR * (1 - unlisted):
        yield "The data cannot tell the answer from its rivals."
    if result.best.is_empirical:
        yield "The answer is empirical: it describes the data, and may not hold beyond them."
    if result.assumptions:
        yield f"Assumed: {result.assumptions}. Correct that with about=."


def _aligned(rows: Sequence[Sequence[str]], right: int = 0) -> list[str]:
    """In columns, of which so many are set to the `right`. An equals sign stays near its name."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = []
    for row in rows:
        line = ""
        for place, (cell, width) in enumerate(zip(row, widths, strict=True)):
            gap = "" if not (place and width) else " " if cell.startswith("= ") else "  "
            line += gap + (cell.rjust(width) if place < right else cell.ljust(width))
        lines.append(line.rstrip())
    return lines


def _r2(value: float) -> str:
    # Only an exact fit reads 1.
    return f"{min(value, 0.999999):.6f}" if -10 < value < 1 - 1e-12 else f"{value:.3g}"
