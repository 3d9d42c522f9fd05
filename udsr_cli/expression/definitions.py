"""Reading the key `define`: the user's own operators, each from a formula in its arguments."""

import keyword
import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from udsr_cli.errors import UsageError
from udsr_cli.expression import operators as op
from udsr_cli.expression.formula import Definition
from udsr_cli.expression.parsing import (
    Definitions,
    as_parsed,
    called_names,
    is_function,
    parse_with_parameters,
)

_MOST_DEFINITIONS = 100
_LONGEST = 500  # tokens of a body, written out


@dataclass
class DefineSettings:
    # The user's own operators: `{soft(u): log(1 + exp(u))}`.
    define: dict[str, str] = field(default_factory=dict)


def read_definitions(define: Mapping[str, str], last_slots: bool = False) -> Definitions:
    """The definitions by name. They may use each other, in whatever order they are given.

    A catalogue's take the `last_slots`, since the search may use the user's from the first.
    """
    if len(define) > _MOST_DEFINITIONS:
        raise UsageError(f"define takes at most {_MOST_DEFINITIONS} definitions.")
    given: dict[str, tuple[tuple[str, ...], str]] = {}
    for head, text in define.items():
        name, arguments = _read_head(head)
        if name in given:
            raise UsageError(f"define gives {name!r} twice.")
        given[name] = arguments, text
    # By name, so that a resumed run numbers them alike whatever their order.
    free = {arity: list(slots) for arity, slots in op.SLOTS.items()}
    slots: dict[str, int] = {}
    for name in sorted(given):
        if left := free.get(len(given[name][0])):
            slots[name] = left.pop() if last_slots else left.pop(0)
    found: dict[str, Definition] = {}

    def resolve(name: str, callers: tuple[str, ...]) -> None:
        if name in callers:
            others = ", ".join(callers[callers.index(name) + 1 :])
            through = f", through {others}" if others else ""
            raise UsageError(f"The definition of {name} calls itself{through}.")
        arguments, text = given[name]
        for called in called_names(text):
            if called in given and called not in found:
                resolve(called, (*callers, name))
        body, unknown = parse_with_parameters(text, arguments, found)
        if unknown:
            raise UsageError(
                f"The definition of {name} uses {unknown[0]!r}, which is not among its arguments."
            )
        if unused := [each for i, each in enumerate(arguments) if i not in body.variables]:
            raise UsageError(f"The definition of {name} does not use {unused[0]!r}.")
        body = body.written_out()
        if len(body.tokens) > _LONGEST:
            raise UsageError(f"Written out, the definition of {name} has over {_LONGEST} nodes.")
        found[name] = Definition(name, arguments, body, slots.get(name))

    for name in given:
        resolve(name, ())
    return found


def _read_head(head: str) -> tuple[str, tuple[str, ...]]:
    """The name and the arguments in text such as soft(u)."""
    call = re.fullmatch(r"([^(]*)\((.*)\)", as_parsed(head).strip())
    names = [each.strip() for each in (call[1], *call[2].split(","))] if call else [""]
    if not all(each.isidentifier() and not keyword.iskeyword(each) for each in names):
        raise UsageError(
            f"define cannot read {head!r}. Give a name and its arguments, as in "
            "{soft(u): log(1 + exp(u))}."
        )
    name, *arguments = names
    if len(set(arguments)) < len(arguments):
        raise UsageError(f"The arguments of {head!r} need different names.")
    if is_function(name) or name in op.TOKEN_NAMES[: op.DEFINED]:
        raise UsageError(f"{name!r} is built in, so define cannot give it another meaning.")
    return name, tuple(arguments)
