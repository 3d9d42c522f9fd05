"""Composing a command's settings with Hydra, from conf/ and the arguments."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any, TypeVar, cast

import hydra
from hydra.core.config_store import ConfigStore
from hydra.errors import HydraException, MissingConfigException
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException, ValidationError

from udsr_cli.cli.overrides import Variant, quoted, unquoted, variants
from udsr_cli.errors import UsageError
from udsr_cli.runs.schema import (
    build,
    flatten,
    keys_of,
    structured,
    unknown_key,
    wrong_type,
)
from udsr_cli.runs.settings import CONF
from udsr_cli.wording import did_you_mean

T = TypeVar("T")


def load_config(
    config_name: str, schema: type[T], overrides: Sequence[str], config_dir: Path | None = None
) -> T:
    """The config of a command that does not sweep."""
    with composing(schema):
        (variant,) = read_arguments(overrides, schema, False, config_dir)
        return to_settings(compose(config_name, schema, variant.overrides), schema, variant)


@contextmanager
def composing(schema: type, defaults: Any = None) -> Iterator[None]:
    """Set Hydra up on conf/. `defaults`, an instance of `schema`, stands in for the schema's."""
    node = structured(schema, {} if defaults is None else asdict(defaults))
    ConfigStore.instance().store(name="schema", node=node)
    with hydra.initialize_config_dir(str(CONF), job_name="udsr", version_base="1.3"):
        yield


def read_arguments(
    arguments: Sequence[str], schema: type, sweep: bool, config_dir: Path | None = None
) -> list[Variant]:
    """One variant for each job that the arguments ask for.

    `config_dir` is laid out as conf/ is, and adds to its options and its groups.
    """
    groups = _groups(CONF)
    if config_dir is not None:
        if not config_dir.is_dir():
            raise UsageError(f"There is no folder {config_dir}, which --config-dir names.")
        if any(text.startswith("hydra.searchpath=") for text in arguments):
            raise UsageError("Give --config-dir or hydra.searchpath, not both.")
        source = quoted(f"file://{config_dir.absolute()}")
        arguments = [*arguments, f"hydra.searchpath=[{source}]"]
        for name, options in _groups(config_dir).items():
            key = name if name in groups else f"+{name}"
            groups[key] = sorted({*groups.get(key, ()), *options})
    return variants(arguments, schema, groups, sweep)


def _groups(folder: Path) -> dict[str, list[str]]:
    groups: dict[str, list[str]] = {}
    for path in sorted(folder.glob("*/*.yaml")):
        groups.setdefault(path.parent.name, []).append(path.stem)
    return groups


def compose(config_name: str, schema: type, overrides: Sequence[str]) -> DictConfig:
    try:
        config = hydra.compose(config_name, list(overrides), return_hydra_config=True)
    except MissingConfigException as error:
        group, _, option = (error.missing_cfg_file or "").rpartition("/")
        if not error.options:
            raise UsageError(str(error).splitlines()[0]) from None
        hints = did_you_mean(option, error.options), f"Choose from {', '.join(error.options)}."
        raise UsageError(f"Unknown {group} {option!r}. {' '.join(filter(None, hints))}") from None
    except (HydraException, OmegaConfBaseException, ValueError) as error:
        raise _explained(error, schema) from None
    _check_switches(config, overrides)
    return config


def _check_switches(config: DictConfig, overrides: Sequence[str]) -> None:
    """Raises UsageError for a switch that `only`, which is composed after it, has undone."""
    given = {key: unquoted(text) for key, _, text in (each.partition("=") for each in overrides)}
    if "only" not in given:
        return
    for key, option in given.items():
        if (CONF / key / "off.yaml").exists() and config[key].enabled == (option == "off"):
            raise UsageError(
                f"only={given['only']} undoes {key}={option}. Leave only= out, and turn each "
                "component on or off."
            )


def to_settings(config: DictConfig, schema: type[T], variant: Variant) -> T:
    own = OmegaConf.masked_copy(config, [str(key) for key in config if key != "hydra"])
    try:
        values = cast(dict[str, Any], OmegaConf.to_container(own, resolve=True))
    except OmegaConfBaseException as error:
        raise _explained(error, schema) from None
    keys = keys_of(cast(type, schema))
    return build(schema, {**flatten(values, keys), **variant.texts})


def _explained(error: Exception, schema: type) -> UsageError:
    cause = error.__cause__ or error.__context__ or error
    keys = keys_of(schema)
    key: str = getattr(cause, "full_key", None) or ""
    if isinstance(cause, ValidationError) and key in keys:
        return wrong_type(key, cause.value, keys[key])
    if key and key not in keys and not key.startswith("hydra"):
        return unknown_key(key, keys)
    lines = dict.fromkeys(str(each).partition("\n")[0] for each in (error, cause))
    return UsageError(": ".join(line.rstrip(".") for line in lines) + ".")
