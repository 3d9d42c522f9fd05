"""The suites: which problems each name stands for."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from itertools import groupby
from pathlib import Path

import yaml

from udsr_cli.benchmark.cases import Case
from udsr_cli.benchmark.inverted import inverted_cases
from udsr_cli.benchmark.laws import read_laws
from udsr_cli.benchmark.synthetic import synthetic_cases
from udsr_cli.errors import UsageError

LISTS = Path(__file__).parent / "lists"
SUITES = (
    *("srbench", "feynman", "strogatz", "classics", "livermore2", "composed", "inverted"),
    *("science", "science-tuning", "science-untouched"),
    *("first_principles", "blackbox", "wide", "srbench-blackbox", "srbench-out-of-range"),
    *("synthetic", "extrapolation", "odebench", "systems"),
)
# The laws of `classics`, each in one input, over which a report draws the controllers' samples.
TRACED_LAWS = ("Nguyen-2", "Nguyen-5", "Nguyen-7", "Nguyen-8")
# The laws of `srbench` with an input outside [-10, 10], where uDSR's pre-training draws its own.
_OUT_OF_RANGE = (
    *("feynman_I_15_3x", "feynman_test_4", "feynman_test_15"),
    *("strogatz_bacres?", "strogatz_glider?", "strogatz_predprey?"),
)


def load_suite(suite: str, patterns: Sequence[str] = ()) -> list[Case]:
    """The problems of a named suite or a YAML file; with `patterns`, those that match one."""
    cases = _cases(suite)
    chosen = set()
    for pattern in patterns or ["*"]:
        matches = {case.name for case in cases if fnmatchcase(case.name.lower(), pattern.lower())}
        if not matches:
            raise UsageError(
                f"No problem of {suite} matches {pattern!r}. Its names are like {cases[0].name}."
            )
        chosen |= matches
    return [case for case in cases if case.name in chosen]


def _cases(suite: str) -> list[Case]:
    match suite:
        case "srbench":
            return _cases("feynman") + _cases("strogatz")
        case "srbench-out-of-range":
            return load_suite("srbench", _OUT_OF_RANGE)
        case "srbench-blackbox":
            tables = _tables("blackbox") + _tables("wide") + _tables("rest")
            return [replace(t, group="friedman" if "_fri" in t.name else "other") for t in tables]
        case "science-tuning" | "science-untouched":
            return [law for law in _cases("science") if suite.endswith(law.group)]
        case "inverted":
            return inverted_cases(_cases("feynman"), LISTS / "inverted.yaml")
        case "synthetic":
            return synthetic_cases()
        case "blackbox" | "wide":
            return _tables(suite)
    path = LISTS / f"{suite}.yaml" if suite in SUITES else Path(suite)
    if not path.is_file():
        raise UsageError(
            f"{suite!r} is neither a suite nor a file. Choose from {', '.join(SUITES)}, "
            "or give the path of a YAML list of laws."
        )
    laws = read_laws(path)
    if suite in ("classics", "composed"):  # in groups by their names, less the numbers
        return [replace(law, group=law.name.rstrip("-_0123456789")) for law in laws]
    return _halved(laws) if suite == "science" else laws


def _tables(part: str) -> list[Case]:
    groups = yaml.safe_load((LISTS / "tables.yaml").read_bytes())[part]
    return [Case(name, group, table=name) for group in groups for name in groups[group]]


def _halved(laws: list[Case]) -> list[Case]:
    """Split each field's laws in two groups by their names' hashes, so that nobody chooses."""
    halves: dict[str, str] = {}
    for _, field in groupby(laws, lambda law: law.name.partition("_")[0]):
        dealt = sorted(field, key=lambda law: hashlib.sha256(law.name.encode()).digest())
        halves |= {law.name: ("tuning", "untouched")[i % 2] for i, law in enumerate(dealt)}
    return [replace(law, group=halves[law.name]) for law in laws]
