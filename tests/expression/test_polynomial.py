import numpy as np

from udsr_cli.expression.parsing import parse
from udsr_cli.expression.polynomial import AtomValues, Polynomial, monomials
from udsr_cli.expression.subtrees import Subtrees
from udsr_cli.expression.terms import signed_factors, signed_terms

X = np.random.default_rng(0).uniform([-3, 1], [3, 4], (20, 2))


def test_monomials_come_by_degree_and_stop_when_there_are_enough():
    assert monomials(2, 2).tolist() == [[0, 0], [1, 0], [0, 1], [2, 0], [1, 1], [0, 2]]
    assert monomials(500, 10, most=3).sum(axis=1).tolist() == [0, 1, 1]


def test_a_polynomial_has_the_same_values_as_arrays_and_as_a_formula():
    polynomial = Polynomial.of([((3, 0), 2.0), ((-1, 0.5), -1.0), ((3, 0), 0.5), ((0, 0), 7.0)])
    scales, expected = np.array([2.0, 5.0]), parse("2.5*a**3 - sqrt(b)/a + 7", "ab").evaluate
    values = AtomValues(X.T, least=1e-60).evaluate(polynomial.powers)
    np.testing.assert_allclose(polynomial.coefficients @ values, expected(X))
    formula = polynomial.unscaled(scales, 3).formula([parse(name, "ab") for name in "ab"])
    np.testing.assert_allclose(formula.evaluate(X), 3 * expected(X / scales))


def test_terms_and_factors_keep_their_signs_through_brackets():
    a, b, c = (parse(name, "abc") for name in "abc")
    assert signed_terms(a - (b * c - -a)) == [(1, a), (-1, b * c), (-1, a)]
    assert signed_factors(a / ((b + c) / a) * c) == [(1, a), (-1, b + c), (1, a), (1, c)]


def test_a_subtree_is_replaced_with_its_constants():
    tree, (a, b) = Subtrees(parse("2.5*a + sin(3.5*b)*4.5", "ab")), X.T
    node = tree.arguments(tree.arguments(0)[1])[0]
    np.testing.assert_allclose(tree[node].evaluate(X), np.sin(3.5 * b))
    grafted = tree.replaced(node, parse("b/7 + 1.5", "ab"))
    np.testing.assert_allclose(grafted.evaluate(X), 2.5 * a + (b / 7 + 1.5) * 4.5)
