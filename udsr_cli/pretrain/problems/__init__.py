"""Training problems, generated on the fly. A released generator keeps its random draws.

Problems come from these sources, which the key `generator` mixes:
- `paper.py` and `laws.py` sample trees from the controller's grammar, with `trees.py`.
- `writer.py` writes textbook-like laws, which `measurement.py` makes harder.
- `broad.py` builds long trees, remainders and short tables, with `forms.py` and `builder.py`.

`generator.py` batches them for the controller, and `pretrain/transformer/` for the transformer. The
tokens that a network should write come from `labels.py`, `spelling.py` or `skeletons.py`.
"""
