"""Single shooting: every iterate is a solution, integrated from each trajectory's start.

Its basin is narrower than multiple shooting's, and chaos defeats it. But each step lowers the true
sum of squares, so it gets on where the intervals of multiple shooting never come to meet.
"""

from udsr_cli.dynamics.shooting import Point, Shooting

_ITERATIONS, _NATS = 60, 0.01
_FIRST_DAMPING, _MOST_DAMPING = 1e-4, 1e3


def single_shooting(shooting: Shooting, start: Point) -> Point | None:
    """The optimum near `start`, with no process noise. None if `start` cannot be integrated."""
    grid = shooting.grid

    def solution(point: Point) -> Point | None:
        path = shooting.free_path(point)
        return None if path is None else point._replace(path=path)

    def squares(point: Point, weighed_as: Point) -> float:
        noise = weighed_as.variances.noise(grid)
        return float(((point.path - grid.observed) ** 2 / noise)[grid.seen].sum())

    point = solution(start._replace(variances=start.variances.bounded(grid, process_noise=False)))
    at, damping = point and shooting.linearise(point), _FIRST_DAMPING
    for _ in range(_ITERATIONS):
        if point is None or at is None or damping > _MOST_DAMPING:
            break
        aim, _ = shooting.step(at, damping)
        # The step damps the constants alone, so the starts are held back here.
        trial = solution(aim._replace(path=point.path + (aim.path - point.path) / (1 + damping)))
        if trial is None or not (gain := squares(point, point) - squares(trial, point)) > 0:
            damping *= 10
            continue
        point, before = trial, at.nll
        at, damping = shooting.linearise(point), damping / 10
        if at and gain / 2 < _NATS and abs(at.nll - before) < 10 * _NATS:
            break
    return point
