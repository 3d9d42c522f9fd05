import numpy as np
import pytest
from scipy.integrate import solve_ivp

from udsr_cli.proposers.warm_up import SERIES, prepare_kernels


@pytest.fixture(scope="session", autouse=True)
def _kernels():
    prepare_kernels(SERIES, lambda _: None)


@pytest.fixture(scope="session")
def integrate():
    """States × times, by SciPy."""

    def integrate(rates, start, times):
        options = {"method": "DOP853", "rtol": 1e-12, "atol": 1e-13}
        return solve_ivp(rates, (times[0], times[-1]), start, t_eval=times, **options).y

    return integrate


@pytest.fixture(scope="session")
def predators(integrate):
    """Times, and prey and predators at them."""
    t = np.linspace(0, 12, 60)
    rates = lambda _, s: [1.13 * s[0] - 0.47 * s[0] * s[1], 0.29 * s[0] * s[1] - 0.83 * s[1]]  # noqa: E731
    return t, *integrate(rates, [5.0, 1.5], t)
