"""The transformer's tokens, its view of a table, and its key-value cache."""

import numpy as np
import pytest
import torch

from udsr_cli.expression import operators as op
from udsr_cli.inference.problem import Rows
from udsr_cli.networks.transformer import vocabulary
from udsr_cli.networks.transformer.network import Transformer
from udsr_cli.networks.transformer.sizes import Shape
from udsr_cli.networks.transformer.stepping import TransformerModel
from udsr_cli.networks.transformer.summaries import summarise
from udsr_cli.networks.weights import SHIPPED
from udsr_cli.pretrain.transformer.task import teacher_forced

X0, X1 = op.VARIABLE, op.VARIABLE + 1


def tiny(end_to_end):
    torch.manual_seed(0)
    return Transformer(Shape(end_to_end, 16, 32, 2, 1, 2, 48))


def rows_of(count, d, seed=0):
    X = np.random.default_rng(seed).normal(size=(count, d))
    return Rows(X, np.sin(X).sum(axis=1), np.ones(count))


@pytest.mark.parametrize(
    ("value", "words"),
    [
        (2.5, "+ 2500 E-3"),
        (-0.0123456, "- 1235 E-5"),
        (9.99996, "+ 1000 E-2"),
        (1e-200, "+ 0 E-3"),
        (-1e200, "- 9999 E100"),
    ],
)
def test_a_float_is_three_tokens(value, words):
    found, names = vocabulary.float_words(np.array(value)), vocabulary.word_names(True)
    assert " ".join(names[word] for word in found) == words
    assert vocabulary.float_value(*found) == pytest.approx(float(words.replace(" ", "")))


@pytest.mark.parametrize("end_to_end", [False, True])
def test_cached_steps_in_a_mixed_batch_equal_a_whole_pass(end_to_end):
    network = tiny(end_to_end)
    model, tables = TransformerModel(network), (rows_of(30, 2), rows_of(45, 4, 1))
    sequences = [op.ADD, op.MUL, X1, op.SIN, X0], [op.DIV, X0 + 3, op.EXP]
    states = [model.start(rows) for rows in tables]
    for token in sequences[0][:2]:
        (states[0],) = model.advance(states[:1], [token])
    for tokens in zip(sequences[0][2:], sequences[1], strict=True):
        model.advance(states, [op.LOG, X1])  # a branch that is not taken must leave no trace
        states = model.advance(states, tokens)

    for rows, tokens, state in zip(tables, sequences, states, strict=True):
        X = (rows.X - rows.X.mean(axis=0)) / rows.X.std(axis=0) if end_to_end else rows.X
        prepared = map(torch.from_numpy, network.embedder.prepare(X[None], rows.y[None]))
        words = torch.tensor([[vocabulary.WORDS[token] for token in (*tokens, X0)]])
        whole = teacher_forced(network, network.encode(*prepared), words, X.shape[1])
        np.testing.assert_allclose(state.word_logits, whole[0, -1].detach(), atol=1e-4)


def test_whitening_is_undone_exactly():
    model, rows = TransformerModel(tiny(True)), rows_of(40, 2)
    rows = Rows(rows.X * [1e3, 1e-2] + [5e4, -3], rows.y, rows.weights)
    state = model.start(rows)
    for token in (op.ADD, op.MUL, op.CONST, X1, op.SIN):
        (state,) = model.advance([state], [token])
    (c,) = state.constants
    z = (rows.X - rows.X.mean(axis=0)) / rows.X.std(axis=0)
    predicted = model.formula(state, X0).evaluate(rows.X)
    np.testing.assert_allclose(predicted, c * z[:, 1] + np.sin(z[:, 0]), rtol=1e-12)


def test_summaries_ignore_units_and_the_order_of_rows():
    rng = np.random.default_rng(0)
    X = rng.uniform(1, 3, (1, 100, 3))
    y = X[..., 0] * np.exp(X[..., 1]) + X[..., 2]
    other = summarise(X[:, ::-1] * [1e-20, 3, 1e30], -1e9 * y[:, ::-1])
    for first, second in zip(summarise(X, y), other, strict=True):
        np.testing.assert_allclose(first, second, atol=1e-3)


def test_summaries_show_which_inputs_interact():
    X = np.random.default_rng(0).uniform(1, 3, (1, 200, 3))
    pairs = summarise(X, X[..., 0] * X[..., 2] + np.sin(X[..., 1])).pairs[0, :, 0]
    assert abs(pairs[1]) > 100 * max(abs(pairs[0]), abs(pairs[2]))


def test_the_shipped_weights_are_small_and_have_a_card():
    assert (SHIPPED / "transformer.safetensors").stat().st_size < 15e6
    network = TransformerModel.load(SHIPPED / "transformer.safetensors")._network
    count = sum(parameter.numel() for parameter in network.parameters())
    assert f"{count:,}" in (SHIPPED / "transformer.md").read_text(encoding="utf-8")
