"""Writes the generated tables of this folder: `python examples/generate.py [FOLDER]`.

None of them is a measurement. Each function holds its table's law and noise.
"""

import csv
import sys
from pathlib import Path

import numpy as np
from scipy.integrate import odeint


def enzyme(rng, more=()):
    """Michaelis–Menten kinetics, measured too far below saturation to prove the form."""
    conc = np.append(np.repeat([0.25, 0.5, 1, 2, 3, 4, 6], 2), more)
    return {"conc": conc, "rate": 120 * conc / (2.5 + conc) + rng.normal(0, 2.5, len(conc))}


def enzyme_more(rng):
    """The same rows, and three more where `udsr suggest` asked for them."""
    return enzyme(rng, [30, 0.1, 7.91])


def cooling(rng):
    """Newton's law of cooling, with a rate for each cup."""
    rates = {"glass": 0.06, "paper": 0.09, "steel": 0.13}
    t = np.tile(np.arange(0, 48, 4), len(rates))
    cup = np.repeat(list(rates), len(t) // len(rates))
    law = 21 + 68 * np.exp(-np.array([rates[name] for name in cup]) * t)
    return {"cup": cup, "t": t, "temp": law + rng.normal(0, 0.5, len(t))}


def germination(rng):
    """A logistic curve for the chance that a seed sprouts."""
    moisture = np.arange(4, 36, 2)
    sown = rng.integers(40, 80, len(moisture))
    chance = 1 / (1 + np.exp(-0.3 * (moisture - 18)))
    return {"moisture": moisture, "sown": sown, "sprouted": rng.binomial(sown, chance)}


def sensor(rng):
    """A signal that decays with time, on a background that grows with the temperature."""
    t, T = rng.uniform(0, 10, 60).round(1), rng.uniform(5, 40, 60).round(1)
    law = 8 * np.exp(-0.4 * t) + 0.003 * T**2
    return {"t": t, "T": T, "signal": law + rng.normal(0, 0.05, len(t))}


def spectrum(rng):
    """Three Gaussian bands, of which two overlap, on a sloping background."""
    x = np.arange(400, 700, 2)
    bands = ((0.8, 460, 9), (0.5, 560, 18), (0.35, 600, 12))
    law = 0.3 - 0.0003 * x + sum(A * np.exp(-((x - m) ** 2) / (2 * s**2)) for A, m, s in bands)
    return {"wavelength": x, "absorbance": law + rng.normal(0, 0.01, len(x))}


def predators(rng):
    """Lotka and Volterra's equations, with some counts of the predators missing."""

    def rates(state, _):
        hares, lynxes = state
        return 0.9 * hares - 0.045 * hares * lynxes, 0.012 * hares * lynxes - 0.6 * lynxes

    year = np.arange(49) / 2
    path = odeint(rates, [90, 8], year, rtol=1e-11, atol=1e-11)
    hares, lynxes = (path * rng.normal(1, 0.03, path.shape)).T
    lynxes = ["" if row % 7 == 4 else count for row, count in enumerate(lynxes)]
    return {"year": year, "hares": hares, "lynxes": lynxes}


def potency(rng):
    """Two drugs, of which the new one is four times as potent. The replicates are side by side."""
    dose = np.append(0, np.geomspace(0.01, 30, 8).round(3))
    columns = {"dose (uM)": dose}
    for drug, ec50 in (("old", 1.2), ("new", 0.3)):
        law = 8 + 92 / (1 + (dose / ec50) ** 1.3)
        # As in Prism, only a data set's first column has a header.
        columns |= {(drug, k): law + rng.normal(0, 4, len(dose)) for k in range(3)}
    return columns


def header(name):
    return name if isinstance(name, str) else "" if name[1] else name[0]


def main(folder):
    for table in (enzyme, enzyme_more, cooling, germination, sensor, spectrum, predators, potency):
        columns = table(np.random.default_rng(0))
        with (folder / f"{table.__name__}.csv").open("w", newline="", encoding="utf-8") as file:
            writer = csv.writer(file, lineterminator="\n")
            writer.writerow(map(header, columns))
            for row in zip(*columns.values(), strict=True):
                writer.writerow(cell if isinstance(cell, str) else f"{cell:.4g}" for cell in row)


if __name__ == "__main__":
    main(Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parent)
