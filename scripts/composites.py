"""How often `solve` finds the parts of a generated composite: `python scripts/composites.py`.

Each table has two to six parts, counting any background, in arbitrary units and with no headers.
The noise is from 0.3% to 3% of the smallest part. An answer is right if it has as many parts of
each kind, and no others.
"""

import argparse
import time
from collections import Counter

import numpy as np

from udsr_cli.data.table import table_from_arrays
from udsr_cli.runs.settings import make_settings
from udsr_cli.runs.solve import solve

# The catalogue's entries that are sums themselves.
SUMS = {
    "gaussian_offset": "gaussian + constant",
    "lorentzian_offset": "lorentzian + constant",
    "exponential_offset": "exponential + constant",
    "sinusoid_offset": "sinusoid + constant",
    "damped_sinusoid_offset": "damped_sinusoid + constant",
    "double_exponential": "2*exponential",
    "double_exponential_offset": "2*exponential + constant",
}


def peaks(u, count, rng):
    """At least a half width apart, so that many overlap."""
    kind = rng.choice(["gaussian", "lorentzian"])
    centres = np.linspace(0.1, 0.9, count + 1)[:-1] + 0.8 / count * rng.uniform(0.2, 0.8, count)
    for centre in centres:
        v = (u - centre) / (rng.uniform(0.06, 0.25) / max(count, 2))
        yield (
            kind,
            rng.uniform(0.2, 1) * (np.exp(-(v**2) / 2) if kind == "gaussian" else 1 / (1 + v**2)),
        )


def exponentials(u, count, rng):
    for rate in rng.uniform(1.5, 3) * rng.uniform(4, 7) ** np.arange(count):
        yield "exponential", rng.uniform(0.3, 1) * np.exp(-rate * u)


def sinusoids(u, count, rng):
    cycles = rng.uniform(2, 5) + np.append(0, rng.uniform(1.5, 5, count - 1)).cumsum()
    if rng.random() < 0.4:
        cycles = cycles[0] * np.arange(1, count + 1)
    for each in cycles:
        yield "sinusoid", rng.uniform(0.2, 1) * np.sin(2 * np.pi * (each * u + rng.random()))


def segments(u, count, rng):
    for place in (np.arange(count) + rng.uniform(0.7, 1.3, count)) / (count + 1):
        yield "hinge", rng.choice([-1, 1]) * rng.uniform(2, 6) * np.maximum(u - place, 0)


def background(kind, u, rng):
    level, slope = rng.uniform(0.3, 1), rng.choice([-1, 1]) * rng.uniform(0.2, 0.6)
    if kind == "exponential":
        return kind, level * np.exp(-rng.uniform(2, 5) * u)
    return kind, level + (slope if kind == "line" else 0) * u


def draw(rng):
    """The parts' ids, and the table."""
    rows = int(rng.integers(100, 500))
    u = np.linspace(0, 1, rows) if rng.random() < 0.7 else np.sort(rng.random(rows))
    family, most, backgrounds = [
        (peaks, 5, ["constant", "line", "exponential", None]),
        (peaks, 5, ["constant", "line", "exponential", None]),
        (exponentials, 3, ["constant", None]),
        (sinusoids, 5, ["constant", "line", "exponential", None]),
        (segments, 4, ["line"]),
    ][rng.integers(5)]
    kind = backgrounds[rng.integers(len(backgrounds))]
    parts = list(family(u, int(rng.integers(1 if kind else 2, most + 1)), rng))
    smallest = min(np.ptp(values) for _, values in parts)
    parts += [background(kind, u, rng)] if kind else []
    noise = smallest * 10 ** rng.uniform(-2.5, -1.5) * rng.normal(size=rows)
    x, y = u * 10 ** rng.uniform(-2, 3), sum(values for _, values in parts) + noise
    return Counter(str(id) for id, _ in parts), x, y * 10 ** rng.uniform(-2, 3)


def parts_of(id):
    terms = (term.rpartition("*") for term in SUMS.get(id, id or "").split(" + "))
    return Counter({name: int(count or 1) for count, _, name in terms})


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first", type=int, default=0, help="the seed of the first table")
    parser.add_argument("--tables", type=int, default=100)
    parser.add_argument("--seconds", type=float, default=20)
    arguments, right = parser.parse_args(), 0
    settings = make_settings({"budget.seconds": arguments.seconds, "threads": 1})
    for seed in range(arguments.first, arguments.first + arguments.tables):
        truth, x, y = draw(np.random.default_rng(seed))
        started = time.monotonic()
        answer = solve(table_from_arrays(x[:, None], y), settings, strict=True).best
        is_right = parts_of(answer.id) == truth
        right += is_right
        miss = "" if is_right else f", but the answer is {answer.id or answer.form}"
        print(f"{seed}: {time.monotonic() - started:.1f} s, {dict(truth)}{miss}", flush=True)
    print(f"The right parts on {right} of {arguments.tables}.")
