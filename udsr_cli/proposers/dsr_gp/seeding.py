"""Trees that come from outside the search: other stages' formulas, and checkpoints."""

from collections.abc import Iterable, Mapping
from functools import reduce

import numpy as np

from udsr_cli.expression import operators as op
from udsr_cli.expression.formula import Formula, apply, constant, variable
from udsr_cli.expression.grammar import Grammar
from udsr_cli.expression.sampling import GrammarCheck
from udsr_cli.proposers.dsr_gp.population import Population, empty_population


def as_population(formulas: Iterable[Formula], grammar: Grammar, scaled: bool) -> Population:
    """Those of the formulas that the grammar can spell. With `scaled`, terms lose their factors."""
    obeys, library = GrammarCheck(grammar), frozenset(grammar.library.tolist())

    def spell(token: int, *arguments: Formula) -> Formula:
        a = arguments[0]
        if token == op.NEG and token not in library:
            return -1.0 * a
        if token == op.SQUARE and token not in library:
            return a * a
        return apply(token, *arguments)

    bare = (_without_coefficients(formula) if scaled else formula for formula in formulas)
    trees = [tree for f in bare if obeys((tree := f.fold(variable, constant, spell)).tokens)]
    population = empty_population(len(trees), grammar.max_length)
    for k, tree in enumerate(trees):
        population.lengths[k] = len(tree.tokens)
        population.tokens[k, : len(tree.tokens)] = tree.tokens
        population.values[k, population.tokens[k] == op.CONST] = tree.constants
    return population


def _without_coefficients(formula: Formula) -> Formula:
    """The sum of the top-level terms, less the constant factors that scoring puts back."""

    def visit(token: int, *parts: tuple[Formula, list[Formula]]) -> tuple[Formula, list[Formula]]:
        whole = apply(token, *(part for part, _ in parts))
        bare = [reduce(Formula.__add__, terms) for _, terms in parts if terms]
        if token in (op.ADD, op.SUB, op.NEG) or (token == op.MUL and len(bare) == 1):
            return whole, [term for _, terms in parts for term in terms]
        if token in (op.MUL, op.DIV) and len(bare) == 2:
            # Within a bracket the coefficients matter.
            factors = (terms[0] if _is_product(part) else part for part, terms in parts)
            return whole, [apply(token, *factors)]
        return whole, [whole] if whole.variables else []

    _, terms = formula.fold(
        lambda i: (variable(i), [variable(i)]), lambda c: (constant(c), []), visit
    )
    return reduce(Formula.__add__, terms) if terms else formula


def _is_product(formula: Formula) -> bool:
    return not {op.ADD, op.SUB} & set(formula.tokens)


def checked_population(arrays: Mapping[str, np.ndarray], grammar: Grammar) -> Population:
    """The stored trees that obey the grammar. Kernels check no bounds, so nothing else may pass."""
    obeys, stored = GrammarCheck(grammar), Population(**arrays)
    valid = [
        k
        for k, length in enumerate(stored.lengths.tolist())
        if 0 < length <= stored.tokens.shape[1] and obeys(stored.tokens[k, :length].tolist())
    ]
    population = empty_population(len(valid), grammar.max_length)
    for name, array in population._asdict().items():
        array[:] = arrays[name][valid]
    return population
