"""Exporting a system of differential equations. Code gets it as a system of first order."""

from collections.abc import Mapping, Sequence

from udsr_cli.errors import UsageError
from udsr_cli.export import check, export, to_c, to_r
from udsr_cli.export.constants import Named, symbols_with
from udsr_cli.export.tex_symbols import symbol
from udsr_cli.export.to_latex import aligned, broken, displayed, latex_terms
from udsr_cli.export.to_python import NAMESPACES, as_python, signature
from udsr_cli.expression.formula import Formula, variable
from udsr_cli.expression.printing import portable

_INTEGRATORS = {
    "numpy": "scipy.integrate.solve_ivp",
    "torch": "torchdiffeq.odeint",
    "jax": "an integrator in JAX",
}


def export_system(
    formulas: Sequence[Formula],
    order: int,
    format: str,
    variables: Mapping[str, str],
    named: Named = None,
) -> str:
    """`variables` maps symbols to headers: the states, their velocities, the drives and time."""
    count = len(formulas)
    symbols = symbols_with(variables, named)
    check(format, symbols)
    if format == "spreadsheet":
        raise UsageError("A cell cannot integrate differential equations. Take another format.")

    def text(formula: Formula) -> str:
        return export(formula, format, dict.fromkeys(symbols, ""), "")

    rates = [*map(variable, range(count, order * count)), *map(portable, formulas)]
    if format == "sympy":
        from udsr_cli.export.to_sympy import with_values

        pairs = (f"{text(variable(i))}: {text(rate)}" for i, rate in enumerate(rates))
        return with_values("{" + ", ".join(pairs) + "}", named)
    if format == "latex":
        return _latex(formulas, order, list(variables), named)
    if format == "r":
        return to_r.system(rates, variables, named)
    if format == "c":
        return to_c.system(rates, variables, named)
    return _python(rates, variables, named, format)


def _latex(formulas: Sequence[Formula], order: int, symbols: list[str], named: Named) -> str:
    """Derivatives are dots over a letter, and in Leibniz's notation for a word."""
    lines = []
    time = symbol(symbols[-1])
    for state, formula in zip(map(symbol, symbols), formulas, strict=False):
        letter, mark, subscript = state.partition("_{")
        left = (r"\dot" if order == 1 else r"\ddot") + f"{{{letter}}}{mark}{subscript}"
        if "{" in letter:
            power = "" if order == 1 else "^{2}"
            left = rf"\frac{{d{power}\, {state}}}{{d{time}{power}}}"
        lines += broken(left, latex_terms(formula, symbols, named))
    return aligned(lines) if named is None else displayed(aligned(lines), named)


def _python(rates: list[Formula], variables: Mapping[str, str], named: Named, library: str) -> str:
    count = len(rates)
    symbols = list(variables)
    headers = list(variables.values())
    imports, texts = as_python(rates, symbols_with(symbols, named), library)
    # The second function has no symbol in it, so no column's name can hide what it needs.
    used = sorted({i for formula in rates for i in formula.variables if i < len(symbols)})
    drives = range(count, len(symbols) - 1)
    sources = [
        *(f"y[{i}]" for i in range(count)),
        *(f"drives[{i - count}](t)" for i in drives),
        "t",
    ]
    call = f"formulas({', '.join(sources[i] for i in used)})"
    space = NAMESPACES[library]
    use = _INTEGRATORS[library]
    start = f"    y = {space}.asarray(y, dtype={space}.float64)\n"
    join = "array"
    if library == "torch":
        start = "    t, y = (torch.as_tensor(each, dtype=torch.float64) for each in (t, y))\n"
        join = "stack"
    stacked = f"{space}.{join}([{space}.zeros_like(y[0]) + rate for rate in {call}])"
    about = " Each drive is a function of time, in the order of DRIVES." if drives else ""
    return (
        f'"""Differential equations exported by udsr."""\n\n{imports}\nTIME = {headers[-1]!r}\n'
        f"STATES = {headers[:count]!r}\nDRIVES = {headers[count:-1]!r}\n\n\n"
        f"def formulas({signature([symbols[i] for i in used], named, library)}):\n    return [\n"
        + "".join(f"        {text},\n" for text in texts)
        + f"    ]\n\n\ndef rhs(t, y{', *drives' if drives else ''}):\n"
        f'    """The rates of STATES, for {use}.{about}"""\n{start}    return {stacked}'
    )
