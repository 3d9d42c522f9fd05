"""Compare transformers by the true form's median loss, in nats, on fresh problems and on suites.

    python scripts/form_losses.py udsr_cli/networks/shipped/transformer.safetensors outputs/mine

A form counts in the likelier of its two spellings, that of `generator=broad` and that of the other
generators. Forms that a transformer cannot write are left out. The suites are only a diagnostic.
"""

import argparse
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch.nn.functional import cross_entropy

from udsr_cli.benchmark.protocol import make_instance
from udsr_cli.benchmark.suites import load_suite
from udsr_cli.errors import UsageError
from udsr_cli.networks.modules.arrays import load_arrays
from udsr_cli.networks.modules.embedders import SummaryEmbedder
from udsr_cli.networks.modules.transformer import TransformerModule
from udsr_cli.networks.transformer.sizes import MAX_INPUTS, MAX_POINTS, SIZES, Architecture
from udsr_cli.networks.transformer.vocabulary import WORDS
from udsr_cli.networks.weights import load_weights
from udsr_cli.pretrain.problems.measurement import INPUT_ODDS
from udsr_cli.pretrain.problems.pieces import Drawn
from udsr_cli.pretrain.problems.skeletons import skeleton
from udsr_cli.pretrain.problems.spelling import spelled
from udsr_cli.pretrain.transformer.broad_examples import KINDS, PRIOR_INPUTS, SHORT_ROWS
from udsr_cli.pretrain.transformer.passes import PADDING, teacher_forced

_LONGEST = SIZES["small"].max_length
# Each suite with its setting of `lab`.
_SUITES = ("feynman", "off"), ("composed", "off"), ("livermore2", "off"), ("science", "on")


class Question(NamedTuple):
    summaries: tuple[np.ndarray, ...]
    spellings: list[list[int]]  # in words


def fresh(kind: str, count: int) -> Iterator[Drawn]:
    """No seed of a training reaches these, since its streams have a spawn key."""
    rng = np.random.default_rng(0)
    odds = INPUT_ODDS[: PRIOR_INPUTS if kind == "prior" else None]
    for d in (1 + rng.choice(len(odds), count, p=odds / odds.sum())).tolist():
        short = int(rng.integers(max(SHORT_ROWS[0], 4 * d), SHORT_ROWS[1] + 1))
        yield KINDS[kind](d, short if kind == "prior" else MAX_POINTS, rng)


def listed(suite: str, lab: str) -> Iterator[Drawn]:
    for case in load_suite(suite):
        instance = make_instance(case, lab=lab)
        if instance.law is not None and instance.X.shape[1] <= MAX_INPUTS:
            yield instance.law, instance.X[:MAX_POINTS], instance.y[:MAX_POINTS]


def questions(problems: Iterable[Drawn]) -> Iterator[Question]:
    for formula, X, y in problems:
        if canonical := skeleton(formula, X):
            spellings = [
                [WORDS[token] for token in tokens]
                for tokens in {canonical, spelled(formula, X, signed=False)}
                if tokens and len(tokens) <= _LONGEST and WORDS.keys() >= set(tokens)
            ]
            if spellings:
                yield Question(SummaryEmbedder.prepare(X[None], y[None]), spellings)


def load(path: Path) -> TransformerModule:
    weights = load_weights(path, "transformer")
    if weights.config["end_to_end"]:
        raise UsageError(f"{path} writes whole formulas, and this script compares skeletons.")
    network = TransformerModule(Architecture(**weights.config))
    load_arrays(network, weights.arrays)
    return network.eval()


@torch.no_grad()
def losses(network: TransformerModule, asked: Sequence[Question]) -> np.ndarray:
    """Minus the log of each form's probability, with no grammar mask."""
    by_inputs, nats = defaultdict(list), np.full(len(asked), np.inf)
    for index, question in enumerate(asked):
        d = question.summaries[1].shape[1]
        by_inputs[d] += [(index, question.summaries, words) for words in question.spellings]
    for d, group in by_inputs.items():
        indices, summaries, sequences = zip(*group, strict=True)
        stacked = (torch.from_numpy(np.concatenate(part)) for part in zip(*summaries, strict=True))
        wanted = torch.nn.utils.rnn.pad_sequence(list(map(torch.tensor, sequences)), True, PADDING)
        n_inputs = torch.full((len(group),), d)
        logits = teacher_forced(network, network.encode(*stacked), wanted, n_inputs)
        each = cross_entropy(logits.mT, wanted, ignore_index=PADDING, reduction="none")
        np.minimum.at(nats, list(indices), each.sum(dim=1).numpy())
    return nats


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("weights", type=Path, nargs="+", help="files, or folders of udsr pretrain")
    parser.add_argument("--count", type=int, default=300, help="fresh problems of each kind")
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    try:
        networks = list(map(load, arguments.weights))
    except UsageError as error:
        sys.exit(str(error))
    sets = {kind: fresh(kind, max(arguments.count, 1)) for kind in KINDS}
    sets |= {f"suite={suite} lab={lab}": listed(suite, lab) for suite, lab in _SUITES}
    print("| Problems | Forms |", *(f"{path} |" for path in arguments.weights))
    print("|---" * (2 + len(networks)) + "|")
    for name, problems in sets.items():
        asked = list(questions(problems))
        medians = (np.median(losses(network, asked)) for network in networks)
        print(f"| `{name}` | {len(asked)} |", *(f"{nats:.1f} |" for nats in medians), flush=True)


if __name__ == "__main__":
    main()
