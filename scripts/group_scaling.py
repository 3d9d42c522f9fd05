"""How the time to fit and score one form grows with the number of groups, of 20 rows each.

python scripts/group_scaling.py
"""

import time

import numpy as np

from udsr_cli.data.labels import Groups
from udsr_cli.data.table import table_from_arrays
from udsr_cli.expression.limits import NO_LIMITS
from udsr_cli.models.curve import Curve
from udsr_cli.proposers.warm_up import prepare_kernels
from udsr_cli.runs.settings import ModelSettings
from udsr_cli.runs.tables.posing import draw_split, pose
from udsr_cli.selection.judge import Judge
from udsr_cli.selection.specified import SpecifiedFitter

ROWS, REPEATS = 20, 3
FORMS = ["a*exp(-b*t)", "a*exp(-b*t) + c", "a + b*t + c*t**2", "a/(b + t)", "a*cos(b*t + c)"]


@np.errstate(all="ignore")
def seconds(groups: int) -> float:
    """CPU time for a form, from its first values to the choice of what varies."""
    rng, index = np.random.default_rng(0), np.repeat(np.arange(groups), ROWS)
    t, (a, b) = rng.uniform(0, 5, len(index)), rng.uniform([1, 0.3], [5, 0.9], (groups, 2))[index].T
    y = a * np.exp(-b * t) + rng.normal(0, 0.05, len(t))
    table = table_from_arrays(t[:, None], y, groups=Groups.of("run", index.astype(str)))
    fitter = SpecifiedFitter(
        Judge(pose(table, ModelSettings(), draw_split(table, rng)), NO_LIMITS), rng
    )
    models, times = [Curve.parse(form, ["t"]) for form in FORMS], []
    for _ in range(REPEATS):
        started = time.process_time()
        for model in models:
            fitter.fit(model, "")
        times.append((time.process_time() - started) / len(models))
    return min(times)


if __name__ == "__main__":
    prepare_kernels("fit", print)
    few, many = seconds(50), seconds(500)
    print(
        f"50 groups: {1e3 * few:.0f} ms. 500 groups: {1e3 * many:.0f} ms, {many / few:.1f} times."
    )
