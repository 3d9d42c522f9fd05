"""Composing conf/ with Hydra, over a typed schema."""

import time
import uuid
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

from udsr_cli.cli.overrides import Variant, unquoted, variants
from udsr_cli.errors import UsageError
from udsr_cli.runs.schema import build, flatten, keys_of, structured, unknown_key, wrong_type
from udsr_cli.runs.settings import CONF
from udsr_cli.wording import did_you_mean

T = TypeVar("T")


def load_config(config_name: str, schema: type[T], overrides: Sequence[str]) -> T:
    """The config of a command that does not sweep."""
    with composing(schema):
        (variant,) = read_arguments(overrides, schema, sweep=False)
        return to_settings(compose(config_name, schema, variant.overrides), schema, variant)


def take_out(overrides: Sequence[str], command: str) -> tuple[Path, list[str]]:
    """The folder that `out=` names, or a new one, and the other overrides. Creates nothing."""
    given = [text.removeprefix("out=") for text in overrides if text.startswith("out=")]
    rest = [text for text in overrides if not text.startswith("out=")]
    if not given or given[-1] == "null":
        name = f"{time.strftime('%Y-%m-%d_%H-%M-%S')}_{command}_{uuid.uuid4().hex[:6]}"
        return Path("outputs", name).absolute(), rest
    out = unquoted(given[-1])  # it may be quoted for Hydra, from habit
    if not out:
        raise UsageError("out= names no folder.")
    return Path(out).expanduser().absolute(), rest


@contextmanager
def composing(schema: type, defaults: Any = None) -> Iterator[None]:
    """Set Hydra up on conf/. `defaults`, an instance of `schema`, stands in for the schema's."""
    node = structured(schema, {} if defaults is None else asdict(defaults))
    ConfigStore.instance().store(name="schema", node=node)
    with hydra.initialize_config_dir(str(CONF), job_name="udsr", version_base="1.3"):
        yield


def read_arguments(arguments: Sequence[str], schema: type, sweep: bool) -> list[Variant]:
    groups = [path.name for path in CONF.iterdir() if path.is_dir() and path.name != "hydra"]
    return variants(arguments, schema, groups, sweep)


def compose(config_name: str, schema: type, overrides: Sequence[str]) -> DictConfig:
    try:
        return hydra.compose(config_name, list(overrides), return_hydra_config=True)
    except MissingConfigException as error:
        group, _, option = (error.missing_cfg_file or "").rpartition("/")
        if not error.options:
            raise UsageError(str(error).splitlines()[0]) from None
        hints = did_you_mean(option, error.options), f"Choose from {', '.join(error.options)}."
        raise UsageError(f"Unknown {group} {option!r}. {' '.join(filter(None, hints))}") from None
    except (HydraException, OmegaConfBaseException, ValueError) as error:
        raise _explained(error, schema) from None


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
