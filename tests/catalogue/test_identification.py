"""An answer that another search spelled gets the name of the composite that it is."""

import numpy as np
import pandas as pd
import pytest

from udsr_cli import fit
from udsr_cli.catalogue.entries import read_catalogue
from udsr_cli.catalogue.usual import usual_quantities
from udsr_cli.data.table import table_from_arrays
from udsr_cli.errors import UsageError
from udsr_cli.expression.parsing import parse
from udsr_cli.fitting.budget import Budget
from udsr_cli.models.curve import Curve
from udsr_cli.runs.conclusion import conclude
from udsr_cli.runs.settings import make_settings
from udsr_cli.runs.tables.analysis import TableAnalysis

X = np.linspace(0, 10, 160)[:, None]
PEAKS = "3.1*exp(-5.3*(x - 2.2)**2) + 2.3*exp(-1.9*(x - 6.1)**2)"


def answer_from(text, **keys):
    """The end of a run whose search has found only that formula, which is the law."""
    formula = parse(text, ["x"])
    y = formula.evaluate(X) + 0.02 * np.random.default_rng(0).normal(size=len(X))
    analysis = TableAnalysis(table_from_arrays(X, y), make_settings(keys))
    analysis.board.root.offer(formula, "elsewhere")
    answer = conclude(analysis, Budget()).rivals[0]
    assert answer.formula.evaluate(X) == pytest.approx(formula.evaluate(X), abs=0.03)
    return answer


@pytest.mark.parametrize(
    ("text", "id", "truth"),
    [
        (f"{PEAKS} - 0.21*x + 1.3", "2*gaussian + line", {"m1": 2.2, "s2": 3.8**-0.5, "b": -0.21}),
        (PEAKS, "2*gaussian", {"A1": 3.1, "m2": 6.1}),
        ("1.3 - 2.3/((x - 6.1)**2 + 0.41) + 0.21*x", "lorentzian + line", {"A": -2.3 / 0.41}),
    ],
)
def test_a_sum_of_parts_is_named(text, id, truth):
    answer = answer_from(text)
    values = {each.name: each.value for each in answer.parameters}
    assert (answer.id, answer.found_by, answer.is_empirical) == (id, "elsewhere", False)
    assert {name: values[name] for name in truth} == pytest.approx(truth, rel=0.02)


@pytest.mark.parametrize(
    ("text", "keys"), [(f"{PEAKS} + 0.7*sqrt(x) + 1.3", {}), (PEAKS, {"catalogue": "off"})]
)
def test_other_sums_stay_unnamed(text, keys):
    assert answer_from(text, **keys).id is None


@pytest.mark.parametrize(
    ("guess", "values", "quantities"),
    [
        ("A*exp(-x/k)", [7.3, 4.0], {}),
        ("A*exp(k*x)", [7.3, -0.25], {}),
        ("exp(-r*x)*k", [0.25, 7.3], {"half-life": "log(2)/r"}),
    ],
)
def test_quantities_follow_what_a_guesss_parameters_mean(guess, values, quantities):
    catalogue = read_catalogue("on")
    standard = catalogue.entry("exponential").model.with_values([7.3, 0.25])
    model = Curve.parse(guess, ["x"]).with_values(values).titled_as(standard)
    assert usual_quantities(model.id, model.title, model.parameters, catalogue) == quantities


def test_quantities_follow_a_parameter_that_gave_way_to_a_column():
    x = X[:, 0]
    y = np.random.default_rng(0).normal(7.3 * np.exp(-x / 4), 0.01)
    (half_life,) = fit({"k": x, "y": y}, "exponential").derive()["value"]
    assert half_life == pytest.approx(4 * np.log(2), rel=0.01)


@pytest.mark.parametrize(
    ("header", "low", "is_named"),
    [("temp", 20, False), ("temp", 80, False), ("temp", 293, True), ("temp (K)", 20, True)],
)
def test_degrees_celsius_are_not_taken_for_kelvin(header, low, is_named):
    x = np.linspace(low, low + 60, 12)
    y = np.exp(np.random.default_rng(0).normal(2.3 - 4.1 * low / x, 0.003))
    table = table_from_arrays(x[:, None], y, [header], "reaction rate")
    analysis = TableAnalysis(table, make_settings({}))
    analysis.board.root.offer(parse(f"9.974*exp(-{4.1 * low}/x)", ["x"]), "elsewhere")
    assert (conclude(analysis, Budget()).rivals[0].id == "arrhenius") == is_named


@pytest.mark.parametrize(("low", "is_named"), [(20, False), (293, True)])
def test_nor_are_they_in_a_later_input(low, is_named):
    rng = np.random.default_rng(0)
    X = rng.uniform([1, low], [5, low + 60], (30, 2))
    law = parse(f"9.974*x**1.37*exp(-{4.1 * low}/z)", ["x", "z"])
    y = law.evaluate(X) * rng.normal(1, 0.003, 30)
    table = table_from_arrays(X, y, ["conc", "temp"], "reaction rate")
    analysis = TableAnalysis(table, make_settings({}))
    analysis.board.root.offer(law, "elsewhere")
    assert (conclude(analysis, Budget()).rivals[0].id == "arrhenius_order") == is_named


@pytest.mark.parametrize(
    ("id", "header", "low"),
    [("arrhenius", "T (deg C)", 200), ("andrade", "T", 20), ("arrhenius_celsius", "T/K", 293)],
)
def test_a_model_refuses_temperatures_on_another_scale(id, header, low):
    x = np.linspace(low, low + 60, 12)
    with pytest.raises(UsageError, match="needs temperatures in"):
        fit({header: x, "y": np.exp(-low / x)}, id)


@pytest.mark.parametrize("header", ["T", "temperature (°C)"])
def test_a_model_refuses_a_target_in_degrees_celsius(header):
    resistance = np.geomspace(1e3, 3e4, 12)
    kelvin = 1 / (1.1e-3 + 2.4e-4 * np.log(resistance) + 9e-8 * np.log(resistance) ** 3)
    with pytest.raises(UsageError, match="needs temperatures in K"):
        fit({"R": resistance, header: kelvin - 273.15}, "steinhart_hart")
    fitted = fit({"R": resistance, "T": kelvin}, "steinhart_hart")
    assert fitted.predict(pd.DataFrame({"R": resistance})) == pytest.approx(kelvin)


@pytest.mark.parametrize("header", ["ln CFU", "log2(count)"])
def test_a_model_in_decades_refuses_other_logarithms(header):
    time = np.linspace(0, 20, 15)
    table = {"time": time, header: 3 + 6 * np.exp(-np.exp(2 - time / 3))}
    with pytest.raises(UsageError, match="logarithms to base 10"):
        fit(table, "baranyi")
    fitted = fit(table, "zwietering")
    assert fitted.predict(pd.DataFrame({"time": time})) == pytest.approx(table[header])
