"""Trees that come from outside the search: other stages' formulas, and checkpoints."""

from collections.abc import Iterable, Mapping
from functools import reduce

import numpy as np

from udsr_cli.expression import operators as op
from udsr_cli.expression.formula import Formula, apply, by_exp, constant, variable
from udsr_cli.expression.grammar import EMPTY, Grammar
from udsr_cli.expression.sampling import GrammarCheck
from udsr_cli.expression.terms import signed_factors, signed_terms, total
from udsr_cli.networks.alphabet import Alphabet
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
        return (apply if token in library else by_exp)(token, *arguments)

    def spelled(formula: Formula) -> Formula:
        is_known = library.issuperset(each.slot for each in formula.definitions)
        return (formula if is_known else formula.written_out()).fold(variable, constant, spell)

    bare = (_without_coefficients(formula) if scaled else formula for formula in formulas)
    trees = [tree for f in bare if obeys((tree := spelled(f)).tokens)]
    population = empty_population(len(trees), grammar.max_length)
    for k, tree in enumerate(trees):
        population.lengths[k] = len(tree.tokens)
        population.tokens[k, : len(tree.tokens)] = tree.tokens
        population.values[k, population.tokens[k] == op.CONST] = tree.constants
    return population


def _without_coefficients(formula: Formula) -> Formula:
    """The sum of the top-level terms, less the constant factors that scoring puts back."""
    terms = _bare_terms(formula)
    return total(terms) if terms else formula


def _bare_terms(formula: Formula) -> list[Formula]:
    return [bare for _, term in signed_terms(formula) if term.variables for bare in _bare(term)]


def _bare(term: Formula) -> list[Formula]:
    """A multiple of a sum gives that sum's terms."""
    factors = [pair for pair in signed_factors(term) if pair[1].variables]
    above, below = ([f for power, f in factors if power == side] for side in (1, -1))
    if not above or above == [term]:
        return [term]
    bare = reduce(Formula.__truediv__, below, reduce(Formula.__mul__, above))
    return _bare_terms(bare) if len(factors) == 1 else [bare]


def stored_population(trees: Population, grammar: Grammar) -> dict[str, np.ndarray]:
    """With places in the alphabet for tokens, since those stay the same from release to release."""
    places = Alphabet(grammar).places
    return trees._replace(tokens=places[trees.tokens].astype(np.int16))._asdict()


def checked_population(arrays: Mapping[str, np.ndarray], grammar: Grammar) -> Population:
    """The stored trees that obey the grammar. Kernels check no bounds, so nothing else may pass."""
    known, places = Alphabet(grammar).tokens, arrays["tokens"].astype(int)
    tokens = np.where((places >= 0) & (places < len(known)), known.take(places, mode="clip"), EMPTY)
    obeys, stored = GrammarCheck(grammar), Population(**arrays)._replace(tokens=tokens)
    valid = [
        k
        for k, length in enumerate(stored.lengths.tolist())
        if 0 < length <= stored.tokens.shape[1] and obeys(stored.tokens[k, :length].tolist())
    ]
    population = empty_population(len(valid), grammar.max_length)
    for name, array in population._asdict().items():
        array[:] = getattr(stored, name)[valid]
    return population
