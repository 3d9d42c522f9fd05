"""The configs of the papers' experiments, and the script that tries them."""

import runpy
from pathlib import Path

import numpy as np
import pytest

from udsr_cli.benchmark.settings import BenchmarkSettings
from udsr_cli.cli.config import load_config
from udsr_cli.expression import operators as op
from udsr_cli.pretrain.problems.generator import ProblemGenerator
from udsr_cli.pretrain.settings import PretrainSettings

ROOT = Path(__file__).parents[2]
SCRIPT = runpy.run_path(ROOT / "scripts/try_experiments.py")
COMPONENTS = "gp", "lm", "aif", "dsr", "lspt", "tpsr"


@pytest.mark.parametrize("path", sorted(ROOT.glob("conf/experiment/*.yaml")), ids=lambda p: p.stem)
def test_an_experiment_is_in_the_manual_and_its_commands_compose(path):
    assert f"`{path.stem}`" in (ROOT / "docs/papers.md").read_text("utf-8")
    commands = list(SCRIPT["commands"](path))
    assert commands
    for name, keys in commands:
        assert keys["experiment"] == path.stem
        last = {k: str(v).split(",")[-1] for k, v in (SCRIPT["stated"](path) | keys).items()}
        schema = PretrainSettings if name == "pretrain" else BenchmarkSettings
        load_config(name, schema, [f"{k}={v}" for k, v in last.items() if k not in ("out", "seed")])


@pytest.mark.parametrize("option", ["gp", "lm", "aif", "dsr", "lspt_sl", "lspt_rl"])
def test_only_leaves_one_component_on(option):
    settings = load_config("benchmark", BenchmarkSettings, [f"only={option}"])
    name, _, weights = option.partition("_")
    assert [each for each in COMPONENTS if getattr(settings, each).enabled] == [name]
    assert settings.lspt.weights == (weights or "sl")


@pytest.mark.parametrize(
    ("experiment", "switch", "key", "own", "given"),
    [
        ("udsr_figure2", "lspt=sl", "lspt.weights", "rl", "sl"),
        ("udsr_table4", "aif=on", "aif.enabled", False, True),
        ("lspt", "tpsr=on", "tpsr.enabled", False, True),
    ],
)
def test_a_switch_replaces_an_experiments_own(experiment, switch, key, own, given):
    for keys, expected in (([], own), ([switch], given)):
        settings = load_config("benchmark", BenchmarkSettings, [f"experiment={experiment}", *keys])
        assert settings.solver_keys[key] == expected


@pytest.mark.parametrize("kind", ["paper", "hard"])
def test_a_controller_trains_with_linear_or_without(kind):
    rng = np.random.default_rng(0)
    having, lacking = (ProblemGenerator(kind, 16, linear)(40, rng) for linear in (True, False))
    assert (having.mask[:, op.LINEAR] == 0).all() and np.isinf(lacking.mask[:, op.LINEAR]).all()
    assert not (lacking.tokens == op.LINEAR).any()


@pytest.mark.slow
def test_an_extrapolation_is_run_and_drawn(tmp_path, page_of):
    assert SCRIPT["attempt"](ROOT / "conf/experiment/tpsr_figure5b.yaml", 1, {})
    axes = page_of(tmp_path / "outputs/tpsr_figure5b").axes["Extrapolation of x2_sin_x"]
    *answers, law = axes.lines
    x, y = law.get_xydata().T
    assert (x[0], x[-1]) == pytest.approx((-5, 5), abs=0.05)
    assert y == pytest.approx(x**2 * np.sin(x)) and len(answers) == 2
    for answer in answers:
        assert answer.get_ydata()[abs(x) < 2] == pytest.approx(y[abs(x) < 2], abs=0.5)
