"""The name of a column or a parameter as a LaTeX symbol, with Greek letters and subscripts."""

import re
import unicodedata

from udsr_cli.export.tex_letters import GREEK, escaped, greek_name

_ABBREVIATIONS = {"lambda_": "lambda", "lam": "lambda", "eps": "epsilon", "Om": "Omega_m"}
_LETTER = "|".join([*sorted(GREEK), r"[^\W\d_]"])
# What is a subscript with no underscore before it. Columns are often words, such as Wt and ton.
_OF_COLUMNS = "max|min"
_OF_PARAMETERS = "max|min|opt|eq|lag|ss|sc|sv|inf|sat|tot|eff|on|off|obs|cat|ref|app|[A-Za-z]"
_WORDS = GREEK | {"lo", "hi", "ns", "pH", "Re", "Pr", "EC", "IC", "ED", "LC", "LD", "Ion"}


def symbol(name: str, is_parameter: bool = False) -> str:
    """Vmax2 is V with the subscripts max and 2. A name that is words stays upright."""
    name = unicodedata.normalize("NFKC", name)
    parts = re.fullmatch(r"(lambda_|[^\W\d_]+)(\d*)((?:_[^\W_]+){0,2})", name)
    if not parts:
        return _word(name)
    stem, *subscripts = _ABBREVIATIONS.get(parts[1], parts[1]).split("_")
    if is_parameter and re.fullmatch("pK[ab]?", stem):
        return r"\mathrm{p}" + symbol(name[1:], is_parameter)
    suffixes = _OF_PARAMETERS if is_parameter else _OF_COLUMNS
    joined = re.fullmatch(f"({_LETTER})({suffixes})", stem)
    subscripts = list(map(_upright, subscripts))
    if joined and stem not in _WORDS and stem[0] not in "Δδ":
        stem, subscripts = joined[1], [_upright(joined[2])]
    elif parts[3] and not is_parameter and (parts[3].count("_") > 1 or not _is_letter(stem)):
        return _word(name)
    subscripts += [_word(each) for each in (parts[2] + parts[3]).split("_") if each]
    return _word(stem) + (f"_{{{','.join(subscripts)}}}" if subscripts else "")


def text(words: str) -> str:
    return rf"\text{{{escaped(words)}}}"


def _is_letter(word: str) -> bool:
    return re.fullmatch(_LETTER, word) is not None


def _upright(word: str) -> str:
    return rf"\mathrm{{{word}}}"


def _word(word: str) -> str:
    letters = [greek_name(c) or c for c in word]
    if len(letters) == 1:
        word = letters[0]
    if word in GREEK:
        return rf"\{word}"
    if word.isascii() and (word.isdigit() or (len(word) == 1 and word != "_")):
        return word
    if not all(map(str.isascii, letters)):
        return text(word)
    maths = "".join(rf"\{letter} " if letter in GREEK else letter for letter in letters)
    return _upright(maths.strip().replace("_", r"\_"))
