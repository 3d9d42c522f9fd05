"""A quick check that the solver has not got worse: 48 laws under an evaluation budget.

    python scripts/gate.py outputs/gate/before
    python scripts/gate.py outputs/gate/after --against outputs/gate/before [key=value ...]

A folder that exists is resumed, so give each state of the code its own. The exit status is 1 on a
clear net loss, and 2 if the laws could not be run or compared.
"""

import argparse
import math
import subprocess
import sys
from pathlib import Path

from udsr_cli.benchmark.store import ProblemRecord, read_manifest, read_records
from udsr_cli.errors import UsageError

BUDGET = ("budget.seconds=null", "budget.evaluations=400000")
# Laws that take some searching, since those that a first fit solves would hide a loss.
PARTS = {
    "clean": (
        ["suite=classics"],
        """Constant-2 Constant-3 Constant-7 Jin-4 Jin-6 Keijzer-4 Keijzer-9 Keijzer-11 Korns-5
        Korns-6 Korns-7 Livermore-3 Livermore-18 Nguyen-9 R3 Vladislavleva-1""",
    ),
    "noisy": (
        ["suite=feynman", "noise=0.01"],
        """*_I_6_2 *_I_10_7 *_I_12_11 *_I_13_12 *_I_16_6 *_I_27_6 *_I_34_14 *_I_40_1 *_I_44_4
        *_II_6_15a *_II_11_3 *_II_35_21 *_III_4_32 *_III_14_14 *_test_5 *_test_7""",
    ),
    "lab": (
        ["suite=science-tuning", "lab=on"],
        """*_michaelis_menten *_hill *_gompertz *_von_bertalanffy *_ricker *_butler_volmer *_morse
        *_competitive_langmuir *_consecutive_reactions *_avrami *_hazen_williams *_ergun
        *_damped_oscillator *_orbital_period *_nfw_density *_schechter""",
    ),
}
# If gains and losses were coin tosses, their difference would scatter by the root of their number.
CLEAR = 1.5


def results(folder: Path) -> dict[tuple[str, str], ProblemRecord]:
    return {
        (part, record.problem): record
        for part in PARTS
        for record in read_records(folder / part, read_manifest(folder / part))
    }


def compare(
    before: dict[tuple[str, str], ProblemRecord], after: dict[tuple[str, str], ProblemRecord]
) -> int:
    shared = [key for key in after if key in before and before[key].digest == after[key].digest]
    changed = [key for key in shared if before[key].solved != after[key].solved]
    for key in changed:
        print("gained" if after[key].solved else "lost  ", *key)
        for label, record in (("before", before[key]), ("after ", after[key])):
            print(f"    {label} {record.failure or record.expression}")
    gained = sum(after[key].solved for key in changed)
    lost, unmatched = len(changed) - gained, len(after) - len(shared)
    print(f"{gained} gained, {lost} lost, {len(shared) - len(changed)} unchanged", end="")
    print(f", {unmatched} not in the earlier folder" if unmatched else "")
    return int(lost - gained > CLEAR * math.sqrt(len(changed))) if shared else 2


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("out", type=Path)
    parser.add_argument("--against", type=Path, help="an earlier folder of this script's")
    parser.add_argument("keys", nargs="*", help="further keys of `udsr benchmark`")
    arguments = parser.parse_intermixed_args()
    try:
        before = results(arguments.against) if arguments.against else None
    except (OSError, UsageError) as error:
        parser.error(f"{arguments.against} is no folder of this script's: {error}")
    for part, (keys, problems) in PARTS.items():
        command = [sys.executable, "-m", "udsr_cli", "benchmark", *keys, *BUDGET]
        command += [f"problems={','.join(problems.split())}", f"out={arguments.out / part}"]
        if subprocess.run([*command, *arguments.keys], stdout=subprocess.DEVNULL).returncode:
            return 2
    after = results(arguments.out)
    for part in PARTS:
        solved = [record.solved for key, record in after.items() if key[0] == part]
        print(f"{part}: {sum(solved)} of {len(solved)}")
    return 0 if before is None else compare(before, after)


if __name__ == "__main__":
    sys.exit(main())
