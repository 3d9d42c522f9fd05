"""From the command line to typed settings."""

import argparse
import re
import subprocess
import sys
from dataclasses import asdict, fields

import pytest
import yaml
from hydra.core.override_parser.overrides_parser import OverridesParser

from udsr_cli.benchmark.settings import BenchmarkSettings
from udsr_cli.cli import benchmark
from udsr_cli.cli.config import load_config, read_arguments
from udsr_cli.cli.main import main
from udsr_cli.cli.overrides import quoted
from udsr_cli.runs.deriving import DeriveSettings
from udsr_cli.runs.schema import flatten, keys_of
from udsr_cli.runs.settings import Settings, make_settings


def load(*overrides):
    return load_config("solve", Settings, overrides)


def test_help_loads_no_heavy_library():
    code = (
        "import sys, contextlib\n"
        "from udsr_cli.cli.main import main\n"
        "with contextlib.suppress(SystemExit): main(['--help'])\n"
        "print(*sys.modules, file=sys.stderr)"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert "solve" in done.stdout
    heavy = {"numpy", "hydra", "rich", "torch", "numba", "sympy", "pandas", "scipy", "sklearn"}
    assert not heavy & set(done.stderr.split())


def test_the_config_files_repeat_no_default():
    assert load() == Settings() == make_settings()


def test_the_paper_preset_is_the_same_with_and_without_hydra():
    composed = load("preset=paper", "gp=off", "budget.evaluations=1e4")
    assert composed == make_settings({"gp": "off", "budget": {"evaluations": 10_000}}, "paper")
    assert composed.aif.surrogate == "network"
    assert not composed.gp.enabled and composed.dsr.enabled


def test_only_is_the_same_with_and_without_hydra():
    assert load("only=gp") == make_settings({"only": "gp"}) != Settings()


def test_a_preset_of_ones_own_is_typed_and_overridden(tmp_path):
    def own(text, *keys):
        (tmp_path / "preset").mkdir(exist_ok=True)
        (tmp_path / "preset/own.yaml").write_text(f"# @package _global_\n{text}")
        return load("preset=own", f"hydra.searchpath=[file://{tmp_path}]", *keys)

    found = own("seed: 3\nmax_size: ${seed}\ngp: {islands: 2}", "seed=9", "gp=off")
    assert (found.seed, found.max_size, found.gp.islands, found.gp.enabled) == (9, 9, 2, False)
    for text, message in [("sed: 3", "Did you mean 'seed'"), ("seed: x", "a whole number")]:
        with pytest.raises(ValueError, match=message):
            own(text)


def test_text_needs_only_the_shells_quoting():
    settings = load(
        "target=Young's modulus, E (GPa) ${x}",
        "inputs=[θ, wind speed (m/s), 'a, b', 2020]",
        "guesses=[a*exp(-b*t)^2, x/(1+x)]",
        "units={θ: rad, wind speed (m/s): m/s^2, n: 1}",
        "not_inside={exp: [exp, log], sin: [cos]}",
        "require=θ,2020",
        "sheet=null",
    )
    assert settings.target == "Young's modulus, E (GPa) ${x}"
    assert settings.inputs == ["θ", "wind speed (m/s)", "a, b", "2020"]
    assert settings.guesses == ["a*exp(-b*t)^2", "x/(1+x)"]
    assert settings.units == {"θ": "rad", "wind speed (m/s)": "m/s^2", "n": "1"}
    assert settings.not_inside == {"exp": ["exp", "log"], "sin": ["cos"]}
    assert settings.require == ["θ", "2020"]
    assert settings.sheet is None


def test_a_date_and_time_in_a_mapping_needs_no_quotes():
    given = "at={c: 2024-03-01 14:30, d:2024-03-01T14:30+01:00, A:T1:30}"
    (variant,) = read_arguments([given], DeriveSettings, sweep=False)
    expected = {"c": "2024-03-01 14:30", "d": "2024-03-01T14:30+01:00", "A:T1": "30"}
    assert variant.texts == {"at": expected}


@pytest.mark.parametrize("text", ["a b,c=[d]", "it's", "ends\\", "a\\'b", "θ"])
def test_hydra_reads_quoted_text_back(text):
    (override,) = OverridesParser.create().parse_overrides([f"key={quoted(text)}"])
    assert override.value() == text


def test_a_sweep_splits_only_at_outer_commas():
    arguments = ["seed=range(3)", "operators=[add,mul],[sin]", "target=f(a, b)", "gp=on"]
    variants = read_arguments(arguments, Settings, sweep=True)
    assert [(v.swept["seed"], v.texts["operators"]) for v in variants] == [
        (seed, operators) for seed in "012" for operators in (["add", "mul"], ["sin"])
    ]
    assert {v.texts["target"] for v in variants} == {"f(a, b)"}
    assert list(variants[0].swept) == ["seed", "operators"]


@pytest.mark.parametrize(
    ("argument", "values"),
    [
        ("lspt=glob(*)", ["off", "on", "rl", "sl"]),
        ("lspt=glob(*,exclude=o*)", ["rl", "sl"]),
        ("gp=choice(on,off)", ["on", "off"]),
        ("seed=choice(3,1)", ["3", "1"]),
        ("target=choice(θ (rad), 'a, b')", ["θ (rad)", "a, b"]),
        ("operators=choice([add,mul],[sin])", ["[add,mul]", "[sin]"]),
    ],
)
def test_hydras_sweeps_give_their_values(argument, values):
    variants = read_arguments([argument], Settings, sweep=True)
    assert [value for variant in variants for value in variant.swept.values()] == values


def test_cfg_prints_the_config_of_each_job_and_runs_nothing(command, tmp_path):
    shown = command("solve", "--cfg", "job", "preset=paper", "target=θ (rad)").out
    assert yaml.safe_load(shown) == asdict(make_settings({"target": "θ (rad)"}, "paper"))
    shown = command("benchmark", "-m", "seed=4,5", "hydra/launcher=slurm_cpu", "-c", "all").out
    jobs = [(job["seed"], job["hydra"]["launcher"]["mem_gb"]) for job in yaml.safe_load_all(shown)]
    assert jobs == [(4, 3), (5, 3)]
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("argument", "message"),
    [
        ("budget.secnds=3", "Did you mean 'budget.seconds'?"),
        ("seconds=3", "Did you mean 'budget.seconds'?"),
        ("+taget=y", "Did you mean 'target'?"),
        ("budget=3", "budget.seconds, budget.evaluations"),
        ("seed=abc", "seed must be a whole number, not 'abc'"),
        ("seed=0,1", "Add -m"),
        ("gp=false", "Choose from off, on"),
        ("preset=papr", "Did you mean 'paper'?"),
        ("budget.seconds=-1", "budget.seconds must be above 0"),
        ("threads=0", "threads must be 1 or more"),
        ("loss=huber", "one of auto, absolute, student, mixed, relative, log, shot, robust"),
        ("operators=[add,sine]", "Did you mean 'sin'?"),
        ("units=kg", "units must be a mapping"),
        ("hydra/launcher=joblib", "Add -m"),
        ("experiment=ablation", "Add -m"),
        ("loss=choice(log,robust)", "Add -m"),
        ("gp=glob(*)", "Add -m"),
        ("gp=glob(x*)", "gives no values"),
        ("hydra.run.dir=other", "Give out or hydra.run.dir, not both"),
        ("hydra.sweep.dir=other", "Without -m the folder is hydra.run.dir"),
        ("hydra.sweep.subdir=a", "named for its values"),
        ("--config-dir=nowhere", "no folder nowhere"),
        ("other.csv", "not of the form key=value"),
    ],
)
def test_a_mistake_gets_one_line_and_no_folder(argument, message, tmp_path, capsys):
    (tmp_path / "data.csv").write_text("x,y\n1,2\n2,4\n3,6\n")
    assert main(["solve", str(tmp_path / "data.csv"), argument, f"out={tmp_path / 'run'}"]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line
    assert not (tmp_path / "run").exists()


def test_graph_shows_only_the_stages_that_would_run(capsys):
    for overrides, stages in [
        (["tpsr=on"], "simplify -> linear -> decode -> finetune -> combine"),
        (["aif=off", "lm=off", "tpsr=off"], "finetune -> combine"),
        (["tpsr=on", "tpsr.alone=true"], "decode -> combine"),
    ]:
        assert main(["graph", *overrides]) == 0
        assert capsys.readouterr().out.splitlines()[0] == stages


def test_the_listed_keys_can_be_given_back(capsys):
    assert main(["graph", "--keys", "preset=paper", "units={v: m/s}"]) == 0
    listed = capsys.readouterr().out.splitlines()
    expected = make_settings({"units": {"v": "m/s"}}, "paper")
    assert len(listed) == len(flatten(asdict(expected), keys_of(Settings)))
    assert load(*listed) == expected


def test_the_help_of_benchmark_names_all_its_own_keys():
    benchmark.add_arguments(parser := argparse.ArgumentParser())
    own = {each.name for each in fields(BenchmarkSettings)} - {e.name for e in fields(Settings)}
    assert own and own <= set(re.findall(r"\w+", parser.epilog))


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        (["only=gp", "lm=on"], "only=gp undoes lm=on"),
        (["gp=off", "only=gp"], "only=gp undoes gp=off"),
        (["experiment=tpsr_table1", "without=tpsr"], "needs tpsr=on"),
    ],
)
def test_switches_that_contradict_each_other_are_refused(command, keys, message):
    assert message in command("benchmark", "--cfg", "job", *keys, status=2).err
    assert command("benchmark", "--cfg", "job", *keys[:1], "aif=off").out
