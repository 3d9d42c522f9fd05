"""Trained controllers measured on problems that they have not seen, and the page's tables."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from udsr_cli.benchmark.protocol import make_instance
from udsr_cli.benchmark.suites import load_suite
from udsr_cli.fitting.problem import Problem, make_problem, split_rows
from udsr_cli.networks.conditioned import Pretrained
from udsr_cli.networks.settings import MAX_INPUTS
from udsr_cli.pretrain.characterisation import Characterisation, characterise
from udsr_cli.pretrain.problems.generator import ProblemGenerator
from udsr_cli.pretrain.record import TrainingRecord
from udsr_cli.report.text_table import Cell, Row, TextTable

# Neither training nor validation draws from it.
_HELD_OUT_SEED = 2

# For each set of problems: without LINEAR, and with it.
Measurements = dict[str, dict[bool, Characterisation]]


def held_out(config: Mapping[str, Any], count: int) -> list[Problem]:
    """Problems from the generator of a run's `controller` section."""
    generate = ProblemGenerator(config["generator"], config["network"]["rows"])
    drawn = generate(count, np.random.default_rng(_HELD_OUT_SEED))
    return list(map(drawn.problem, range(count)))


def measure(controllers: Mapping[str, Pretrained], config: Mapping[str, Any]) -> Measurements:
    """`config`, a run's `controller` section, gives the numbers of problems and samples."""
    sets = {
        "held-out generated problems": held_out(config, config["validation_problems"]),
        "Feynman": list(_feynman(np.random.default_rng(_HELD_OUT_SEED))),
    }
    samples = config["report_samples"]
    return {
        name: {lm: characterise(controllers, problems, lm, samples) for lm in (False, True)}
        for name, problems in sets.items()
    }


def _feynman(rng: np.random.Generator) -> Iterator[Problem]:
    for case in load_suite("feynman"):
        if len(case.inputs) <= MAX_INPUTS:
            instance = make_instance(case)
            yield make_problem(instance.X, instance.y, split_rows(len(instance.y), rng))


def reward_tables(measurements: Measurements) -> Iterator[TextTable]:
    for name, both in measurements.items():
        count = len(both[True].n_inputs)
        if not count:
            continue
        rows = []
        for linear, measured in both.items():
            lm = "lm=on" if linear else "lm=off"
            cells = (Cell(f"{mean:.3f}") for mean in measured.untrained.mean(axis=0)[:2])
            rows.append(Row([Cell("untrained", lm), *cells]))
            for run, own in measured.own.items():
                misled = measured.misled[run]
                rows.append(Row([Cell(run, lm), *_against(own, measured.untrained)]))
                rows.append(Row([Cell(f"{run}, other data", lm), *_against(misled, own)]))
        note = (
            f"Means over {count} problems. Beside a run's figure is its difference from the "
            "untrained controller's, with a 95% interval. Beside that on another problem's data is "
            "its difference from the figure on the right data."
        )
        yield TextTable(f"Reward on {name}", note, ["", "All samples", "Top 5%"], rows)


def _against(figures: np.ndarray, baseline: np.ndarray) -> Iterator[Cell]:
    """The two mean rewards, each with its paired difference from the baseline's."""
    for ours, gains in zip(figures.T[:2], (figures - baseline).T[:2], strict=True):
        radius = 1.96 * gains.std(ddof=1) / len(gains) ** 0.5
        yield Cell(f"{ours.mean():.3f}", f"{gains.mean():+.3f} ± {radius:.3f}")


def training_table(runs: Mapping[Path, TrainingRecord]) -> TextTable:
    rows = []
    for index, (path, run) in enumerate(runs.items()):
        name = Cell(path.name, f"{run.settings['model']}, {run.settings['objective']}")
        counts = (Cell(f"{count:,.0f}") for count in (run.step, run.problems, run.seconds))
        rows.append(Row([name, *counts, Cell(run.hardware["device"])], index))
    return TextTable("Training", "", ["", "Steps", "Problems", "Seconds", "Device"], rows)
