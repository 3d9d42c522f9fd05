"""Single shooting: every iterate is a solution, integrated from each trajectory's start.

Its basin is narrower than multiple shooting's, and chaos defeats it. But each step lowers the true
sum of squares, so it gets on where the intervals of multiple shooting never come to meet.
"""

from udsr_cli.dynamics.shooting import Linearised, Point, Shooting
from udsr_cli.fitting.marquardt import Damping, minimise

_ITERATIONS = 60
_DAMPING = Damping(first=1e-4, most=1e3)
_NATS = 0.01  # the least gain that is worth another step


def single_shooting(shooting: Shooting, start: Point) -> Point | None:
    """The optimum near `start`, with no process noise. None if `start` cannot be integrated."""
    grid = shooting.grid

    def solution(point: Point) -> Point | None:
        path = shooting.free_path(point)
        return None if path is None else point._replace(path=path)

    def step(at: Linearised, damping: float) -> Linearised | None:
        aim, path = shooting.step(at, damping)[0], at.point.path
        # The step damps the constants alone, so the starts are held back here.
        trial = solution(aim._replace(path=path + (aim.path - path) / (1 + damping)))
        return trial and shooting.linearise(trial)

    def gain(at: Linearised, trial: Linearised) -> float:
        before, after = ((each.point.path - grid.observed) ** 2 for each in (at, trial))
        return float(((before - after) / at.point.variances.noise(grid))[grid.seen].sum()) / 2

    def is_over(at: Linearised, trial: Linearised, _: int) -> bool:
        return gain(at, trial) < _NATS and abs(trial.nll - at.nll) < 10 * _NATS

    point = solution(start._replace(variances=start.variances.bounded(grid, process_noise=False)))
    if point is None or (first := shooting.linearise(point)) is None:
        return point
    return minimise(first, step, gain, _ITERATIONS, _DAMPING, until=is_over).point
