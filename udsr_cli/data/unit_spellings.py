"""Rewriting units as people write them into the notation that pint reads."""

import re
from collections.abc import Callable

_NAME = r"[°A-Za-zµμΩÅ][A-Za-z_]*"
_EXPONENT = r"-?\d+(?:\.\d+)?"
_FACTOR = rf"{_NAME}(?:\^?{_EXPONENT}|[⁻⁰¹²³⁴-⁹]+)?"
# pint takes pH for a picohenry, ppt for a picopint, a.u. for a dalton-year and Nm for a yarn count.
_PURE_NUMBERS = {"-", "pH", "dB", "ppb", "ppt", "a.u.", "wt%"}
_REWRITINGS: dict[str, str | Callable[[re.Match[str]], str]] = {
    "−": "-",
    "℃": "°C",
    r"\*\*": "^",
    r"\s+per\s+": "/",
    r"^/": "1/",
    r"Ohm|Torr|\bKg": lambda match: match[0].lower(),
    r"\b([mkM]?N)m(?![A-Za-z])": r"\1 m",
    r"\b(m?Pa|[NJVAW])s(?![A-Za-z])": r"\1 s",
    # In J/mol K and W/m·K, all that follows the slash divides.
    rf"/\s*({_FACTOR}(?:[ .·⋅]+{_FACTOR})+)(?=\s*(?:[/*)]|$))": r"/(\1)",
    r"\.(?=[A-Za-z])": " ",
}


def respelled(text: str, is_unit: Callable[[str], bool]) -> str:
    """`kg/m3` as `kg/m^3`, `m s-1` as `m s^-1`. `is_unit` knows the names that end in a digit."""
    text = text.strip()
    if text in _PURE_NUMBERS:
        return "1"
    for pattern, replacement in _REWRITINGS.items():
        text = re.sub(pattern, replacement, text)

    def raised(match: re.Match[str]) -> str:
        return match[0] if match[2].isdigit() and is_unit(match[0]) else f"{match[1]}^{match[2]}"

    return re.sub(rf"(?<!\w)({_NAME})({_EXPONENT})(?!\w)", raised, text)


def doubt(text: str) -> str | None:
    """What else the writer may have meant, where the SI's reading is kept."""
    if symbol := re.search(r"(?<![°\w])[CF](?![A-Za-z_])", text):
        read = {"C": "coulomb", "F": "farad"}[symbol[0]]
        return f"{symbol[0]} is the {read}. For a temperature, convert the column to K"
    if re.search(r"\bms\^?[-−⁻]", text):
        return "ms is the millisecond. For metres and seconds, write m s-1 or m/s"
    return None
