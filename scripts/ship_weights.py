"""Ship the weights that scripts/train_shipped.py trained, and rewrite their cards' records.

    python scripts/ship_weights.py outputs/shipped

It writes in udsr_cli/networks/shipped/. Each commit of that adds 3 MB to the history for good.
"""

import argparse
import sys
from pathlib import Path

from udsr_cli.errors import UsageError
from udsr_cli.networks.weights import SHIPPED, WEIGHTS
from udsr_cli.pretrain.recipe import RECIPES
from udsr_cli.report.pretraining.shipping import ship


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("out", type=Path, help="the folder that train_shipped.py was given")
    out = parser.parse_args().out
    models = [model for model in RECIPES if (out / model / WEIGHTS).exists()]
    if not models:
        sys.exit(f"{out} holds no weights in a folder named {' or '.join(RECIPES)}.")
    for model in models:
        try:
            hours = ship(model, out / model, SHIPPED) / 3600
        except UsageError as error:
            sys.exit(str(error))
        planned = RECIPES[model].cpu_seconds / 3600
        print(f"{SHIPPED / RECIPES[model].file}: {hours:.2f} of {planned:.2f} core-hours")


if __name__ == "__main__":
    main()
