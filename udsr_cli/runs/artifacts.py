"""Writing and reading STAGE.npz, the checkpoint of a stage's proposers."""

from collections.abc import Mapping
from dataclasses import asdict

from udsr_cli.engine.clock import Spending
from udsr_cli.engine.host import Key, Saved
from udsr_cli.proposers.protocol import under
from udsr_cli.runs.folder import RunFolder
from udsr_cli.runs.graph import Stage

_VERSION = 2


def write_states(
    folder: RunFolder, stage: Stage, used: Spending, saved: Mapping[Key, Saved]
) -> None:
    names = {method.name for method in stage.methods}
    own = {"-".join(map(str, key)): each for key, each in saved.items() if key.method in names}
    header = {
        "format_version": _VERSION,
        "used": asdict(used),
        "generators": {label: each.generator for label, each in own.items()},
    }
    arrays = {f"{label}.{k}": v for label, each in own.items() for k, v in each.state.items()}
    folder.write_arrays(stage.artifact, header, arrays)


def read_states(folder: RunFolder, stage: Stage) -> tuple[Spending, dict[Key, Saved]]:
    """What the stage has spent, and its proposers' states.

    States of an earlier format are left out, so that their searches go on from the front.
    """
    header, arrays = folder.read_arrays(stage.artifact, _VERSION)
    saved = {}
    with folder.reading(stage.artifact):
        generators = header["generators"] if header["format_version"] == _VERSION else {}
        for label, generator in generators.items():
            method, node, island = label.split("-")
            state = under(f"{label}.", arrays)
            saved[Key(method, int(node), int(island))] = Saved(generator, state)
        return Spending.from_json(header["used"]), saved
