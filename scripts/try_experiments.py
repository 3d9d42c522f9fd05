"""Runs each config of conf/experiment through `udsr report`, at a scale that only shows it works.

    python scripts/try_experiments.py FOLDER [--only GLOB] [--problems 2] [pmlb.cache=TABLES ...]

The commands are those in each file's opening comment. Each gets a tiny budget, the first problems
of its suite and a corner of its grid. Further keys go to every benchmark. The pages are at
FOLDER/outputs/NAME/report.html, and the same command runs only what is missing.
"""

import argparse
import os
import re
import shlex
import sys
from pathlib import Path

import yaml

from udsr_cli.benchmark.suites import load_suite
from udsr_cli.cli.main import main as udsr
from udsr_cli.runs.settings import CONF

PRETRAINING = {
    "budget.steps": 4,
    "workers": 0,
    "controller.validation_problems": 12,
    "controller.report_samples": 40,
    "controller.network.rows": 32,
    "controller.network.attended_rows": 32,
}
BENCHMARK = {
    "budget.seconds": "null",
    "budget.evaluations": 100,
    "aif.surrogate": "kernel",
    "dsr.rows": 128,
    "tpsr.bags": 1,
}


def commands(path):
    """Each as its name and its keys."""
    text = re.sub(r"\\\n#", "", path.read_text("utf-8"))
    for line in re.findall(r"^# +udsr (.*)", text, re.MULTILINE):
        name, *words = shlex.split(line)
        yield name, dict(word.split("=", 1) for word in words if word != "-m")


def stated(path):
    """The file's suite and its grid, with those of the experiments that it builds on."""
    config, keys = yaml.safe_load(path.read_bytes()), {}
    for other in config.get("defaults", ()):
        if isinstance(other, str) and other != "_self_":
            keys |= stated(path.with_stem(other))
    if "suite" in config:
        keys["suite"] = config["suite"]
    return keys | config.get("hydra", {}).get("sweeper", {}).get("params", {})


def shrunk(keys, problems):
    """A benchmark's keys, with one suite, one seed, and two values of the first swept key alone."""
    grid = {key: str(values).split(",") for key, values in keys.items()}
    suite = grid.pop("suite", ["srbench"])[0]
    grid.pop("seed", None)
    first = next(key for key, values in grid.items() if len(values) > 1)
    small = {key: values[0] for key, values in grid.items()}
    small[first] = f"{grid[first][0]},{grid[first][-1]}"
    names = ",".join(case.name for case in load_suite(suite)[:problems])
    return small | BENCHMARK | {"suite": suite, "problems": f"[{names}]"}


def attempt(path, problems, further):
    """Whether every command and the report succeeded."""
    out = f"outputs/{path.stem}"
    for index, (name, keys) in enumerate(commands(path)):
        if name == "pretrain":
            keys |= PRETRAINING
        else:
            keys = shrunk(stated(path) | keys, problems) | further
        keys |= {"threads": 1, "out": f"{out}/baseline" if index else out}
        if udsr([name, "-m", *(f"{key}={value}" for key, value in keys.items())]):
            return False
    tables = [f"{key}={value}" for key, value in further.items() if key == "pmlb.cache"]
    return udsr(["report", out, *(tables if name == "pretrain" else ())]) == 0


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("keys", nargs="*", metavar="key=value")
    parser.add_argument("--only", default="*", help="a glob of the experiments' names")
    parser.add_argument("--problems", type=int, default=2)
    arguments = parser.parse_intermixed_args()
    further = dict(key.split("=", 1) for key in arguments.keys)
    if "pmlb.cache" in further:
        further["pmlb.cache"] = Path(further["pmlb.cache"]).expanduser().absolute()
    arguments.folder.mkdir(parents=True, exist_ok=True)
    os.chdir(arguments.folder)
    # In this order udsr_controllers comes before the experiment that needs its weights.
    paths = sorted((CONF / "experiment").glob(f"{arguments.only}.yaml"))
    failed = [path.stem for path in paths if not attempt(path, arguments.problems, further)]
    print(
        f"{len(paths) - len(failed)} of {len(paths)} experiments ran.", *failed, sep="\n  failed: "
    )
    return int(bool(failed) or not paths)


if __name__ == "__main__":
    sys.exit(main())
