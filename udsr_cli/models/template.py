"""A formula with a known part, named constants, and holes for a search to fill."""

from __future__ import annotations

import ast
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np

from udsr_cli.data.symbols import unused_name
from udsr_cli.errors import UsageError
from udsr_cli.expression import operators as op
from udsr_cli.expression import parsing
from udsr_cli.expression.formula import Floats, Formula, variable
from udsr_cli.expression.parsing import NO_DEFINITIONS, Definitions, syntax_tree
from udsr_cli.expression.printing import to_text
from udsr_cli.expression.subtrees import Subtrees
from udsr_cli.models.curve import MAX_PARAMETERS, Curve

MAX_CALLS = 12
_MANY_VALUED = (*op.PERIODIC, op.SQUARE, op.POW, op.ABS, op.COSH)


class Call(NamedTuple):
    hole: int
    arguments: tuple[Formula, ...]


@dataclass(frozen=True)
class Template:
    """The variables of `body` and of the arguments are the inputs, the calls, then the names."""

    body: Formula
    n_inputs: int
    names: tuple[str, ...] = ()
    holes: tuple[str, ...] = ()
    calls: tuple[Call, ...] = ()  # each after those in its arguments

    @staticmethod
    def blank(n_inputs: int) -> Template:
        """Nothing is known: one hole, of all the inputs."""
        call = Call(0, tuple(map(variable, range(n_inputs))))
        return Template(variable(n_inputs), n_inputs, (), ("",), (call,))

    @staticmethod
    def parse(
        text: str, symbols: Sequence[str], definitions: Definitions = NO_DEFINITIONS
    ) -> Template:
        """Unknown names are constants, and a call of an unknown function is a hole."""
        body, found = _take_out_calls(text, definitions)
        known = [*symbols, *found]

        def read(part: str) -> Formula:
            formula, new = parsing.parse_with_parameters(part, known, definitions)
            known.extend(new)
            return formula

        formula = read(body)
        holes = list(dict.fromkeys(hole for hole, _ in found.values()))
        calls = [Call(holes.index(h), tuple(map(read, parts))) for h, parts in found.values()]
        names = tuple(known[len(symbols) + len(calls) :])
        template = Template(formula, len(symbols), names, tuple(holes), tuple(calls))
        for place, hole in enumerate(holes):
            if hole in known:
                raise UsageError(f"In the template, {hole!r} is both called and used as a number.")
            if len({len(call.arguments) for call in template.calls_of(place)}) > 1:
                raise UsageError(f"In the template, the calls of {hole!r} differ in their length.")
        if len(calls) > MAX_CALLS or len(names) > MAX_PARAMETERS:
            raise UsageError(
                f"A template may have {MAX_CALLS} calls of holes and {MAX_PARAMETERS} constants."
            )
        return template

    def in_words(self) -> str:
        """A line that lists the holes and constants, so that a misspelt column shows at once."""
        holes, names = (", ".join(each) or "none" for each in (self.holes, self.names))
        return f"The template's holes: {holes}. Its constants: {names}."

    @property
    def is_blank(self) -> bool:
        """Whether it was made by `blank`: the user gave none."""
        return self.holes == ("",)

    def calls_of(self, hole: int) -> list[Call]:
        return [call for call in self.calls if call.hole == hole]

    def arity(self, hole: int) -> int:
        return len(self.calls_of(hole)[0].arguments)

    @property
    def is_many_valued(self) -> bool:
        """Whether some hole stands under a periodic or even function, which has many inverses."""
        calls = range(op.VARIABLE + self.n_inputs, op.VARIABLE + self.n_inputs + len(self.calls))
        body = self.body.written_out()
        return any(
            token in _MANY_VALUED and not set(body.tokens[node:end]).isdisjoint(calls)
            for node, (token, end) in enumerate(zip(body.tokens, Subtrees(body).ends, strict=True))
        )

    def inside(self, outer: Formula) -> Template:
        """The template as the one input of `outer`."""
        return replace(self, body=outer.substitute([self.body]))

    def resolve(
        self, holes: Sequence[Curve], nudged: int | None = None
    ) -> tuple[Formula, list[tuple[Formula, ...]]]:
        """The whole formula, and each call's arguments.

        Their variables are the inputs, the names, and each hole's parameters. After those comes a
        variable for each call of the hole `nudged`, which is added to its value.
        """
        firsts = [self.n_inputs + start for start in self.starts(holes)]
        names = map(variable, range(self.n_inputs, firsts[0]))
        meanings = [*map(variable, range(self.n_inputs)), *[variable(0)] * len(self.calls), *names]
        arguments, nudge = [], firsts[-1]
        for place, (hole, given) in enumerate(self.calls):
            arguments.append(tuple(argument.substitute(meanings) for argument in given))
            own = map(variable, range(firsts[hole], firsts[hole + 1]))
            value = holes[hole].symbolic(len(given)).substitute([*arguments[-1], *own])
            if hole == nudged:
                value, nudge = value + variable(nudge), nudge + 1
            meanings[self.n_inputs + place] = value
        return self.body.substitute(meanings), arguments

    def arguments(self, holes: Sequence[Curve], hole: int, rows: Floats) -> list[Floats]:
        """For each call of the hole, rows × its arguments. `rows` has `resolve`'s variables."""
        calls = zip(self.calls, self.resolve(holes)[1], strict=True)
        own = (arguments for call, arguments in calls if call.hole == hole)
        return [np.column_stack([argument.evaluate(rows) for argument in each]) for each in own]

    def starts(self, holes: Sequence[Curve]) -> list[int]:
        """Where each hole's parameters begin among the model's, and where the last one's end."""
        return list(accumulate((hole.count for hole in holes), initial=len(self.names)))

    def fill(self, holes: Sequence[Curve] = (), values: Sequence[float] = ()) -> Curve | None:
        """The whole model, given a curve in its arguments for each hole.

        `values` are those of the named constants, by default 1. None if a hole ignores the only
        argument in which some constant stands.
        """
        values = [*(values if len(values) else [1.0] * len(self.names))]
        names = list(self.names)
        meanings = [""] * len(names)
        for hole in holes:
            values += hole.values.tolist()
            names += ["" if name in names else name for name in hole.names or [""] * hole.count]
            meanings += hole.meanings or [""] * hole.count
        formula = self.resolve(holes)[0]
        if not formula.variables >= set(range(self.n_inputs, self.n_inputs + len(values))):
            return None
        model = Curve.bind(formula, self.n_inputs, values)
        return replace(model, names=tuple(names), meanings=tuple(meanings), holes=tuple(holes))

    def fillings(self, model: Curve, symbols: Sequence[str]) -> dict[str, str]:
        """Each hole's call and formula, in its arguments' names if those are plain inputs."""
        found, starts = {}, self.starts(model.holes)
        for k, hole in enumerate(model.holes):
            inputs = [a.tokens[0] - op.VARIABLE for a in self.calls_of(k)[0].arguments]
            is_plain = len(set(inputs) & set(range(len(symbols)))) == len(inputs)
            names = [symbols[i] if is_plain else f"u_{place}" for place, i in enumerate(inputs, 1)]
            own = [*names, *model.names[starts[k] : starts[k + 1]]]
            found[f"{self.holes[k]}({', '.join(names)})"] = to_text(hole.symbolic(len(names)), own)
        return found

    def take_apart(self, model: Curve) -> tuple[list[Curve], list[float]]:
        """The inverse of `fill`: the holes and the named constants, at their present values."""
        values, starts = model.values.tolist(), self.starts(model.holes)
        spans = zip(model.holes, pairwise(starts), strict=True)
        return [hole.with_values(values[a:b]) for hole, (a, b) in spans], values[: starts[0]]


def _take_out_calls(
    text: str, definitions: Definitions
) -> tuple[str, dict[str, tuple[str, list[str]]]]:
    """The text with a new name for each call of a hole, and each name's hole and arguments."""
    found: dict[str, tuple[str, list[str]]] = {}
    depths: dict[str, int] = {}

    class Replacer(ast.NodeTransformer):
        def visit_Call(self, node: ast.Call) -> ast.expr:
            self.generic_visit(node)
            hole = node.func.id if isinstance(node.func, ast.Name) else None
            if hole is None or parsing.is_function(hole, definitions):
                return node
            if node.keywords or not node.args:
                raise UsageError(f"The hole {hole!r} needs plain arguments, as in {hole}(x, z).")
            name = unused_name(f"{hole}_{len(found) + 1}", text)
            inner = (depths.get(n.id, 0) for n in ast.walk(node) if isinstance(n, ast.Name))
            found[name] = hole, list(map(ast.unparse, node.args))
            depths[name] = 1 + max(inner)
            if depths[name] > 2:
                raise UsageError("A hole may stand inside another, but not inside two.")
            return ast.Name(name)

    try:
        if len(text) <= parsing.MAX_CHARACTERS:
            tree = Replacer().visit(syntax_tree(text))
            return ast.unparse(tree) if found else text, found
    except (SyntaxError, RecursionError, MemoryError):
        pass
    return text, {}  # of which the parser says what is wrong
