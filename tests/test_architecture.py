"""What the architecture page promises of the source as a whole."""

import ast
import graphlib
from collections import Counter
from pathlib import Path

import grimp

SOURCE = Path(__file__).parents[1] / "udsr_cli"


def test_no_files_import_each_other_in_a_circle():
    graph = grimp.build_graph("udsr_cli", cache_dir=None)
    imports = {name: graph.find_modules_directly_imported_by(name) for name in graph.modules}
    assert len(list(graphlib.TopologicalSorter(imports).static_order())) > 100  # or CycleError


def test_no_two_public_classes_share_a_name():
    nodes = (node for path in SOURCE.rglob("*.py") for node in ast.parse(path.read_bytes()).body)
    names = Counter(node.name for node in nodes if isinstance(node, ast.ClassDef))
    assert [name for name, count in names.items() if count > 1 and name[0] != "_"] == []
