"""Sampled and bred trees are held to the constraints by a recursive check written apart."""

from dataclasses import replace

import numpy as np
import pytest

from udsr_cli.expression import operators as op
from udsr_cli.expression.grammar import make_grammar
from udsr_cli.expression.grammar_settings import GrammarSettings
from udsr_cli.expression.limits import Limits
from udsr_cli.expression.sampling import GrammarCheck, sample_trees, trace_trees
from udsr_cli.fitting.problem import make_problem, split_rows
from udsr_cli.proposers.dsr_gp.narrowing import narrowed
from udsr_cli.proposers.dsr_gp.population import empty_population
from udsr_cli.proposers.dsr_gp.rounds import Round
from udsr_cli.proposers.dsr_gp.scoring import Scorer
from udsr_cli.proposers.dsr_gp.settings import GpSettings
from udsr_cli.proposers.settings import SearchSettings

TERMINALS = (op.CONST, op.ONE, op.LINEAR)
PAPER = GrammarSettings(min_length=4, max_length=64, max_constants=3, use_every_input=True)
CASES = {
    "default": (GrammarSettings(), Limits()),
    "paper": (PAPER, Limits(frozenset(range(op.CONST)))),
    "tight": (
        replace(PAPER, max_length=9, max_constants=1, soft_length=False),
        Limits(max_nesting=1, not_inside=frozenset({(op.EXP, op.SQRT)})),
    ),
    "limited": (
        GrammarSettings(),
        Limits(not_inside=frozenset({(op.EXP, op.LOG)}), required=frozenset({1})),
    ),
}
TRIGONOMETRIC = {"sin", "cos", "tan"}
ARITHMETIC = {"add", "sub", "mul", "div", "pow", "neg", "square", "reciprocal"}
INVERSES = [{"exp", "log"}, {"sqrt", "square"}, {"neg"}, {"reciprocal"}]


def check(tokens, settings, limits):
    names = [op.token_name(token) for token in tokens]
    rest = iter(names)

    def visit(above):
        name = next(rest)
        token = op.token_named(name)
        assert token >= op.CONST or token in limits.operators
        assert name not in TRIGONOMETRIC or not TRIGONOMETRIC & set(above)
        assert not above or {name, above[-1]} not in INVERSES
        assert name != "linear" or not {*TRIGONOMETRIC, "square", "pow", "abs"} & set(above)
        assert all((op.token_named(outer), token) not in limits.not_inside for outer in above)
        assert sum(n not in ARITHMETIC for n in above) <= limits.max_nesting
        arguments = [visit([*above, name]) for _ in range(op.arity(token))]
        assert not arguments or not set(arguments) <= {"const", "one"}
        assert name != "pow" or arguments[1] == "const"
        return name

    visit([])
    assert next(rest, None) is None
    assert settings.min_length <= len(names) <= settings.max_length
    assert names.count("const") <= settings.max_constants
    assert names.count("linear") <= ("const" not in names)
    needed = range(3) if settings.use_every_input else limits.required
    assert "linear" in names or all(f"x{i}" in names for i in needed)


def trees_of(tokens, lengths):
    return [row[:length].tolist() for row, length in zip(tokens, lengths, strict=True) if length]


@pytest.mark.parametrize("case", CASES)
def test_sampled_trees_obey(case):
    settings, limits = CASES[case]
    grammar, rng = make_grammar(settings, limits, 3, TERMINALS), np.random.default_rng(0)
    for variant in (grammar, narrowed(grammar, 0.5, rng)):
        trees = trees_of(*sample_trees(variant, 1500, rng))
        assert len(trees) > 900  # a draw fails if it ends on an exponent with inputs still missing
        for tree in trees:
            check(tree, settings, limits)


@pytest.mark.parametrize("engine", ["native", "deap"])
@pytest.mark.parametrize("case", CASES)
def test_bred_trees_obey(case, engine):
    settings, limits = CASES[case]
    grammar, rng = make_grammar(settings, limits, 3, TERMINALS), np.random.default_rng(1)
    gp = GpSettings(engine=engine, generations=8, crossover=0.8, mutation=0.8, tournament_size=2)
    problem = make_problem(rng.random((20, 3)), rng.random(20), split_rows(20, rng))
    parents = empty_population(201, grammar.max_length)
    parents.tokens[:], parents.lengths[:] = sample_trees(grammar, 201, rng)
    first, seen = set(map(tuple, trees_of(parents.tokens, parents.lengths))), set()
    run = Round(parents, 201, grammar, Scorer(problem, 20, grammar, SearchSettings()), gp, 0)
    while not run.is_over:
        run.advance(201)
        for offspring in run.offspring:
            for tree in trees_of(offspring.tokens, offspring.lengths):
                check(tree, settings, limits)
                seen.add(tuple(tree))
    assert len(seen - first) > 200


@pytest.mark.parametrize(
    ("key", "value", "tree"),
    [
        ("no_nested_trigonometry", False, "add x0 cos div x1 sin x2"),
        ("no_inverses", False, "add x0 add x1 exp log x2"),
        ("no_constant_operands", False, "add x0 add x1 mul x2 sin const"),
        ("constant_exponents", False, "add x0 pow x1 x2"),
        ("linear_excludes_const", False, "div linear add x0 const"),
        ("use_every_input", False, "mul add x0 x2 x2"),
        ("min_length", 1, "exp linear"),
        ("max_constants", 4, "add const mul x0 add const mul x1 add const mul x2 const"),
    ],
)
def test_each_key_lifts_its_constraint(key, value, tree):
    tokens = list(map(op.token_named, tree.split()))
    verdicts = [
        GrammarCheck(make_grammar(settings, Limits(), 3, TERMINALS))(tokens)
        for settings in (PAPER, replace(PAPER, **{key: value}))
    ]
    assert verdicts == [False, True]


def test_soft_length_and_uniform_arity_logits():
    settings = GrammarSettings(soft_length_mean=4, soft_length_variance=5)
    grammar = make_grammar(settings, Limits(frozenset({op.ADD, op.MUL, op.SIN})), 3, ())
    tokens = np.array(
        [list(map(op.token_named, ["add", "add", "add", "x0", "x1", "x2", "x0"]))], np.int16
    )
    priors = trace_trees(grammar, tokens, np.array([7])).priors[0][:, [op.ADD, op.SIN, op.VARIABLE]]
    uniform = -np.log([2, 1, 3])
    np.testing.assert_allclose(priors[0], uniform + np.array([0, 0, -16 / 10]))
    np.testing.assert_allclose(priors[2], uniform)  # several slots are open, so nothing can end
    np.testing.assert_allclose(priors[6], uniform + np.array([-4 / 10, -4 / 10, 0]))


def test_the_sampler_draws_from_the_prior():
    grammar = make_grammar(GrammarSettings(soft_length=False), Limits(), 3, TERMINALS)
    tokens, _ = sample_trees(grammar, 9000, np.random.default_rng(2))
    shares = np.bincount([op.arity(token) for token in tokens[:, 0]]) / 9000
    np.testing.assert_allclose(shares, 1 / 3, atol=0.02)
