"""Peak memory and overrun of `udsr solve`, on a long run and on a long table. Linux only.

    python scripts/memory.py long [--seconds 600]   # 10,000 rows: under 700 MB, and flat
    python scripts/memory.py rows [--seconds 10]    # a million rows: under 2 GB, at most 2 s over

The exit status is 1 if a limit is missed.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

CASES = {"long": (10_000, 600, 700), "rows": (1_000_000, 10, 2000)}  # rows, seconds, most MB
INPUTS = 10
MOST_OVERRUN_SECONDS = 2
MOST_GROWTH = 0.05  # from the second quarter of a long run to the last


def write_table(path: Path, rows: int) -> None:
    """A noisy law, so that no fit is exact and every stage uses its time."""
    rng = np.random.default_rng(0)
    X = rng.uniform(0.5, 3, (rows, INPUTS))
    y = X[:, 0] * np.sin(X[:, 1] + X[:, 2] ** 2) + np.exp(-X[:, 3] * X[:, 4]) + X[:, 5] / X[:, 6]
    y += 0.05 * rng.standard_normal(rows)
    header = ",".join([*(f"x{i}" for i in range(INPUTS)), "y"])
    np.savetxt(path, np.column_stack([X, y]), "%.9g", ",", header=header, comments="")


def watch(command: list[str]) -> tuple[list[float], float, float]:
    """Samples of the resident MB, their peak, and the seconds from the first line to the exit."""
    with tempfile.TemporaryFile() as log:
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=log)
        samples, read_at = [], None
        while not (ended := os.wait4(process.pid, os.WNOHANG))[0]:
            pages = int(Path(f"/proc/{process.pid}/statm").read_text().split()[1])
            samples.append(pages * os.sysconf("SC_PAGE_SIZE") / 1e6)
            if read_at is None and b"Target:" in os.pread(log.fileno(), 4096, 0):
                read_at = time.monotonic()
            time.sleep(0.05)
        if ended[1] or read_at is None:
            sys.exit(os.pread(log.fileno(), 100_000, 0).decode())
    return samples, ended[2].ru_maxrss * 1024 / 1e6, time.monotonic() - read_at


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("case", choices=CASES)
    parser.add_argument("--seconds", type=float)
    parser.add_argument("--threads", type=int, default=1)
    arguments = parser.parse_args()
    rows, seconds, most_mb = CASES[arguments.case]
    seconds = arguments.seconds or seconds

    # A first compile is neither charged to the budget nor part of a run's memory.
    compiling = "import udsr_cli.proposers.warm_up as w; w.prepare_kernels('search', print)"
    subprocess.run([sys.executable, "-c", compiling], check=True)
    with tempfile.TemporaryDirectory() as folder:
        table, out = Path(folder, "table.csv"), Path(folder, "run")
        write_table(table, rows)
        keys = [f"budget.seconds={seconds}", f"threads={arguments.threads}", f"out={out}"]
        keys.append("answer.patience=null")
        samples, peak, wall = watch([sys.executable, "-m", "udsr_cli", "solve", str(table), *keys])
        charged = json.loads((out / "result.json").read_bytes())["seconds"]

    quarters = [float(np.median(part)) for part in np.array_split(samples, 4)]
    growth = quarters[3] / quarters[1] - 1
    overrun = max(wall, charged) - seconds
    print(f"{rows:,} rows of {INPUTS} inputs, {seconds:g} s, {arguments.threads} thread(s)")
    print(f"peak memory        {peak:.0f} MB (limit {most_mb})")
    print(f"median by quarter  {', '.join(f'{mb:.0f}' for mb in quarters)} MB")
    print(f"in result.json     {charged:.2f} s")
    print(f"search to exit     {wall:.2f} s")
    missed = peak > most_mb or overrun > MOST_OVERRUN_SECONDS
    return int(missed or (arguments.case == "long" and growth > MOST_GROWTH))


if __name__ == "__main__":
    sys.exit(main())
