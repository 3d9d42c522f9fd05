"""Escaping text for LaTeX, in commands that pdfLaTeX knows with no package but amsmath."""

import re
import unicodedata

# The other capitals, and omicron, look like Latin letters and have no command.
_CAPITALS = "Gamma Delta Theta Lambda Xi Pi Sigma Upsilon Phi Psi Omega"
_SMALL = (
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau "
    "upsilon phi chi psi omega"
)
GREEK = frozenset(f"{_CAPITALS} {_SMALL}".split())
# Stands in the output where a character has no command.
UNICODE_ONLY = r"\ifdefined\Umathchar"

_ESCAPES = {
    **{mark: f"\\{mark}" for mark in "#$%&_{}"},
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
}
_TEXT = {
    **dict(zip("ΑΒΕΖΗΙΚΜΝΟΡΤΧο", "ABEZHIKMNOPTXo", strict=True)),
    **{"ß": r"{\ss}", "æ": r"{\ae}", "Æ": r"{\AE}", "œ": r"{\oe}", "Œ": r"{\OE}", "ı": r"{\i}"},
    **{"ø": r"{\o}", "Ø": r"{\O}", "ł": r"{\l}", "Ł": r"{\L}", "§": r"{\S}", "£": r"{\pounds}"},
    **{"‐": "-", "–": "--", "—": "---", "‘": "`", "’": "'", "“": "``", "”": "''", "⁄": "/"},
    **{"‰": r"\textperthousand{}", "€": r"\texteuro{}"},
}
_MATHS = {
    **{"≤": r"\leq", "≥": r"\geq", "≠": r"\neq", "≈": r"\approx", "∼": r"\sim", "∝": r"\propto"},
    **{"−": "-", "±": r"\pm", "×": r"\times", "÷": r"\div", "·": r"\cdot", "⋅": r"\cdot"},
    **{"°": r"{}^\circ", "′": "{}'", "∞": r"\infty", "√": r"\surd", "∂": r"\partial"},
    **{"∆": r"\Delta", "∇": r"\nabla", "ς": r"\varsigma", "ℏ": r"\hbar", "ħ": r"\hbar"},
    **{"→": r"\rightarrow", "←": r"\leftarrow", "↑": r"\uparrow", "↓": r"\downarrow"},
    **{"☉": r"\odot", "⊙": r"\odot", "⊕": r"\oplus", "∥": r"\parallel", "⊥": r"\perp"},
}
# By the combining character.
_ACCENTS = dict(
    zip(
        "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0323\u0327",
        "`'^~=u.\"rHvdc",
        strict=True,
    )
)
_SCRIPTS = {"<super>": r"\textsuperscript", "<sub>": r"\textsubscript"}


def greek_name(character: str) -> str | None:
    """The name of its command, such as `Delta`, if it is a Greek letter that has one."""
    letter = re.fullmatch(r"GREEK (\w+) LETTER (\w+)", unicodedata.name(character, ""))
    if letter is None:
        return None
    name = letter[2].lower().replace("lamda", "lambda")
    name = name.title() if letter[1] == "CAPITAL" else name
    return name if name in GREEK else None


def escaped(words: str) -> str:
    """ASCII for text mode, which prints these words and runs none of them."""
    pieces: list[str] = []
    for character in unicodedata.normalize("NFC", words):
        if character in _ACCENTS and pieces and UNICODE_ONLY not in pieces[-1]:
            pieces[-1] = rf"\{_ACCENTS[character]}{{{pieces[-1]}}}"
        else:
            pieces.append(_spelled(character) or _by_number(character))
    return "".join(pieces)


def _spelled(character: str) -> str | None:
    if not character.isprintable():
        return " "
    if character.isascii():
        return _ESCAPES.get(character, character)
    if character in _TEXT:
        return _TEXT[character]
    if character in _MATHS:
        return rf"\ensuremath{{{_MATHS[character]}}}"
    if name := greek_name(character):
        return rf"\ensuremath{{\{name}}}"

    # Unicode says what the others are made of: é of e and an accent, ² of a raised 2.
    first, *rest = list(unicodedata.normalize("NFKD", character))
    if first == character or (text := _spelled(first)) is None:
        return None
    for part in rest:
        if part in _ACCENTS:
            text = rf"\{_ACCENTS[part]}{{{text}}}"
        elif spelled := _spelled(part):
            text += spelled
        else:
            return None
    script = _SCRIPTS.get(unicodedata.decomposition(character).partition(" ")[0])
    return f"{script}{{{text}}}" if script else text


def _by_number(character: str) -> str:
    """XeLaTeX and LuaLaTeX take it from the document's font. pdfLaTeX prints its code point."""
    code = f"{ord(character):04X}"
    return rf'{{{UNICODE_ONLY}\symbol{{"{code}}}\else[U+{code}]\fi}}'
