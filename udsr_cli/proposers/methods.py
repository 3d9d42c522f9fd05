"""The list of proposers. Each folder describes its own in `method.py`."""

from collections.abc import Mapping
from importlib import import_module

from udsr_cli.proposers.protocol import Method

# Of those whose turns would end together, the earlier goes first.
_FOLDERS = (
    "closed_forms",
    "catalogue",
    "composites",
    "simplify",
    "combining",
    "framing",
    "weak_form",
    "peeling",
    "swapping",
    "calls",
    "enumeration",
    "dsr_gp",
    "decoding",
    "variants",
    "shortening",
    "abridging",
)
METHODS: Mapping[str, Method] = {
    name: import_module(f"udsr_cli.proposers.{name}.method").METHOD for name in _FOLDERS
}
