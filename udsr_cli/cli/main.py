"""The `udsr` command. It imports only the subcommand that runs, so that help is instant."""

import argparse
import atexit
import gc
import importlib
import io
import os
import signal
import sys
from collections.abc import Sequence

from udsr_cli.engine.threads import ONE_THREAD
from udsr_cli.errors import UsageError

# For each command, its module in this package and what it does. The module offers
# `add_arguments(parser)`, and `run(arguments)`, which returns the exit status.
COMMANDS = {
    "solve": ("solve", "find the formula behind a table: the whole run graph"),
    "predict": ("predict", "apply a run's formula to new rows"),
    "derive": ("derive", "quantities such as an EC50 or a half-life, with their intervals"),
    "suggest": ("suggest", "say which points to measure next"),
    "export": ("export", "write a run's formula as LaTeX, as code or for a spreadsheet"),
    "fit": ("fit", "fit the constants of your own formula"),
    "models": ("models", "list or search the catalogue of standard models"),
    "report": ("report", "tables and plots for a run, a benchmark or a sweep"),
    "benchmark": ("benchmark", "measure the solver on a suite of problems"),
    "pretrain": ("pretrain", "train the controller's or the transformer's weights"),
    "graph": ("graph", "show the stages that a config would run, and their artifacts"),
    "simplify": ("solve", "one stage: split the problem by its symmetries and separability"),
    "linear": ("solve", "one stage: solve each sub-problem for closed forms"),
    "decode": ("solve", "one stage: decode each sub-problem with the transformer (TPSR)"),
    "finetune": ("solve", "one stage: search each sub-problem by DSR with GP"),
    "combine": ("solve", "one stage: join the sub-problems' fronts and write result.json"),
}


def main(argv: Sequence[str] | None = None) -> int:
    os.environ.update(ONE_THREAD)
    if isinstance(sys.stdout, io.TextIOWrapper):  # the locale's encoding may lack ± or a header
        sys.stdout.reconfigure(encoding="utf-8")
    # At exit, collecting the objects of torch, Numba and SymPy one by one takes half a second.
    atexit.register(gc.freeze)
    try:
        return _dispatch(sys.argv[1:] if argv is None else argv)
    except UsageError as error:
        print(f"udsr: {error}", file=sys.stderr)
        return 2
    except BrokenPipeError:  # as under `udsr predict ... | head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 128 + signal.SIGPIPE
    except OSError as error:
        print(f"udsr: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 128 + signal.SIGINT


def _dispatch(argv: Sequence[str]) -> int:
    listing = "\n".join(f"  {name:<11}{about}" for name, (_, about) in COMMANDS.items())
    top = argparse.ArgumentParser(
        prog="udsr",
        usage="udsr COMMAND [arguments]",
        description="Symbolic regression: a table goes in, the formula behind it comes out.\n\n"
        f"commands:\n{listing}",
        epilog="Start with `udsr solve data.csv`. `udsr COMMAND --help` describes a command.",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    top.add_argument("command", choices=COMMANDS, metavar="COMMAND", help=argparse.SUPPRESS)
    if not argv:
        top.print_help(sys.stderr)
        return 2
    name = top.parse_args(argv[:1]).command
    module_name, about = COMMANDS[name]
    module = importlib.import_module(f"udsr_cli.cli.{module_name}")
    parser = argparse.ArgumentParser(prog=f"udsr {name}", description=about)
    parser.set_defaults(command=name)
    module.add_arguments(parser)
    return int(module.run(parser.parse_intermixed_args(argv[1:])))
