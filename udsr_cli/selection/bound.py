"""A fast stand-in for the score, by which the searches steer.

It needs only a formula's tokens and its error, where the score needs its normal form and Jacobian.
"""

import math

from udsr_cli.expression.compilation import inlined

# The unit in which searches count size: about what a node of a formula costs, constants included.
NODE_NATS = 2.0


def bound(error: float, nats: float, fitted: int, per_nat: float) -> float:
    """The score for each row, given the tokens' price. `per_nat` is 1/rows, for the score itself.

    Each fitted constant must be stated as precisely as the fit, so it cancels one row's gain.
    """
    return max(1 - fitted * per_nat, 0.01) * math.log(error) + nats * per_nat


compiled_bound = inlined(bound)
