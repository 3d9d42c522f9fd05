"""The tree of sub-problems in words: "y = m·g(v/c)", and what that says about the law."""

import itertools
from collections.abc import Iterator, Sequence

from udsr_cli.expression import algebra
from udsr_cli.expression.formula import Formula, variable
from udsr_cli.expression.printing import to_text
from udsr_cli.proposers.subproblems import Tree

_MEANINGS = {
    "units": "dimensional analysis",
    "scaling": "scaling symmetry",
    "translation": "translation symmetry",
    "pair_symmetry": "two inputs act only together",
    "separate_term": "one term stands apart",
    "additive": "separates into a sum",
    "multiplicative": "separates into a product",
    "compositionality": "all inputs act through one quantity",
    "generalized_symmetry": "some inputs act through one quantity",
    "generalized_additivity": "two inputs act through a sum",
    "residual": "what some terms of an early answer leave",  # only in older stored runs
    "output_transform": "a transform of the target",
}


def describe_tree(tree: Tree, names: Sequence[str], target: str) -> list[str]:
    """A line for each split, indented by depth, and then the notes. `names` are for the inputs."""
    letters = _unused_letters("ghfpqw", {*names, target})
    factor = next(_unused_letters("CKA", {*names, target}))

    def text(formula: Formula, symbols: Sequence[str]) -> str:
        tidied = algebra.tidy(formula, tree.nodes[0].problem.positive)
        return to_text(tidied, symbols, digits=4).replace("**", "^").replace("*", "·")

    def lines(index: int, label: str, inputs: list[Formula], depth: int) -> Iterator[str]:
        for split in (split for split in tree.splits if split.parent == index):
            arguments = [
                [formula.substitute(inputs) for formula in tree.nodes[child].inputs]
                for child in split.children
            ]
            calls = [f"{next(letters)}({', '.join(text(f, names) for f in a)})" for a in arguments]
            unknowns = [variable(len(names) + i) for i in range(len(calls))]
            right = text(split.template.substitute(inputs + unknowns), [*names, *calls])
            if not calls:
                right = factor if right == "1" else f"{factor}·{right}".replace("·1/", "/", 1)
            meaning = _MEANINGS.get(split.test, split.test)
            passed = [f for child in split.children for f in tree.nodes[child].inputs]
            used = split.template.variables.union(*(formula.variables for formula in passed))
            if idle := [text(f, names) for i, f in enumerate(inputs) if i not in used]:
                absent = f"no dependence on {', '.join(idle)}"
                meaning = absent if split.test == "irrelevant_inputs" else f"{meaning}; {absent}"
            yield f"{'  ' * depth}{label} = {right}   [{meaning}]"
            for child, call, argument in zip(split.children, calls, arguments, strict=True):
                yield from lines(child, call, argument, depth + 1)

    # The splits of any other problem are ways to search, and say nothing of the law.
    if not tree.nodes[0].problem.is_plain:
        return list(tree.notes)
    return [*lines(0, target, [variable(i) for i in range(len(names))], 0), *tree.notes]


def _unused_letters(letters: str, taken: set[str]) -> Iterator[str]:
    numbered = (f"{letters[0]}{number}" for number in itertools.count(1))
    return (name for name in itertools.chain(letters, numbered) if name not in taken)
