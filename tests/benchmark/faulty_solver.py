"""A solver whose fate is the name of its problem's input. Worker processes import it."""

import os
import signal
import time

from udsr_cli.benchmark.solvers import Answer
from udsr_cli.errors import UsageError
from udsr_cli.expression.formula import variable


class FaultySolver:
    def warm_up(self):
        pass

    def solve(self, question):
        names = question.names
        match names[0]:
            case "dies":
                os.kill(os.getpid(), signal.SIGKILL)
            case "hangs":
                time.sleep(600)
            case "raises":
                raise ZeroDivisionError("oops")
            case "refuses":
                raise UsageError("no such units")
            case "doubts":
                rivals = (variable(0) ** 2, 0.95), (2 * variable(0), 0.05)
                return Answer(rivals[0][0], "guess", "budget", {}, rivals)
        formula = Unjudgeable() if names[0] == "unjudged" else 2 * variable(0)
        return Answer(formula, "guess", "exact", {})


class Unjudgeable:
    """An answer that can be printed and stored, but that ends the process which evaluates it."""

    fold, to_json = variable(0).fold, variable(0).to_json

    def evaluate(self, X):
        os._exit(3)
