"""The standard models, as the scheduler sees them."""

from udsr_cli.proposers.catalogue.search import CatalogueSearch
from udsr_cli.proposers.protocol import Method

METHOD = Method(
    "catalogue",
    stage="catalogue",
    start=CatalogueSearch,
    # A sub-problem's columns are not what anyone measured.
    weight=lambda task: 4.0 if task.is_whole and task.settings.catalogue != "off" else 0.0,
    seconds=0.25,
)
