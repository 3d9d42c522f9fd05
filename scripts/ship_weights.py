"""Ship the weights that scripts/train_shipped.py trained, and rewrite their cards' records.

    python scripts/ship_weights.py outputs/shipped

It writes in udsr_cli/networks/shipped/. Each commit of that adds 3 MB to the history for good.
"""

import argparse
import sys
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from train_shipped import RECIPES

from udsr_cli.errors import UsageError
from udsr_cli.files import write_atomically
from udsr_cli.networks.weights import SHIPPED, WEIGHTS, save_weights
from udsr_cli.pretrain.record import read_trained
from udsr_cli.report.style import colour, drawn_figure

BEGIN, END = "<!-- scripts/ship_weights.py writes from here -->", "<!-- to here -->"
_ROWS_A_GENERATOR = 8
_TITLES = {
    "loss": "Loss a token",
    "token_accuracy": "Tokens right",
    "exact_share": "Skeletons right",
    "label_loss": "Label loss",
    "reward": "Mean reward",
    "top_reward": "Top 5% reward",
}

Curve = Sequence[Mapping[str, Any]]


def rewritten(card: str, training: Mapping[str, Any], picture: str) -> str:
    """`picture` is the file that holds the `plot`."""
    before, begun, rest = card.partition(BEGIN)
    _, ended, after = rest.partition(END)
    if not (begun and ended):
        raise UsageError(f"The card lacks the lines {BEGIN} and {END}.")
    curve, hardware = training["curve"], training["hardware"]
    names = list(training["last_validation"]["validation"])
    lines = [
        f"In all: {curve[-1]['problems']:,} problems in {curve[-1]['cpu_seconds'] / 3600:.2f} "
        f"core-hours of CPU time. The last invocation had seed {training['settings']['seed']} "
        f"and ran on {hardware['device']} in {hardware['precision']}, "
        f"with torch {hardware['torch']}.",
        "",
        f"![The learning curve]({picture})",
        "",
        _row(["Generator", "Problems", "CPU minutes", *(_TITLES[name] for name in names)]),
        "|---" * (3 + len(names)) + "|",
    ]
    for generator, points in _by_generator(curve).items():
        minutes = np.array([point["cpu_seconds"] / 60 for point in points])
        even = np.linspace(minutes[0], minutes[-1], _ROWS_A_GENERATOR)
        for k in np.unique(np.abs(minutes - even[:, None]).argmin(axis=1)):
            figures = (f"{points[k]['validation'][name]:#.3g}" for name in names)
            position = f"{points[k]['problems']:,}", f"{minutes[k]:.0f}"
            lines.append(_row([f"`{generator}`", *position, *figures]))
    return "\n".join([before + BEGIN, "", *lines, "", END + after])


def plot(curve: Curve) -> bytes:
    """A line for each generator, since each has validation problems of its own."""
    lines = _by_generator(curve)
    names = list(next(iter(lines.values()))[-1]["validation"])

    def draw(figure: Figure) -> str:
        for axes, name in zip(figure.subplots(1, len(names)), names, strict=True):
            for index, (generator, points) in enumerate(lines.items()):
                # Untrained figures would flatten the rest.
                trained = [point for point in points if point["problems"]]
                hours = [point["cpu_seconds"] / 3600 for point in trained]
                values = [point["validation"][name] for point in trained]
                axes.plot(hours, values, ".-", color=colour(index), label=generator)
            axes.set(xlabel="Core-hours", ylabel=_TITLES[name])
        axes.legend(title="Generator")
        return ""

    return drawn_figure("", draw, (3.2 * len(names), 2.8)).svg


def _by_generator(curve: Curve) -> dict[str, list[Mapping[str, Any]]]:
    lines: dict[str, list[Mapping[str, Any]]] = {}
    for point in curve:
        if point["validation"]:
            lines.setdefault(point["generator"], []).append(point)
    return lines


def _row(cells: Sequence[str]) -> str:
    return f"| {' | '.join(cells)} |"


def ship(model: str, run: Path, shipped: Path) -> float:
    """Returns the weights' CPU seconds in all."""
    recipe, weights = RECIPES[model], read_trained(run, model)
    present = read_trained(shipped / recipe.file, model)
    curve = weights.training["curve"]
    if (weights.config, weights.tokens) != (present.config, present.tokens):
        raise UsageError(f"{run} holds another network than the card describes.")
    if curve[-1]["cpu_seconds"] < present.training["curve"][-1]["cpu_seconds"]:
        raise UsageError(f"{run} has had less training than the shipped {model}.")
    # The path that it started from means nothing on another machine.
    settings = weights.training["settings"] | {"start_from": recipe.file}
    training = weights.training | {"settings": settings}
    page = shipped / f"{model}.md"
    picture = page.with_suffix(".svg")
    text = rewritten(page.read_text(encoding="utf-8"), training, picture.name)
    write_atomically(picture, plot(curve))
    save_weights(shipped / recipe.file, replace(weights, training=training))
    write_atomically(page, text)
    return curve[-1]["cpu_seconds"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("out", type=Path, help="the folder that train_shipped.py was given")
    out = parser.parse_args().out
    models = [model for model in RECIPES if (out / model / WEIGHTS).exists()]
    if not models:
        sys.exit(f"{out} holds no weights in a folder named {' or '.join(RECIPES)}.")
    for model in models:
        try:
            hours = ship(model, out / model, SHIPPED) / 3600
        except UsageError as error:
            sys.exit(str(error))
        print(f"{SHIPPED / RECIPES[model].file}: {hours:.2f} core-hours in all")


if __name__ == "__main__":
    main()
