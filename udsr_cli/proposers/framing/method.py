"""The search under a specification, as the scheduler sees it."""

from udsr_cli.proposers.framing.search import SpecifiedSearch
from udsr_cli.proposers.protocol import Method

METHOD = Method(
    "framing",
    stage="combine",
    start=SpecifiedSearch,
    weight=lambda task: 0.7 if task.problem.specification else 0.0,
    evaluations=2000,
    joins=True,
    poses=True,
)
