"""Write a list of long random laws: `python scripts/random_laws.py SEED COUNT laws.yaml`.

They are like `livermore2`'s, and share no code with the networks' generators. A new seed gives
laws that nothing was tuned on.
"""

import sys
from pathlib import Path

import numpy as np
import sympy
import yaml

SINUSOIDS = [sympy.sin, sympy.cos]
OTHERS = [sympy.sqrt, sympy.exp, sympy.log, lambda a: a**2, sympy.sqrt]
LEAST_DEFINED = 0.12  # the share of the rows


def tree(nodes, inputs, rng, is_in_sinusoid=False):
    if nodes <= 1:
        if rng.random() < 0.14:
            return sympy.Float(round(rng.uniform(0.2, 9), 2), 3)
        return inputs[rng.integers(len(inputs))]
    if nodes == 2 or rng.random() < 0.25:
        functions = OTHERS if is_in_sinusoid else OTHERS + SINUSOIDS
        function = functions[rng.integers(len(functions))]
        return function(tree(nodes - 1, inputs, rng, is_in_sinusoid or function in SINUSOIDS))
    left = int(rng.integers(1, nodes - 1))
    if rng.random() < 0.4:
        left = 1
    a = tree(left, inputs, rng, is_in_sinusoid)
    b = tree(nodes - 1 - left, inputs, rng, is_in_sinusoid)
    return [a + b, a - b, a * b, a / b][rng.choice(4, p=[0.33, 0.2, 0.3, 0.17])]


def is_usable(law, inputs, rng):
    """Whether it is long and real, has a function and most inputs, and can be tabulated."""
    if len(law.free_symbols) < max(2, len(inputs) - 1) or sympy.count_ops(law) < 7:
        return False
    if law.has(sympy.I, sympy.zoo, sympy.nan, sympy.Abs, sympy.E) or not law.atoms(sympy.Function):
        return False
    with np.errstate(all="ignore"):
        y = sympy.lambdify(inputs, law)(*rng.uniform(-10, 10, (len(inputs), 4000)))
    is_defined = np.isfinite(y)
    return is_defined.mean() >= LEAST_DEFINED and np.abs(y[is_defined]).max() <= 1e12


def laws(count, rng):
    found = []
    while len(found) < count:
        width = 2 + len(found) % 6
        inputs = sympy.symbols(f"x1:{width + 1}")
        law = tree(int(rng.integers(9 + width, 17 + width)), inputs, rng)
        if is_usable(law, inputs, rng):
            ranges = {str(x): [-10, 10] for x in inputs}
            found.append({"name": f"f{len(found):02d}", "formula": str(law), "inputs": ranges})
    return found


if __name__ == "__main__":
    seed, count, path = sys.argv[1:]
    listed = {"format_version": 1, "laws": laws(int(count), np.random.default_rng(int(seed)))}
    text = yaml.safe_dump(listed, width=200, default_flow_style=None, sort_keys=False)
    Path(path).write_text(text, encoding="utf-8")
