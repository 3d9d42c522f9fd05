"""The composites, as the scheduler sees them."""

from udsr_cli.proposers.composites.search import CompositeSearch
from udsr_cli.proposers.protocol import Method

METHOD = Method(
    "composites",
    stage="catalogue",
    start=CompositeSearch,
    # They follow one input, which seldom explains a table of many.
    weight=lambda task: 4 / task.problem.n_inputs if task.context and task.context.columns else 0.0,
    seconds=0.25,
    delay=1,
    gives_up=True,
    refits=True,
)
