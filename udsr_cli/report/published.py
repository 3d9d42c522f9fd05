"""Other systems' published results.

The marks of AI Feynman, GP-GOMEA, AFP-FE, DSR and Operon, and the black-box marks but for TPSR's,
are aggregated from SRBench's results for each problem (La Cava et al., 2021). The others are from
each system's paper, and PySR's from the papers that ran it.
"""

from typing import NamedTuple

NOISE_LEVELS = (0.0, 0.001, 0.01, 0.1)


class SolutionMark(NamedTuple):
    method: str
    rates: tuple[float | None, ...]  # percent by SRBench's rule, at each noise level
    time: str  # for a problem
    note: str = ""
    approximate: bool = False  # read off a figure


class AccuracyMark(NamedTuple):
    """Medians over the tables."""

    method: str
    r2: float
    size: float
    seconds: float


SOLUTION_MARKS = {
    "srbench": (
        SolutionMark("PSE", (75, 55, 41, 31), "15–40 min", "on a GPU", approximate=True),
        SolutionMark("uDSR", (70, 38, 28, 12), "2 h", "Landajuela et al., 2022", approximate=True),
        SolutionMark("PySR", (63.9, None, 53.0, None), "over 5 h", "run by ParFam's authors"),
        SolutionMark("PySR", (40, None, None, 36), "", "run by PSE's authors", approximate=True),
        SolutionMark("AI Feynman", (52.6, 31.9, 12.6, 0.9), "8 h"),
        SolutionMark("GP-GOMEA", (27.1, 10.6, 4.7, 1.5), "32 min"),
        SolutionMark("AFP-FE", (26.2, 21.2, 20.0, 12.3), "8 h"),
        SolutionMark("DSR", (19.7, 19.2, 18.9, 16.6), "10 min"),
        SolutionMark("Operon", (16.0, 12.3, 1.9, 0.1), "35 min"),
    ),
    "feynman": (
        SolutionMark("QDSR", (91.6, None, None, None), "up to 2 h", "given units, on many cores"),
        SolutionMark("PhySO", (58.4, 58.4, 57.9, 53.4), "", "given units"),
        SolutionMark("AI Feynman", (55.8, 33.1, 13.0, 0.7), "8 h"),
        SolutionMark("AFP-FE", (27.0, 21.9, 20.8, 13.5), "8 h"),
        SolutionMark("GP-GOMEA", (26.8, 11.0, 5.1, 1.6), "33 min"),
        SolutionMark("DSR", (19.7, 19.1, 19.0, 16.8), "10 min"),
        SolutionMark("Operon", (16.6, 13.2, 2.1, 0.1), "38 min"),
    ),
    "strogatz": (
        SolutionMark("GP-GOMEA", (29.5, 7.1, 1.4, 0.0), "2 min"),
        SolutionMark("AI Feynman", (27.1, 22.1, 9.3, 2.1), "8 h"),
        SolutionMark("AFP-FE", (20.0, 15.7, 13.6, 2.1), "3 h"),
        SolutionMark("DSR", (19.6, 19.3, 18.6, 15.0), "7 min"),
        SolutionMark("Operon", (11.4, 5.0, 0.7, 0.0), "1 min"),
    ),
}

ACCURACY_MARKS = {
    "blackbox": (
        AccuracyMark("TPSR", 0.945, 96, 490),
        AccuracyMark("Operon", 0.935, 47.5, 526),
        AccuracyMark("FEAT", 0.925, 71, 5640),
        AccuracyMark("SBP-GP", 0.919, 699.5, 139_111),
        AccuracyMark("XGBoost", 0.848, 6042, 173),
        AccuracyMark("GP-GOMEA", 0.846, 29, 6588),
        AccuracyMark("DSR", 0.593, 10, 32_623),
        AccuracyMark("Linear regression", 0.311, 7, 0.2),
    ),
}
