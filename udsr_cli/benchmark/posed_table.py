"""One table of a benchmark: what its solver is given, and how the answer is recorded and judged."""

from dataclasses import replace
from typing import Any

from udsr_cli.benchmark.cases import Case
from udsr_cli.benchmark.judge import judge, judge_beyond, would_win
from udsr_cli.benchmark.protocol import make_instance, without_far_end
from udsr_cli.benchmark.settings import BenchmarkSettings
from udsr_cli.benchmark.solvers import Answer, Question, Solver
from udsr_cli.benchmark.store import Verdict
from udsr_cli.expression.printing import to_text


class PosedTable:
    """`failed` is the verdict if the solver gives no answer. `PosedSystem` has the same parts."""

    def __init__(self, case: Case, s: BenchmarkSettings) -> None:
        cache = s.pmlb.folder
        instance = make_instance(
            case, s.seed, s.noise, s.irrelevant, s.rescale, cache, s.test_scale, s.lab, s.twins
        )
        self.instance = without_far_end(instance, s.beyond) if s.beyond else instance
        self._is_beyond = bool(s.beyond)
        self._extrapolates = s.test_scale > 1
        self.units = instance.units if s.use_units else None
        self.law = to_text(instance.law, instance.names) if instance.law else None
        self.failed = Verdict(same_form=False if instance.noisy and instance.law else None)
        if instance.scale:
            self.failed = Verdict(accepted=False, sound=False)
        if s.beyond:
            self.failed = Verdict(covered=0.0)

    def give_to(self, solver: Solver[Question, Answer]) -> Answer:
        instance = self.instance
        X, y = instance.X.copy(), instance.y.copy()
        return solver.solve(Question(X, y, instance.names, self.units, instance.target))

    def written(self, answer: Answer) -> dict[str, Any]:
        """The answer, as fields of a record."""
        names = self.instance.names
        return {
            "expression": to_text(answer.formula, names),
            "formula": answer.formula.to_json(),
            "rivals": [
                {"expression": to_text(formula, names), "probability": float(probability)}
                for formula, probability in answer.rivals
            ],
            "probability": float(answer.rivals[0][1]) if answer.rivals else None,
            "extrapolation": self._ranges() if self._extrapolates and len(names) == 1 else None,
        }

    def _ranges(self) -> dict[str, Any]:
        X, X_test = self.instance.X, self.instance.X_test
        return {
            "input": self.instance.names[0],
            "trained": [float(X.min()), float(X.max())],
            "tested": [float(X_test.min()), float(X_test.max())],
        }

    def judge(self, answer: Answer) -> Verdict:
        if self._is_beyond:
            return judge_beyond(answer, self.instance)
        verdict = judge(answer.formula, self.instance, others=[f for f, _ in answer.rivals[1:]])
        if verdict.law_rank == 1:
            return verdict
        return replace(verdict, would_win=would_win(answer, self.instance))
