"""Carrying out one attempt of the plan: build its basis, solve on it, and offer what is found."""

from collections import defaultdict
from collections.abc import Generator, Iterator, Sequence

import numpy as np

from udsr_cli.expression import operators as op
from udsr_cli.expression.formula import Formula, apply
from udsr_cli.likelihoods.rows import Rows
from udsr_cli.proposers.closed_forms import atoms, regression
from udsr_cli.proposers.closed_forms.factoring import as_factors, divided_out
from udsr_cli.proposers.closed_forms.lattice import Lattice
from udsr_cli.proposers.closed_forms.null_vector import lowest_null_vector
from udsr_cli.proposers.closed_forms.plan import Arguments, Attempt, Technique
from udsr_cli.proposers.closed_forms.proposals import hopeful, polish, propose
from udsr_cli.proposers.closed_forms.target import Target
from udsr_cli.proposers.closed_forms.terms import Relation
from udsr_cli.proposers.settings import LinearSettings
from udsr_cli.selection.curve_front import CurveFront

_SINUSOIDS = frozenset({op.SIN, op.COS})
_EXPONENTIALS = 4  # arguments that are tried in one
_NEARLY_EXACT = 1e-4


class AttemptRunner:
    """An attempt on some rows. `steps` does the work, and yields the evaluations of each step."""

    def __init__(
        self, attempt: Attempt, rows: Rows, front: CurveFront, settings: LinearSettings
    ) -> None:
        self.attempt, self.rows, self.front, self.settings = attempt, rows, front, settings
        self.target = Target(rows, attempt.view.factor, attempt.transform)
        # A series reaches the least tolerance sooner or later. A law is exact but for rounding.
        tolerance = front.problem.tolerance
        self.floor = 3 * tolerance if tolerance > 1e-11 else 3e-13

    def steps(self) -> Iterator[int]:
        attempt, target = self.attempt, self.target
        inputs = list(attempt.view.inputs)
        if not target.applies(self.front.limits):
            return
        if not any(np.ptp(atom.evaluate(target.rows.X)) > 0 for atom in inputs):
            return
        if attempt.centred:
            inputs = atoms.centred(inputs, target.rows.X)
            if inputs == list(attempt.view.inputs):
                return
        match attempt.technique:
            case Technique.EXACT_POWER_PRODUCT:
                problem, rows = self.front.problem, target.rows
                formulas = regression.power_products(rows, self.front.limits)
                errors = {f: problem.error(f.evaluate(rows.X), rows) for f in formulas}
                exact = [f for f in formulas if errors[f] < _NEARLY_EXACT]
                propose(self.front, polish(self.front, exact, iterations=25))
                yield 1
            case Technique.POWER_PRODUCT:
                others = (each.quick for each in self.front.problem.weightings[1:])
                formulas = [
                    f
                    for rows in (target.rows, *others)
                    for f in regression.power_products(rows, self.front.limits)
                ]
                propose(self.front, polish(self.front, formulas, iterations=25))
                yield len(formulas)
            case Technique.LINEAR_MODELS:
                formulas = regression.linear_models(target.rows)
                propose(self.front, formulas)
                yield len(formulas)
            case Technique.POLYNOMIAL:
                relation = regression.significant_polynomial(target.basis(inputs), self.settings)
                yield self._offer(target, [relation] if relation else [])
            case Technique.NULL_VECTOR:
                most = 230 if attempt.transform in ("identity", "square") else 60
                yield self._null_vector(target, inputs, most)
            case Technique.LATTICE if attempt.functions:
                yield from self._with_functions(inputs)
            case Technique.LATTICE:
                if attempt.transform == "log":  # log(x) in log(y) is a power of x in y
                    inputs += atoms.functions_of(inputs, [op.LOG], target.rows.X)
                yield from self._lattice(target, inputs, attempt.rational, attempt.rounds)

    def _null_vector(self, target: Target, basis: Sequence[Formula], most: int) -> int:
        rational = self.settings.forms.rational
        relation = lowest_null_vector(target.basis(basis), most, rational, self.floor)
        return 1 + self._offer(target, [relation] if relation else [])

    def _lattice(
        self, target: Target, basis: list[Formula], rational: bool, rounds: int
    ) -> Generator[int, None, list[Relation]]:
        lattice = Lattice(target.basis(basis), rational, self.settings.max_terms, self.floor)
        yield from lattice.run(rounds, periodic=any(a.tokens[0] in _SINUSOIDS for a in basis))
        yield self._offer(target, lattice.relations)
        return lattice.relations

    def _with_functions(self, inputs: list[Formula]) -> Iterator[int]:
        attempt, target = self.attempt, self.target
        tokens = list(filter(self.front.limits.allows, map(op.token_named, attempt.functions)))
        sample = target.rows.take(slice(500))
        rates = attempt.arguments is Arguments.RATES
        if rates and op.EXP in tokens:
            # Any rate is a real power of one exponential. Each argument has a search to itself.
            for argument in atoms.rate_arguments(attempt.view, sample.X)[:_EXPONENTIALS]:
                basis = [*inputs, atoms.exponential(argument, sample.X)]
                yield from self._lattice(target, basis, attempt.rational, attempt.rounds)
            return
        if rates:
            arguments = atoms.rate_arguments(attempt.view, sample.X)
            functions = atoms.sinusoids(arguments, tokens, sample)
        else:
            compound = attempt.arguments is Arguments.COMPOUNDS
            arguments = atoms.compounds(attempt.view, sample.X) if compound else inputs
            functions = atoms.functions_of(arguments, tokens, sample.X)
        if not functions:
            return
        if attempt.arguments is Arguments.INPUTS:
            decays = [1 / atom for atom in functions if atom.tokens[0] == op.EXP]
            yield self._null_vector(target, inputs + functions + decays, 130)
        basis = inputs + functions
        found = yield from self._lattice(target, basis, attempt.rational, attempt.rounds)
        if not set(tokens) <= _SINUSOIDS:
            return
        formulas = [target.formula(as_factors(r)) for r in found if len(r.powers) <= 4]
        if rates:  # the grid of frequencies only gave starts
            formulas = polish(self.front, formulas, iterations=25)
            propose(self.front, formulas)
            yield len(formulas)
        angles = _commonest_arguments(formulas[:3] if rates else formulas, tokens)
        if attempt.arguments is Arguments.COMPOUNDS:  # plain inputs have had their turn
            angles.sort(key=inputs.__contains__)
        elif not rates:
            angles += [atom for atom in inputs if atom not in angles]
        yield from self._focus(inputs, angles, tokens)

    def _focus(
        self, inputs: list[Formula], angles: list[Formula], tokens: list[int]
    ) -> Iterator[int]:
        """Search again with the most useful sinusoids, and without the rest to mislead."""
        forms, targets = self.settings.forms, [self.target]
        if "square" in forms.transforms:
            targets.append(Target(self.rows, self.target.factor, "square"))
        for angle in angles[: 4 if self.attempt.arguments is Arguments.INPUTS else 2]:
            # An input in an angle seldom stands outside it too, where its powers mimic the sine.
            basis = [atom for atom in inputs if not atom.variables <= angle.variables]
            basis += [apply(token, angle) for token in tokens]
            for target in targets:
                if target.applies(self.front.limits):
                    yield self._null_vector(target, basis, 130)
                    if angle is angles[0] or (angle is angles[1] and target is targets[0]):
                        yield from self._lattice(target, basis, forms.rational, 3)
        if len(angles) > 1 and self.attempt.arguments is not Arguments.INPUTS:
            basis = inputs + [apply(token, angle) for angle in angles[:3] for token in tokens]
            yield from self._lattice(self.target, basis, False, 3)

    def _offer(self, target: Target, relations: list[Relation]) -> int:
        formulas = []
        for relation in relations:
            tolerance = min(1e-6 + 10 * relation.error, 0.1)
            plain = target.formula(as_factors(relation))
            # Under a root, only the factored form can follow y through zero.
            if hopeful(self.front, plain) or (target.name == "square" and len(relation.powers) < 6):
                formulas.append(plain)
            elif relation.error > 1e-6:
                continue
            if self.settings.forms.factoring and not (2 * relation.powers % 1).any():
                for form in as_factors(relation, tolerance), divided_out(relation, tolerance):
                    if form:
                        formulas.append(target.formula(form))
        formulas = [formula for formula in dict.fromkeys(formulas) if hopeful(self.front, formula)]
        propose(self.front, polish(self.front, formulas))
        return len(relations)


def _commonest_arguments(formulas: list[Formula], tokens: list[int]) -> list[Formula]:
    """The arguments of these functions, by their share in the formulas that have any."""
    shares: dict[Formula, float] = defaultdict(float)
    for formula in formulas:
        arguments = atoms.arguments_in(formula, tokens)
        for argument in arguments:
            shares[argument] += 1 / len(arguments)
    return sorted(shares, key=shares.__getitem__, reverse=True)
