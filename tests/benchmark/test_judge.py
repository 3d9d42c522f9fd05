import time

import numpy as np
import pytest
import sympy
from sklearn.linear_model import LinearRegression
from sklearn.metrics import r2_score

from udsr_cli.benchmark.cases import Case, Input
from udsr_cli.benchmark.judge import judge
from udsr_cli.benchmark.protocol import make_instance
from udsr_cli.expression.parsing import parse

LAW = "2.5*x*exp(-0.37*y)/(1 + x**2)"


def verdict(answer, law=LAW, noise=0.0, low=1.0, **options):
    case = Case("law", "", law, (Input("x", low, 3), Input("y", low, 3)), rows=100)
    return judge(parse(answer, ["x", "y"]), make_instance(case, noise=noise), **options)


@pytest.mark.parametrize(
    ("answer", "law", "recovered", "symbolic"),
    [
        # Right, however it is arranged.
        (LAW, LAW, True, True),
        ("2.5/((x + 1/x)*exp(0.37*y))", LAW, True, True),
        ("sin(2*x)*y/2", "sin(x)*cos(x)*y", True, True),
        ("0.07957747154594767*x/y", "x/(4*pi*y)", True, True),
        # Wrong.
        ("x + y", "x*y", False, False),
        ("2.5*x*exp(-0.4*y)/(1 + x**2)", LAW, False, False),
        ("0", "x*y", False, False),
        ("sqrt(2 - x)", "x*y", False, False),
        # SRBench's rule forgives a factor, an offset and whatever rounding hides.
        ("1.01*x*y", "x*y", False, True),
        ("x*y + 0.1", "x*y", False, True),
        ("1.0000001*x*y", "x*y", False, True),
        ("x*y + 1e-6*sin(x)", "x*y", False, True),
        ("x**1.0002*y", "x*y", False, True),
        # But not with an R² of 0.5 or less.
        ("5*x*y", "x*y", False, False),
        # It fails right answers whose constants round to zero.
        ("6.7e-11*x/y**2", "6.7e-11*x/y**2", True, False),
        # A good approximation is no law.
        ("y*(x/3 - x**3/162 + x**5/29160)", "y*sin(x/3)", False, False),
    ],
)
def test_right_wrong_and_nearly_right_answers(answer, law, recovered, symbolic):
    found = verdict(answer, law)
    assert (found.recovered, found.symbolic) == (recovered, symbolic)
    assert (found.miss is None) == recovered


def test_padding_is_allowed_up_to_half_again_plus_six():
    short = verdict("x*y + 1e-20*sin(x*y)", "x*y")
    padded = verdict("x*y + 1e-20*sin(x + y**2)", "x*y")
    assert (short.law_size, short.size, short.recovered) == (3, 10, True)
    assert (padded.size, padded.recovered, padded.miss) == (12, False, "size 12, over 10")


def test_an_answer_that_is_wrong_on_a_few_rows_misses_in_the_tail():
    found = verdict("abs(x)*y", "x*y", low=-0.15)
    assert found.miss.startswith("99th-percentile")


@pytest.mark.parametrize(
    ("answer", "law", "recovered"),
    [
        ("2.7*x*exp(-0.41*y)/(1.05 + x**2)", LAW, True),
        ("3.6*x*exp(-0.37*y)/(1 + x**2)", LAW, False),  # needs to move by 31%
        (LAW + " + 1e-4*y", LAW, False),  # the spurious term cannot vanish
        ("1.1e-25*y*x**0.44", "1.2e-25*y*x**0.426", True),  # a real exponent moves
        ("1.1*y*x**(1/2)", "1.2*y*x**0.47", False),  # a fractional one does not
        ("1.1*y*x**2", "1.2*y*x**2.1", False),
        ("x + y", "x*y", False),
    ],
)
def test_constants_are_refitted_only_after_noisy_training(answer, law, recovered):
    assert verdict(answer, law, noise=0.01).recovered == recovered
    assert not verdict(answer, law, symbolic_seconds=0).recovered


@pytest.mark.parametrize(
    ("answer", "law", "same"),
    [
        ("20*x*exp(-0.05*y)/(4 + x**2)", LAW, True),
        ("2.5*x*exp(-4*y)/(1 + x**2)", LAW, False),  # needs to move by more than ten
        ("2.5*x*exp(0.37*y)/(1 + x**2)", LAW, False),  # a sign is part of the form
        (LAW + " + 1e-4*y", LAW, False),
        ("y*x**2", "y*x**3", False),
        ("0.3*y*x**9.73", "y*x**23.4", True),
        ("1.4*exp(-0.9*x) + 3*exp(-1.1*x)", "2*exp(-0.4*x) + 9*exp(-2.5*x)", True),
        ("2*y*sin(1.7*x + 0.4)", "y*sin(3.1*x + 0.9)", True),
    ],
)
def test_the_same_form_lets_each_constant_move_tenfold(answer, law, same):
    found = verdict(answer, law, noise=0.01, symbolic_seconds=0)
    assert (found.same_form, found.recovered, bool(found.miss)) == (same, False, True)
    assert found.law_rank == (1 if same else None)
    assert verdict(answer, law, symbolic_seconds=0).same_form is None


def test_the_law_is_ranked_among_the_first_five_rivals():
    wrong, right = (parse(text, ["x", "y"]) for text in ("x - y", "1.5*x*y"))
    ranks = [
        verdict("x + y", "x*y", noise=0.01, others=[*[wrong] * before, right, right]).law_rank
        for before in (0, 3, 4)
    ]
    assert ranks == [2, 5, None]


def test_figures_agree_with_scikit_learn():
    case = Case("law", "", "x*y", (Input("x", 1, 3), Input("y", 1, 3)), rows=50)
    instance = make_instance(case)
    found = judge(parse("1.02*x*y", ["x", "y"]), instance)
    linear = LinearRegression().fit(instance.X, instance.y)
    assert found.r2 == pytest.approx(r2_score(instance.y_test, 1.02 * instance.y_test))
    assert found.linear_r2 == pytest.approx(linear.score(instance.X_test, instance.y_test))
    assert found.tolerance == pytest.approx(0.02)


def test_accuracy_sets_the_worst_twentieth_aside():
    assert verdict("abs(x)", "x", low=-0.06).tolerance == 0  # wrong on 2% of the rows
    assert verdict("abs(x)", "x", low=-0.4).tolerance == pytest.approx(2)  # and on 12%


def test_an_undefined_prediction_has_no_r2():
    assert verdict("log(x - 2)").r2 is None


def test_a_hang_in_sympy_fails_only_srbenchs_rule(monkeypatch):
    def hang(*_, **__):
        give_up = time.process_time() + 20
        while time.process_time() < give_up:
            try:
                sum(range(1000))
            except Exception:  # as SymPy's own code does
                continue
        pytest.fail("the time limit did not stop SymPy")

    monkeypatch.setattr(sympy, "simplify", hang)
    found = verdict("sin(2*x)*y/2", "sin(x)*cos(x)*y", symbolic_seconds=0.1)
    assert found.recovered and not found.symbolic and np.isclose(found.r2, 1)
