"""The tree of sub-problems, and how a sub-problem's formulas map back to its parent.

Simplification adds parts of a problem to it. `framing` and `weak_form` add working problems: tables
of plain least squares, whose formulas fill one hole of a template or one rate of a system.
"""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from udsr_cli.expression.formula import Formula, variable
from udsr_cli.fitting.problem import Problem
from udsr_cli.likelihoods.rows import Rows
from udsr_cli.selection.curve_fit import CurveFit
from udsr_cli.selection.front import Front

FORMAT_VERSION = 2
SEED = "seed"  # the `found_by` of a formula that a node began with

# Shares of the budget, relative to that of a sub-problem that could not be divided further.
_DIVIDED_SHARE = 0.4
_FLOOR_SHARE = 0.15


@dataclass(frozen=True)
class Node:
    problem: Problem
    parent: int | None = None
    inputs: tuple[Formula, ...] = ()  # its inputs, in terms of its parent's
    # Its rows rest on a surrogate, so no formula fits them better than `problem.tolerance`.
    approximate: bool = False
    seeds: tuple[Formula, ...] = ()  # for its front, when that is made
    share: float = 1.0  # of the time that it would otherwise get
    is_coarse: bool = False  # its rows are mostly noise, so no fine structure shows in them


@dataclass(frozen=True)
class Split:
    """One way to write a node's target in terms of other nodes' targets."""

    parent: int
    children: tuple[int, ...]  # none where the test leaves only a constant factor to find
    template: Formula  # its variables are the parent's inputs, and then the children's targets
    test: str  # that found it, or for a working problem, which rows it has
    # For a working problem: the hole that the child is a formula for, and whether under the link.
    hole: int | None = None
    linked: bool = False

    @property
    def key(self) -> Hashable:
        """A working problem replaces any earlier one with its key. No other split is replaced."""
        return self if self.hole is None else (self.parent, self.test, self.hole, self.linked)


class PartResult(NamedTuple):
    """What has been found for a sub-problem, as its parent needs it."""

    inputs: tuple[Formula, ...]
    approximate: bool
    members: list[CurveFit]
    best: CurveFit | None
    rivals: Sequence[CurveFit]
    turns: float  # that it has been searched for


class Division(NamedTuple):
    """A split, with what has been found for each of its children."""

    split: Split
    parts: tuple[PartResult, ...]

    def assemble(self, members: Sequence[CurveFit], n_inputs: int) -> Formula:
        """The parent's formula, given a fit for each part."""
        pairs = zip(members, self.parts, strict=True)
        targets = (member.formula.substitute(part.inputs) for member, part in pairs)
        return self.split.template.substitute([*map(variable, range(n_inputs)), *targets])


@dataclass
class Tree:
    nodes: list[Node]  # the root first, and each node after its parent
    splits: list[Split] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # why the tree is not larger, in words
    examined: set[int] = field(default_factory=set)  # the nodes that simplification is done with

    def divide(
        self,
        parent: int,
        parts: Sequence[Node],
        template: Formula,
        test: str,
        hole: int | None = None,
        linked: bool = False,
    ) -> tuple[int, ...]:
        """Add the parts and their `Split`, and return the parts' numbers."""
        children = tuple(range(len(self.nodes), len(self.nodes) + len(parts)))
        self.nodes += parts
        self.splits.append(Split(parent, children, template, test, hole, linked))
        return children

    def graft(self, node: int, other: Tree) -> None:
        """Add the sub-problems of a tree whose root is this node."""
        places = [node, *range(len(self.nodes), len(self.nodes) + len(other.nodes) - 1)]
        is_rough = self.nodes[node].approximate
        self.nodes += (
            replace(each, parent=places[each.parent or 0], approximate=each.approximate or is_rough)
            for each in other.nodes[1:]
        )
        self.splits += (
            replace(s, parent=places[s.parent], children=tuple(places[i] for i in s.children))
            for s in other.splits
        )
        self.examined.update(places[i] for i in other.examined)
        if node == 0:
            self.notes += other.notes

    def divisions(
        self, node: int, fronts: Sequence[Front[Any]], turns: Mapping[int, float] | None = None
    ) -> list[Division]:
        """The node's `current` splits, with what has been found for their parts."""

        def result(child: int) -> PartResult:
            part, front, spent = self.nodes[child], fronts[child], (turns or {}).get(child, 0.0)
            return PartResult(
                part.inputs, part.approximate, front.members, front.best, front.rivals, spent
            )

        splits = (split for split in self.current if split.parent == node)
        return [Division(split, tuple(map(result, split.children))) for split in splits]

    @property
    def current(self) -> list[Split]:
        """The splits that no later one has replaced."""
        return list({split.key: split for split in self.splits}.values())

    def shares(self, fronts: Sequence[Front[Any]]) -> list[float]:
        """How much of the budget each node deserves, from 0 (leave it alone) to 1."""
        divided = {split.parent for split in self.splits if split.children}
        # A search of the undivided problem would find formulas whose units do not agree.
        barred = {split.parent for split in self.splits if split.test == "units"}
        if not self.nodes[0].problem.is_plain:
            barred.add(0)
        replaced = {split.children[0] for split in set(self.splits) - set(self.current)}
        closed: list[bool] = []
        shares = []
        for index, (node, front) in enumerate(zip(self.nodes, fronts, strict=True)):
            is_over = front.exact or index in replaced
            closed.append(is_over or (node.parent is not None and closed[node.parent]))
            best = front.best
            if closed[index] or index in barred:
                shares.append(0.0)
            elif node.approximate and best is not None and best.error <= node.problem.tolerance:
                shares.append(_FLOOR_SHARE)  # only a shorter formula is left to find
            else:
                shares.append(node.share * (_DIVIDED_SHARE if index in divided else 1.0))
        return shares

    def to_state(self) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        """JSON and arrays that hold everything but the root's problem."""
        arrays = {
            f"{index}.train.{name}": array
            for index, node in enumerate(self.nodes[1:], 1)
            for name in ("X", "y", "weights", "censoring")
            if (array := getattr(node.problem.train, name)) is not None
        }
        nodes = [
            {
                "parent": node.parent,
                "inputs": [formula.to_json() for formula in node.inputs],
                "approximate": node.approximate,
                "share": node.share,
                "is_coarse": node.is_coarse,
                "tolerance": node.problem.tolerance,
                "noise_may_be_relative": node.problem.noise_may_be_relative,
            }
            for node in self.nodes[1:]
        ]
        splits = [vars(split) | {"template": split.template.to_json()} for split in self.splits]
        stored: dict[str, Any] = {"subproblems": nodes, "splits": splits, "notes": self.notes}
        stored["examined"] = sorted(self.examined)
        return {"format_version": FORMAT_VERSION, **stored}, arrays

    @staticmethod
    def from_state(root: Problem, stored: dict[str, Any], arrays: Mapping[str, np.ndarray]) -> Tree:
        """The inverse of `to_state`. Raises ValueError unless the parts make a tree."""
        nodes = [Node(root)]
        for index, node in enumerate(stored["subproblems"], 1):
            X, y, weights = (arrays[f"{index}.train.{name}"] for name in ("X", "y", "weights"))
            censoring = arrays.get(f"{index}.train.censoring")
            train = Rows(X, y, weights, root.train.robust, censoring=censoring)
            problem = Problem.derived(train, node["tolerance"], node["noise_may_be_relative"])
            inputs = tuple(map(Formula.from_json, node["inputs"]))
            share, is_coarse = float(node.get("share", 1)), bool(node.get("is_coarse"))
            nodes.append(
                Node(problem, node["parent"], inputs, node["approximate"], (), share, is_coarse)
            )
        splits = []
        for split in stored["splits"]:
            children, template = tuple(split["children"]), Formula.from_json(split["template"])
            splits.append(Split(**split | {"children": children, "template": template}))
        for split in splits:
            if any(nodes[i].parent != split.parent or i <= split.parent for i in split.children):
                raise ValueError("a sub-problem does not follow its parent")
            if split.hole is not None and not split.children:
                raise ValueError("a hole has no sub-problem")
        if sorted(i for split in splits for i in split.children) != list(range(1, len(nodes))):
            raise ValueError("the splits do not match the sub-problems")
        return Tree(nodes, splits, list(stored["notes"]), set(stored["examined"]))
