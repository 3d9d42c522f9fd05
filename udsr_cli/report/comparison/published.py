"""Other systems' published results.

The marks of AI Feynman, GP-GOMEA, AFP-FE, DSR, Operon and gplearn, and the black-box marks but for
TPSR's, are aggregated from SRBench's results for each problem (La Cava et al., 2021). The others
are from each system's paper, and PySR's from the papers that ran it. Those for inputs out of range
are from Table 6 of the uDSR appendix, whose six problems it does not name.
"""

from typing import NamedTuple

NOISE_LEVELS = (0.0, 0.001, 0.01, 0.1)


class SolutionMark(NamedTuple):
    method: str
    rates: tuple[float | None, ...]  # percent by SRBench's rule, at each noise level
    time: str  # for a problem
    note: str = ""
    approximate: bool = False  # read off a figure
    accurate: float | None = None  # percent with R² > 0.999, without noise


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
        SolutionMark("AI Feynman", (52.6, 31.9, 12.6, 0.9), "8 h", accurate=73.8),
        SolutionMark("GP-GOMEA", (27.1, 10.6, 4.7, 1.5), "32 min", accurate=71.5),
        SolutionMark("AFP-FE", (26.2, 21.2, 20.0, 12.3), "8 h", accurate=55.8),
        SolutionMark("DSR", (19.7, 19.2, 18.9, 16.6), "10 min", accurate=23.8),
        SolutionMark("Operon", (16.0, 12.3, 1.9, 0.1), "35 min", accurate=86.9),
        SolutionMark("gplearn", (15.5, 16.2, 16.0, 15.8), "24 min", accurate=30.0),
    ),
    "feynman": (
        SolutionMark("QDSR", (91.6, None, None, None), "up to 2 h", "given units, on many cores"),
        SolutionMark("PhySO", (58.4, 58.4, 57.9, 53.4), "", "given units"),
        SolutionMark("AI Feynman", (55.8, 33.1, 13.0, 0.7), "8 h", accurate=78.5),
        SolutionMark("AFP-FE", (27.0, 21.9, 20.8, 13.5), "8 h", accurate=59.1),
        SolutionMark("GP-GOMEA", (26.8, 11.0, 5.1, 1.6), "33 min", accurate=71.6),
        SolutionMark("DSR", (19.7, 19.1, 19.0, 16.8), "10 min", accurate=25.0),
        SolutionMark("Operon", (16.6, 13.2, 2.1, 0.1), "38 min", accurate=86.2),
        SolutionMark("gplearn", (16.3, 17.0, 16.9, 16.6), "27 min", accurate=32.8),
    ),
    "strogatz": (
        SolutionMark("GP-GOMEA", (29.5, 7.1, 1.4, 0.0), "2 min", accurate=71.4),
        SolutionMark("AI Feynman", (27.1, 22.1, 9.3, 2.1), "8 h", accurate=35.7),
        SolutionMark("AFP-FE", (20.0, 15.7, 13.6, 2.1), "3 h", accurate=28.6),
        SolutionMark("DSR", (19.6, 19.3, 18.6, 15.0), "7 min", accurate=14.3),
        SolutionMark("Operon", (11.4, 5.0, 0.7, 0.0), "1 min", accurate=92.9),
        SolutionMark("gplearn", (8.9, 9.3, 9.3, 9.3), "15 min", accurate=7.1),
    ),
    "srbench-out-of-range": tuple(
        SolutionMark(method, (rate, None, None, None), "", "on six problems", accurate=accurate)
        for method, rate, accurate in (
            ("uDSR", 100, 100),
            ("SINDy", 50, 50),
            ("GP-GOMEA", 20.8, 56.3),
            ("AI Feynman", 16.7, 37),
            ("Operon", 11.7, 91.7),
            ("DSR", 2.1, 2.1),
            ("gplearn", 0, 0),
            ("NeSymReS", 0, 0),
        )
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
    "srbench-blackbox": (
        AccuracyMark("FEAT", 0.895, 75.25, 6251),
        AccuracyMark("Operon", 0.934, 50, 636),
        AccuracyMark("SBP-GP", 0.908, 720.75, 170_961),
        AccuracyMark("XGBoost", 0.854, 9641, 187),
        AccuracyMark("GP-GOMEA", 0.816, 25.5, 6670),
        AccuracyMark("DSR", 0.590, 8.5, 32_660),
        AccuracyMark("Linear regression", 0.380, 10, 0.2),
    ),
}
