"""`udsr graph`: the stages that a config would run, or the config itself."""

import argparse
import json
from dataclasses import asdict

from udsr_cli.cli.config import load_config
from udsr_cli.cli.launch import add_config_dir
from udsr_cli.cli.out_folder import take_out
from udsr_cli.runs.folder import CONFIG, PROGRESS, RESULT, ROWS, RUN
from udsr_cli.runs.graph import CATALOGUE, COMBINE, SIMPLIFY, full_plan, plan
from udsr_cli.runs.schema import flatten, keys_of
from udsr_cli.runs.settings import Settings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("overrides", nargs="*", default=[], metavar="key=value")
    parser.add_argument("--keys", action="store_true", help="list every key with its value instead")
    add_config_dir(parser)


def run(arguments: argparse.Namespace) -> int:
    _, overrides = take_out(arguments.overrides)
    settings = load_config("solve", Settings, overrides, arguments.config_dir)
    if arguments.keys:
        for key, value in flatten(asdict(settings), keys_of(Settings)).items():
            print(f"{key}={json.dumps(value, ensure_ascii=False)}")
        return 0
    stages = plan(settings)
    print(" -> ".join(stage.name for stage in stages))
    print(f"\nA run starts by writing {RUN}, {CONFIG} and {ROWS}.")
    if settings.schedule == "adaptive":
        print("`udsr solve` interleaves the stages. The shares are for running them one by one.")
    tree = [SIMPLIFY.artifact] if SIMPLIFY in stages else []
    for stage in full_plan(settings):
        reads = [ROWS] if stage in (CATALOGUE, SIMPLIFY) else [ROWS, *tree, PROGRESS]
        writes = [stage.artifact, PROGRESS] + ([RESULT] if stage is COMBINE else [])
        budget = f"up to {stage.share:.0%}" if stage.share < 1 else "the rest"
        print(f"\n{stage.name}: {stage.about}")
        for key in stage.keys:
            if hasattr(section := getattr(settings, key), "enabled"):
                print(f"  {key:<9} {'on' if section.enabled else 'off'}")
        print(f"  proposers {', '.join(method.name for method in stage.methods)}")
        print(f"  budget    {budget}")
        print(f"  reads     {', '.join(reads)}")
        print(f"  writes    {', '.join(writes)}")
    return 0
