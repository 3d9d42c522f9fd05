"""The standard models, as the scheduler sees them."""

from udsr_cli.proposers.catalogue.search import CatalogueSearch
from udsr_cli.proposers.protocol import Method

METHOD = Method(
    "catalogue",
    stage="catalogue",
    start=CatalogueSearch,
    weight=lambda task: 0.0 if task.context is None else 4.0,
    seconds=0.25,
    gives_up=True,
    refits=True,
)
