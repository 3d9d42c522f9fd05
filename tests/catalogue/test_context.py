"""What headers and the key `about` say, and what that does to odds and names."""

import math

import pytest

from udsr_cli.catalogue.context import Context
from udsr_cli.catalogue.entries import read_catalogue
from udsr_cli.catalogue.odds import candidates

CATALOGUE = read_catalogue("on")


def models(*headers, about=None):
    context = Context.read(headers, about, CATALOGUE.quantities)
    inputs = range(len(headers) - 1)
    return {each.entry.id: each for each in candidates(CATALOGUE, context, inputs, len(inputs))}


@pytest.mark.parametrize(
    ("header", "quantities"),
    [
        ("Time (h)", {"time"}),
        ("t", {"time"}),
        ("T [K]", {"temperature", "absolute temperature"}),
        ("T/K", {"temperature", "absolute temperature"}),
        ("body temperature (°C)", {"temperature", "Celsius temperature"}),
        ("T (°F)", {"temperature"}),
        ("1/T", set()),
        ("time after dose", {"time"}),
        ("day of year", {"day of the year"}),
        ("[ATP]", {"concentration"}),
        ("Cp (J/mol/K)", {"heat capacity"}),
        ("Frequencies", {"frequency"}),
        ("log(CFU/mL)", {"log population"}),
        ("Dose (log)", {"log dose"}),
        ("log2(CFU)", {"log2 population"}),
        ("lnN", {"ln population"}),
        ("t_min", {"time"}),
        ("S (µM)", {"concentration"}),
        ("[S]", {"concentration"}),
        ("C, ng/mL", {"concentration"}),
        ("DOSES", {"dose"}),
        ("shootDryWeight", {"size"}),
        ("shear rate (1/s)", {"shear rate"}),
        ("rate (per day)", {"rate"}),
        ("logDose", {"log dose"}),
        ("log10 CFU", {"log population"}),
        ("Température_C", {"temperature", "Celsius temperature"}),
        ("2θ", {"spectral position"}),
        ("x1", set()),
        ("timer", set()),
        ("", set()),
    ],
)
def test_what_a_header_says(header, quantities):
    assert Context.read([header], None, CATALOGUE.quantities).columns == (quantities,)


def test_with_no_context_no_field_gives_its_names():
    for found in (models("x", "y"), models("conc", "rate", about="none")):
        assert not any(each.field for each in found.values())
        assert "michaelis_menten" not in found and "baranyi" not in found
        carreau = found["carreau"].model
        assert (carreau.title, carreau.meanings) == ("Plateau, then a power law", ())


def test_the_fields_models_lead_under_its_headers_or_its_words():
    assert next(iter(models("substrate (mM)", "v"))) == "michaelis_menten"
    assert next(iter(models("x", "y", about="a dose-response study"))) == "log_logistic_4"
    assert models("shear rate", "viscosity")["carreau"].model.title == "Carreau viscosity"
    assert models("dose", "weight")["carreau"].field == ""


def test_a_curve_that_two_fields_claim_keeps_its_general_name_until_a_word_decides():
    assert {"first_order", "one_compartment_bolus"}.isdisjoint(models("time", "conc"))
    found = models("time", "plasma conc")
    assert "one_compartment_bolus" in found and "first_order" not in found


@pytest.mark.parametrize(
    "headers",
    [
        ("age", "blood pressure"),
        ("time", "leaf nitrogen"),
        ("Concentration", "Conductivity"),
        ("year", "CO2 (ppm)"),
        ("substrate temperature", "deposition rate"),
        ("Days", "Reaction"),
    ],
)
def test_a_word_that_is_there_by_chance_names_no_field(headers):
    assert not any(each.field for each in models(*headers).values())


def test_a_context_costs_a_law_of_another_field_only_a_few_nats():
    plain, misled = models("x", "y"), models("dose", "response", about="toxicity")
    assert max(misled[id].model.nats - each.model.nats for id, each in plain.items()) < 6
    assert sum(math.exp(-each.model.nats) for each in plain.values()) <= 1
