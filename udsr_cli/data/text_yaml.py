"""Loading the YAML files that users write: catalogues of models, and lists of laws."""

from typing import Any

import yaml


def load_as_text(content: bytes) -> Any:
    """Every scalar stays text, so that 1e-3 is a number and a name may be `on` or `no`."""
    return yaml.load(content, getattr(yaml, "CBaseLoader", yaml.BaseLoader))
