"""Count the corpus's tokens into the prior on forms: `python scripts/learn_prior.py`."""

import json
import math
from collections import Counter, defaultdict
from pathlib import Path

from udsr_cli.expression import algebra
from udsr_cli.expression.formula import by_exp, constant, variable
from udsr_cli.models.curve import Curve
from udsr_cli.selection import prior

CORPUS = Path(__file__).with_name("prior_corpus.txt")
INPUTS = [f"x{i}" for i in range(1, 13)]
POSITIVE = frozenset(range(len(INPUTS)))


def corpus():
    """The text of each formula."""
    lines = CORPUS.read_text("utf-8").splitlines()
    return [text for line in lines if (text := line.partition("#")[0].strip())]


def formulas():
    """Each as the search would hold it, with unremarkable numbers for its parameters."""
    for text in corpus():
        model = Curve.parse(text, INPUTS)
        values = [math.log(2.1 + 1.3 * k) for k in range(model.count)]
        formula = model.with_values(values).formula.fold(variable, constant, by_exp)
        yield algebra.tidy(formula, POSITIVE)


def learn():
    counts, tokens = defaultdict(Counter), 0
    for formula in formulas():
        tokens += len(formula.tokens)
        for *context, choice in prior.Derivation(formula, POSITIVE).events:
            counts["|".join(context)][choice] += 1
    nats = sum(n * math.log(seen.total() / n) for seen in counts.values() for n in seen.values())
    return {"nats_per_token": round(nats / tokens, 3), "counts": counts}


if __name__ == "__main__":
    stored = learn()
    lines = (f'"{key}": {json.dumps(seen)}' for key, seen in sorted(stored["counts"].items()))
    head = f'{{"nats_per_token": {stored["nats_per_token"]}, "counts": {{\n'
    prior.COUNTS.write_text(head + ",\n".join(lines) + "\n}}\n")
