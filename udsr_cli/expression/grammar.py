"""The grammar: the priors and constraints of uDSR's appendix B, and the user's limits.

Each rule is written once, as a test of whether a token may come next in a partial prefix traversal.
The sampler masks the tokens that fail it, and GP replays a bred tree through it.
"""

import math
from typing import NamedTuple

import numpy as np
from numba import int64

from udsr_cli.expression import operators as op
from udsr_cli.expression.compilation import inlined, kernel
from udsr_cli.expression.formula import Floats
from udsr_cli.expression.grammar_settings import GrammarSettings
from udsr_cli.expression.interpreter import Ints, Tokens, arity
from udsr_cli.expression.limits import FUNCTIONS, Limits
from udsr_cli.expression.operators import CONST, LINEAR, ONE, POW, VARIABLE

EMPTY = -1  # the parent of the root, and the sibling of a first argument

# A traversal's state is an array: these counters, then a stack of open slots.
_LENGTH, _DANGLING, _CONSTANTS, _LINEARS, _MISSING_BITS, _MISSING, _STACK = range(7)
_PARENT, _SIBLING, _BARRED, _NESTING, _SLOT = range(5)

_MAX_INPUTS_TO_USE_ALL = 10
_MAX_REQUIRED = 62  # the bits of a mask


class Grammar(NamedTuple):
    """Sets of tokens are bit masks, in which all inputs share the bit VARIABLE."""

    library: Tokens  # the tokens in use
    logits: Floats  # for every token, its prior wherever it is allowed
    barred_inside: Ints  # for each operator, what may stand nowhere below it
    barred_child: Ints  # for each operator, what may not be its argument; at EMPTY, the root
    input_bits: Ints  # for every token, its bit if it must appear
    functions: int  # what counts as nesting
    max_nesting: int
    min_length: int
    max_length: int
    max_constants: int
    no_constant_operands: bool
    constant_exponents: bool
    linear_excludes_const: bool
    soft_length_mean: float
    soft_length_weight: float


def make_grammar(
    settings: GrammarSettings, limits: Limits, n_inputs: int, terminals: tuple[int, ...]
) -> Grammar:
    """`terminals` are those of CONST, ONE and LINEAR that are in use."""
    library = np.array(
        [*sorted({*limits.operators, *terminals}), *range(VARIABLE, VARIABLE + n_inputs)]
    )
    logits = np.full(VARIABLE + n_inputs, -np.inf)
    arities = np.array([op.arity(token) for token in library])
    logits[library] = -np.log(np.bincount(arities)[arities]) if settings.uniform_arity else 0.0

    barred_inside, barred_child = np.zeros((2, CONST + 1), dtype=np.int64)
    periodic = sorted(op.PERIODIC)
    invertible = [token for token, operator in enumerate(op.OPERATORS) if operator.inverses]
    for token in range(CONST):
        barred = [inner for outer, inner in limits.not_inside if outer == token]
        barred += periodic if token in periodic and settings.no_nested_trigonometry else []
        barred += [] if token in invertible else [LINEAR]
        barred_inside[token] = _mask(barred)
    for token, operator in enumerate(op.OPERATORS):
        if operator.undoes and settings.no_inverses:
            barred_child[token] = _mask([op.token_named(operator.undoes)])

    use_all = settings.use_every_input and n_inputs <= _MAX_INPUTS_TO_USE_ALL
    required = sorted(range(n_inputs) if use_all else limits.required)[:_MAX_REQUIRED]
    input_bits = np.zeros(len(logits), dtype=np.int64)
    input_bits[[VARIABLE + index for index in required]] = 1 << np.arange(len(required))
    return Grammar(
        library=library.astype(np.int16),
        logits=logits,
        barred_inside=barred_inside,
        barred_child=barred_child,
        input_bits=input_bits,
        functions=_mask(list(FUNCTIONS)),
        max_nesting=limits.max_nesting,
        min_length=min(settings.min_length, limits.max_size),
        max_length=max(min(settings.max_length, limits.max_size), 2 * len(required) - 1),
        max_constants=settings.max_constants,
        no_constant_operands=settings.no_constant_operands,
        constant_exponents=settings.constant_exponents and CONST in terminals,
        linear_excludes_const=settings.linear_excludes_const,
        soft_length_mean=float(settings.soft_length_mean),
        soft_length_weight=0.5 / settings.soft_length_variance if settings.soft_length else 0.0,
    )


def _mask(tokens: list[int]) -> int:
    return sum(1 << token for token in set(tokens))


def new_states(grammar: Grammar, count: int) -> Ints:
    """Traversals that have not begun."""
    states = np.zeros((count, _STACK + _SLOT * (grammar.max_length + 2)), dtype=np.int64)
    states[:, _DANGLING] = 1
    states[:, _MISSING_BITS] = grammar.input_bits.sum()
    states[:, _MISSING] = np.count_nonzero(grammar.input_bits)
    states[:, [_STACK + _PARENT, _STACK + _SIBLING]] = EMPTY
    return states


@inlined
def restart(state: Ints, start: Ints) -> None:
    """Make `state` equal to `start`, one of `new_states`."""
    for i in range(_STACK + _SLOT):
        state[i] = start[i]


@inlined
def _next_slot(state: Ints) -> int:
    return _STACK + _SLOT * (state[_DANGLING] - 1)


@inlined
def is_complete(state: Ints) -> bool:
    return state[_DANGLING] == 0


@inlined
def observe(state: Ints) -> tuple[int, int]:
    """The parent and the left sibling of the next slot."""
    return state[_next_slot(state) + _PARENT], state[_next_slot(state) + _SIBLING]


@inlined
def _constants_added(grammar: Grammar, parent: int, sibling: int, token: int) -> int:
    """A power's constant exponent is counted with the power, so that there is room for it."""
    if grammar.constant_exponents and parent == POW and sibling != EMPTY:
        return 0
    return int(token == CONST or (grammar.constant_exponents and token == POW))


@inlined
def allows(grammar: Grammar, state: Ints, token: int) -> bool:
    slot = _next_slot(state)
    parent, sibling = observe(state)
    bit = 1 << min(token, VARIABLE)
    if bit & (state[slot + _BARRED] | grammar.barred_child[parent]):
        return False
    if bit & grammar.functions and state[slot + _NESTING] >= grammar.max_nesting:
        return False

    # Lengths, leaving room for the inputs that must still appear. LINEAR may hold them all.
    length, dangling = state[_LENGTH] + 1, state[_DANGLING] + arity(token) - 1
    missing = state[_MISSING] - (grammar.input_bits[token] & state[_MISSING_BITS] != 0)
    missing = 0 if token == LINEAR else missing
    if length + dangling + 2 * max(0, missing - dangling) > grammar.max_length:
        return False
    if dangling == 0 and (length < grammar.min_length or missing > 0):
        return False

    is_number = token == CONST or token == ONE
    if grammar.constant_exponents and parent == POW:
        if sibling != EMPTY:
            return token == CONST
        if is_number:
            return False
    if is_number and grammar.no_constant_operands and parent != EMPTY:  # noqa: SIM102
        if arity(parent) == 1 or sibling == CONST or sibling == ONE:
            return False
    constants = state[_CONSTANTS] + _constants_added(grammar, parent, sibling, token)
    linears = state[_LINEARS] + (token == LINEAR)
    if grammar.linear_excludes_const and constants and linears:
        return False
    return constants <= grammar.max_constants and linears <= 1


@inlined
def advance(grammar: Grammar, state: Ints, token: int) -> None:
    slot = _next_slot(state)
    parent, sibling = observe(state)
    state[_LENGTH] += 1
    state[_DANGLING] += arity(token) - 1
    state[_CONSTANTS] += _constants_added(grammar, parent, sibling, token)
    if token == LINEAR:
        state[_LINEARS], state[_MISSING_BITS], state[_MISSING] = 1, 0, 0
    elif grammar.input_bits[token] & state[_MISSING_BITS]:
        state[_MISSING_BITS] ^= grammar.input_bits[token]
        state[_MISSING] -= 1
    if parent != EMPTY and arity(parent) == 2 and sibling == EMPTY:
        state[slot - _SLOT + _SIBLING] = token
    if arity(token):
        barred = state[slot + _BARRED] | grammar.barred_inside[token]
        nesting = state[slot + _NESTING] + ((1 << token) & grammar.functions != 0)
        for opened in range(slot, slot + _SLOT * arity(token), _SLOT):
            state[opened + _PARENT], state[opened + _SIBLING] = token, EMPTY
            state[opened + _BARRED], state[opened + _NESTING] = barred, nesting


@kernel
def next_token_prior(grammar: Grammar, state: Ints, logits: Floats) -> None:
    """The logits of every token for the next slot: -inf for those that may not stand there."""
    for token in range(len(logits)):
        logits[token] = -math.inf
    excess = state[_LENGTH] - grammar.soft_length_mean
    penalty = grammar.soft_length_weight * excess * excess
    for entry in grammar.library:
        token = int64(entry)
        if allows(grammar, state, token):
            ends_early = excess < 0 and arity(token) == 0 and state[_DANGLING] == 1
            runs_late = excess > 0 and arity(token) > 0
            logits[token] = grammar.logits[token] - (penalty if ends_early or runs_late else 0.0)


@kernel
def obeys(grammar: Grammar, tokens: Tokens, start: Ints, state: Ints) -> bool:
    """Whether the sampler could have drawn this tree of library tokens. `state` is scratch."""
    restart(state, start)
    for entry in tokens:
        token = int64(entry)
        if is_complete(state) or not allows(grammar, state, token):
            return False
        advance(grammar, state, token)
    return is_complete(state)
