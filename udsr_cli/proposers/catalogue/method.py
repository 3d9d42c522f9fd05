"""The standard models, as the scheduler sees them."""

from udsr_cli.proposers.catalogue.entries import read_catalogue
from udsr_cli.proposers.catalogue.search import Consultation
from udsr_cli.proposers.protocol import Method

METHOD = Method(
    "catalogue",
    stage="catalogue",
    start=lambda task, front, rng: Consultation(
        front, read_catalogue(task.settings.catalogue), rng
    ),
    # A sub-problem's columns are not what anyone measured.
    weight=lambda task: 4.0 * (task.is_whole and task.settings.catalogue != "off"),
    seconds=0.25,
)
