"""What every likelihood must do, and that a new one needs nothing else."""

import io
import json
import math
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from udsr_cli.likelihoods import registry
from udsr_cli.likelihoods.continuous import Gaussian
from udsr_cli.likelihoods.rows import Rows


class Laplace(Gaussian):
    """Noise whose best constant is the median."""

    name = "laplace"
    price = 3.0

    def fit_scale(self, rows, residuals, floor, spare):
        scale = max(np.abs(residuals).mean() / spare, floor)
        nll = math.log(2 * scale) + spare - math.log(2 * math.pi) / 2
        return nll, scale, np.sqrt(scale * np.maximum(np.abs(residuals), scale / 100))

    def deviation(self, f, doubt, weights):
        return math.sqrt(2) * self.sigma(f, weights)

    def noise_quantile(self, share, f, weights):
        return self.sigma(f, weights) * stats.laplace.ppf(share)

    def describe(self):
        return f"Laplace noise of scale {self.scale:.3g}"


def test_a_new_likelihood_is_one_class_and_one_line(command, write_table, monkeypatch):
    monkeypatch.setattr(registry, "LIKELIHOODS", [*registry.LIKELIHOODS, Laplace])
    x = np.linspace(1, 5, 400)
    table = write_table(x=x, y=2.7 * x**2 + np.random.default_rng(0).laplace(0, 0.5, len(x)))
    keys = "threads=1", "budget.seconds=null", "budget.evaluations=2000", "catalogue=off"
    assert "Laplace noise" in command("solve", table, *keys, "tpsr=off", "out=run").out
    result = json.loads(Path("run/result.json").read_text())
    assert result["form"] == "a*x**2" and result["noise"]["model"] == "laplace"
    assert result["noise"]["scale"] == pytest.approx(0.5, rel=0.1)
    rows = pd.read_csv(io.StringIO(command("predict", "run", table, "interval=0.99").out))
    reach = result["noise"]["scale"] * stats.laplace.ppf(0.995)
    assert (rows.upper - rows.prediction).mean() == pytest.approx(reach, rel=0.02)
    command("report", "run")
    assert "should hold 95% of new measurements" in Path("run/report.html").read_text()
    command("fit", table, "a*x**2", "loss=laplace", "out=fit")


def test_the_architecture_page_shows_that_class():
    page = (Path(__file__).parents[2] / "docs/architecture.md").read_text()
    source = Path(__file__).read_text()
    assert source[source.index("class Laplace") : source.index("\n\n\ndef test_")] in page


@pytest.mark.parametrize("kind", [k for k in registry.LIKELIHOODS if k.is_offered])
def test_a_stored_likelihoods_quantiles_hold_its_samples(kind):
    rng = np.random.default_rng(0)
    f, weights = rng.uniform(0.2, 0.8, 20_000), np.full(20_000, 30.0)
    rows = Rows(f[:, None], f, weights)
    likelihood = kind.candidates(rows, 1.0, False)[0].calibrated(rows, f, 2)
    stored = registry.likelihood_from_json(json.loads(json.dumps(likelihood.to_json())))
    assert type(stored) is kind and stored.describe() == likelihood.describe()
    certain, z = np.zeros_like(f), rng.normal(size=len(f)) / 30
    samples = f + np.hypot(getattr(likelihood, "knee", 0), f) * z
    samples = {
        "absolute": f + z,
        "robust": f + z,
        "student": f + rng.standard_t(4, len(f)) / 30,
        "log": f * np.exp(z),
        "shot": f + np.sqrt(f) * z,
        "binomial": rng.binomial(900, f) / 900,
        "poisson": rng.poisson(900 * f) / 900,
    }.get(kind.name, samples)  # which is left for relative and mixed noise
    for share in (0.05, 0.9):
        assert np.mean(samples < stored.quantile(share, f, certain, weights)) == pytest.approx(
            share, abs=0.01
        )
    scores = (samples - f) / stored.deviation(f, certain, weights)
    assert scores.std() == pytest.approx(1, abs=0.05)
