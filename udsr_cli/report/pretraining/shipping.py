"""Making a run's weights the shipped ones, with their card."""

from dataclasses import replace
from pathlib import Path

from udsr_cli.errors import UsageError
from udsr_cli.files import write_atomically
from udsr_cli.networks.weights import load_weights, save_weights
from udsr_cli.pretrain.recipe import RECIPES
from udsr_cli.pretrain.record import curve_of
from udsr_cli.report.pretraining import card


def ship(model: str, run: Path, shipped: Path) -> float:
    """Returns the weights' CPU seconds in all."""
    recipe, weights = RECIPES[model], load_weights(run, model)
    present = load_weights(shipped / recipe.file, model)
    curve = curve_of(weights.training)
    if (weights.config, weights.tokens) != (present.config, present.tokens):
        raise UsageError(f"{run} holds another network than the card describes.")
    if curve[-1]["cpu_seconds"] < curve_of(present.training)[-1]["cpu_seconds"]:
        raise UsageError(f"{run} has had less training than the shipped {model}.")
    # The path that it started from means nothing on another machine.
    settings = weights.training["settings"] | {"start_from": recipe.file}
    training = weights.training | {"settings": settings, "curve": curve}
    page = shipped / recipe.card
    picture = page.with_suffix(".svg")
    text = card.rewritten(page.read_text(encoding="utf-8"), training, picture.name)
    write_atomically(picture, card.plot(curve))
    save_weights(shipped / recipe.file, replace(weights, training=training))
    write_atomically(page, text)
    return curve[-1]["cpu_seconds"]
