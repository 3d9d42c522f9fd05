"""Choosing a command's output folder, from `out=` or from Hydra's keys for it."""

import argparse
import copy
from collections.abc import Sequence
from pathlib import Path

from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from udsr_cli.cli.overrides import Variant, unquoted
from udsr_cli.errors import UsageError
from udsr_cli.files import new_name
from udsr_cli.runs.schema import literal


def take_out(overrides: Sequence[str]) -> tuple[str | None, list[str]]:
    """The text of `out=`, if it is given, and the other overrides."""
    given = [text.removeprefix("out=") for text in overrides if text.startswith("out=")]
    rest = [text for text in overrides if not text.startswith("out=")]
    if not given or given[-1] == "null":
        return None, rest
    out = unquoted(given[-1])  # it may be quoted for Hydra, from habit
    if not out:
        raise UsageError("out= names no folder.")
    return out, rest


def out_folder(out: str | None, command: str) -> Path:
    """The folder that `out` names, or a new one. Creates nothing."""
    return Path(out or f"outputs/{new_name(command)}").expanduser().absolute()


def launch_folder(
    arguments: argparse.Namespace, out: str | None, config: DictConfig, first: Variant
) -> Path:
    """The folder of a run or a sweep. Raises UsageError for a key that would be ignored."""
    key, other = "hydra.run.dir", "hydra.sweep.dir"
    if arguments.multirun:
        key, other = other, key
    given = {text.partition("=")[0].lstrip("+") for text in arguments.overrides}
    if out and key in given:
        raise UsageError(f"Give out or {key}, not both.")
    if other in given and key not in given:
        mode = "With" if arguments.multirun else "Without"
        raise UsageError(f"{mode} -m the folder is {key} or out, not {other}.")
    if "hydra.sweep.subdir" in given:
        raise UsageError("hydra.sweep.subdir cannot be set: a job is named for its values.")
    return out_folder(out or _resolved(config, first, key), arguments.command)


def _resolved(config: DictConfig, variant: Variant, key: str) -> str:
    """`hydra.run.dir` or `hydra.sweep.dir`, which may refer to any key. Empty unless it is set."""
    config = copy.deepcopy(config)
    try:
        for name, value in variant.texts.items():
            OmegaConf.update(config, name, literal(value), merge=False)
        return str(OmegaConf.select(config, key))
    except OmegaConfBaseException as error:
        raise UsageError(f"{key}: {str(error).splitlines()[0]}") from None
