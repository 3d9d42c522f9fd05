"""The prior on forms, and the corpus that it was learned from."""

import json
import math
import runpy
from pathlib import Path

import pytest

from udsr_cli.benchmark.suites import load_suite
from udsr_cli.expression import algebra
from udsr_cli.expression.parsing import parse
from udsr_cli.selection import prior

LEARN = runpy.run_path(str(Path(__file__).parents[2] / "scripts/learn_prior.py"))
POSITIVE = LEARN["POSITIVE"]
# Shorter forms, such as a*exp(b*x), belong to every science.
DISTINCTIVE = 9


def nats(text, inputs=2):
    return prior.form_nats(algebra.tidy(parse(text, "xy"), POSITIVE), POSITIVE, inputs)


def shape(formula):
    return tuple(prior.Derivation(algebra.tidy(formula, POSITIVE), POSITIVE).events)


def shapes_of_the_suites():
    cases = [case for suite in ("science", "feynman", "classics") for case in load_suite(suite)]
    return {shape(parse(case.formula, [each.name for each in case.inputs])) for case in cases}


def test_the_shipped_counts_are_the_corpus():
    assert json.loads(prior.COUNTS.read_text()) == LEARN["learn"]()


def test_the_corpus_holds_no_distinctive_law_of_a_suite():
    known = shapes_of_the_suites()
    long = [formula for formula in LEARN["formulas"]() if len(formula.tokens) >= DISTINCTIVE]
    assert len(long) > 200 and not [formula for formula in long if shape(formula) in known]


@pytest.mark.parametrize(
    ("usual", "odd"),
    [
        ("1.37*x/(x + 2.91)", "1.37*sin(2.91*x)"),
        ("1.37*exp(-2.91*x)", "1.37*exp(exp(2.91*x))"),
        ("1.37*x**2", "1.37*x**(7/3)"),
        ("1.37 + 2.91*log(x)", "427.3*log(sqrt(x + 0.51) + 300.7) - 2438.1"),
        ("1.37*x*y", "1.37*x**y"),
    ],
)
def test_what_science_writes_is_cheaper(usual, odd):
    assert nats(usual) + 2 < nats(odd)


def test_spelling_and_values_do_not_matter_but_the_choice_of_inputs_does():
    assert nats("1.37*x/y/(2.91 + x)") == nats("y*7123.5/((y + 0.0031)*x)")
    assert nats("1.37*x", 50) - nats("1.37*x", 1) == pytest.approx(math.log(50))
