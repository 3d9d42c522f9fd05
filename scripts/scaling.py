"""What further workers give and cost: `python scripts/scaling.py`, on an idle machine."""

import argparse
import json
import re
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil

from udsr_cli.proposers.warm_up import prepare_kernels


def write_table(path: Path, rows: int) -> None:
    """A random smooth function of five inputs, with noise: it has no short law."""
    rng = np.random.default_rng(0)
    X = rng.uniform(-1, 1, (rows, 5))
    y = np.tanh(X @ rng.normal(size=(5, 30)) + rng.normal(size=30)) @ rng.normal(size=30)
    y += 0.05 * y.std() * rng.normal(size=rows)
    np.savetxt(path, np.column_stack([X, y]), "%.9g", ",", header="a,b,c,d,e,y", comments="")


def measure(table: Path, out: Path, threads: int, keys: list[str]) -> float:
    """Prints a line, and returns the candidates a second."""
    command = [sys.executable, "-m", "udsr_cli", "solve", str(table), f"out={out}", *keys]
    process = psutil.Popen(
        [*command, f"threads={threads}"], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    cpu: dict[int, float] = {}
    before, worker_mb = None, 0.0
    while process.poll() is None:
        with suppress(psutil.NoSuchProcess):
            for each in (process, *process.children()):
                cpu[each.pid] = sum(each.cpu_times()[:2])
                if each is not process:
                    worker_mb = max(worker_mb, each.memory_full_info().uss / 1e6)
        if before is None and (out / "run.log").exists():
            before = sum(cpu.values())
        time.sleep(0.25)
    if process.returncode or before is None:
        raise SystemExit(f"{' '.join(command)} failed.")
    result = json.loads((out / "result.json").read_bytes())
    rate = sum(stage["evaluations"] for stage in result["stages"].values()) / result["seconds"]
    share = re.findall(r"scheduler took (\S+)", (out / "run.log").read_text())[-1]
    busy = (sum(cpu.values()) - before) / result["seconds"]
    print(f"{threads:7} {rate:12,.0f} {busy:11.2f} {share:>10} {worker_mb:10.0f}", flush=True)
    return rate


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=30)
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--rows", type=int, default=1000)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("keys", nargs="*", metavar="key=value")
    arguments = parser.parse_args()
    prepare_kernels("search", print)
    print("workers candidates/s  cores busy  scheduler  worker MB")
    rates = []
    with tempfile.TemporaryDirectory() as folder:
        write_table(table := Path(folder, "table.csv"), arguments.rows)
        for seed in range(arguments.seeds):
            keys = [f"budget.seconds={arguments.seconds}", "answer.patience=null", f"seed={seed}"]
            keys += arguments.keys
            outs = {n: Path(folder, f"{seed}-{n}") for n in (1, arguments.threads)}
            rates.append([measure(table, out, n, keys) for n, out in outs.items()])
    one, many = np.mean(rates, axis=0)
    print(f"{arguments.threads} workers give {many / one:.2f} × the candidates a second of one.")


if __name__ == "__main__":
    main()
