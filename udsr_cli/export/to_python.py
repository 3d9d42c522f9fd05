"""A formula as a Python module for NumPy, torch or JAX."""

import re
from collections.abc import Mapping, Sequence

import numpy as np

from udsr_cli.data.symbols import unused_name
from udsr_cli.export.constants import Named, remark, symbols_with
from udsr_cli.expression import operators as op
from udsr_cli.expression.formula import Formula, apply, constant, variable
from udsr_cli.expression.printing import NUMPY_CALLS, to_text

NAMESPACES = {"numpy": "numpy", "torch": "torch", "jax": "jax.numpy"}
_SPELLINGS = {"asin": "arcsin as asin", "acos": "arccos as acos", "atan": "arctan as atan"}
# What a library does not have under NumPy's name for it, as source that binds `{name}`.
_OWN = {
    ("numpy", "erf"): "from scipy.special import erf{alias}\n",
    ("numpy", "gamma"): "from scipy.special import gamma{alias}\n",
    ("jax", "erf"): "from jax.scipy.special import erf{alias}\n",
    ("jax", "gamma"): "from jax.scipy.special import gamma{alias}\n",
    ("torch", "heaviside"): "\n\ndef {name}(a, _):\n    return (a > 0).to(a.dtype)\n\n",
    ("torch", "gamma"): (
        "\n\ndef {name}(a):\n"
        "    return torch.lgamma(a).exp() * (1 - 2 * ((a < 0) & (a.floor() % 2 == 1)))\n\n"
    ),
    **{
        ("torch", name): (
            "\n\ndef {name}(*both):\n"
            f"    return torch.{name}(*(torch.as_tensor(a, dtype=torch.float64) for a in both))\n\n"
        )
        for name in ("minimum", "maximum")
    },
}


_PREDICT = '''\
def predict(X):
    """X is a DataFrame, or an array with the columns in the order of INPUTS."""
    X = {space}.asarray(X[INPUTS] if hasattr(X, "columns") else X, dtype={space}.float64)
    return {space}.zeros(len(X)) + {call}'''

_PREDICT_IN_TORCH = '''\
def predict(X):
    """X has the columns in the order of INPUTS. The result is in float64."""
    X = torch.as_tensor(X, dtype=torch.float64)
    return X.new_zeros(len(X)) + {call}


class Model(torch.nn.Module):
    def forward(self, X):
        return predict(X)'''


def python_source(
    formula: Formula, variables: Mapping[str, str], target: str, named: Named, library: str
) -> str:
    head = module_head(formula, variables, target, named, library)
    call = call_on_columns(formula, len(variables))
    predict = _PREDICT_IN_TORCH if library == "torch" else _PREDICT
    return head + predict.format(call=call, space=NAMESPACES[library])


def module_head(
    formula: Formula,
    variables: Mapping[str, str],
    target: str,
    named: Named,
    library: str,
    varying: Sequence[str] = (),
) -> str:
    """The imports, the names of the columns, and `formula`, which takes the inputs that it uses.

    No symbol is the name of a common operator or `pi`. Other functions make way for the symbols.
    `varying` names the formula's variables between the inputs and the named constants.
    """
    symbols = [*variables, *varying]
    imports, (text,) = as_python([formula], symbols_with(symbols, named), library)
    arguments = [symbol for i, symbol in enumerate(symbols) if i in formula.variables]
    return (
        f'"""A formula exported by udsr."""\n\n{imports}\n'
        f"TARGET = {target!r}\nINPUTS = {list(variables.values())!r}\n\n\n"
        f"def formula({signature(arguments, named, library)}):\n    return {text}\n\n\n"
    )


def as_python(formulas: list[Formula], symbols: list[str], library: str) -> tuple[str, list[str]]:
    """The imports that the formulas need, and each one's text."""
    formulas = [formula.fold(variable, constant, _fold_constants) for formula in formulas]
    calls = {}
    others = []
    space = NAMESPACES[library]
    for token in sorted({t for each in formulas for t in each.tokens if op.STEP <= t < op.CONST}):
        usual, _, rest = NUMPY_CALLS.get(token, op.token_name(token) + "({})").partition("(")
        name = unused_name(usual, symbols)
        calls[token] = f"{name}({rest}"
        binding = _OWN.get((library, usual), f"from {space} import {usual}{{alias}}\n")
        others.append(binding.format(name=name, alias="" if name == usual else f" as {name}"))
    texts = [to_text(formula, symbols, calls=calls) for formula in formulas]
    needed = sorted(op.RESERVED_NAMES.intersection(re.findall(r"\w+", " ".join(texts))))
    names = ", ".join(_SPELLINGS.get(name, name) for name in needed)
    imports = f"import {library}\n"
    if needed:
        imports += f"from {space} import {names}\n"
    imports += "".join(sorted(others, reverse=True)).replace("\n" * 4, "\n" * 3)
    if library == "jax":
        imports += '\njax.config.update("jax_enable_x64", True)  # the constants are doubles\n'
    return imports, texts


def call_on_columns(formula: Formula, inputs: int, varying: int = 0) -> str:
    """The inputs are the columns of X, and the constants that vary by group those of C."""
    columns = [*(f"X[:, {i}]" for i in range(inputs)), *(f"C[:, {i}]" for i in range(varying))]
    return f"formula({', '.join(c for i, c in enumerate(columns) if i in formula.variables)})"


def signature(arguments: Sequence[str], named: Named, library: str) -> str:
    """The parameter list. Named constants are keyword-only, with their values as defaults."""
    if not named:
        return ", ".join(arguments)
    layout = "torch.tensor({!r}, dtype=torch.float64)" if library == "torch" else "{!r}"
    keywords = (f"    {c.name}={layout.format(c.value)},  # {remark(c)}\n" for c in named)
    return "\n" + "".join(f"    {name},\n" for name in (*arguments, "*")) + "".join(keywords)


def _fold_constants(token: int, *arguments: Formula) -> Formula:
    """Evaluate a call on bare numbers, since torch's functions take only tensors."""
    result = apply(token, *arguments)
    return result if result.variables else constant(result.evaluate(np.empty((1, 0)))[0])
