"""The transformer's tokens, its view of a table, and its steps in NumPy against torch."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from udsr_cli.errors import UsageError
from udsr_cli.expression import operators as op
from udsr_cli.likelihoods.rows import Rows
from udsr_cli.networks.modules import transformer as modules
from udsr_cli.networks.modules.arrays import arrays_of, load_arrays
from udsr_cli.networks.transformer import vocabulary
from udsr_cli.networks.transformer.sizes import Architecture
from udsr_cli.networks.transformer.stepping import TransformerModel
from udsr_cli.networks.transformer.summaries import summarise
from udsr_cli.networks.weights import SHIPPED, Weights, load_weights, save_weights
from udsr_cli.pretrain.transformer.passes import teacher_forced

PATH = SHIPPED / "transformer.safetensors"
X0, X1 = op.VARIABLE, op.VARIABLE + 1


def tiny(end_to_end, path):
    torch.manual_seed(0)
    module = modules.TransformerModule(Architecture(end_to_end, 16, 32, 2, 1, 2, 48))
    words = vocabulary.word_names(end_to_end)
    save_weights(path, Weights("transformer", vars(module.sizes), words, {}, arrays_of(module)))
    return module, TransformerModel(path)


def shipped():
    weights = load_weights(PATH, "transformer")
    module = modules.TransformerModule(Architecture(**weights.config))
    load_arrays(module, weights.arrays)
    return module, TransformerModel(PATH)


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


@pytest.mark.parametrize("kind", ["skeletons", "end to end", "shipped"])
@pytest.mark.parametrize("copies", [1, 4])
def test_cached_steps_in_a_mixed_batch_equal_a_whole_pass_in_torch(kind, copies, tmp_path):
    end_to_end, tables = kind == "end to end", (rows_of(30, 2), rows_of(45, 4, 1))
    network, model = shipped() if kind == "shipped" else tiny(end_to_end, tmp_path / "w")
    sequences = [op.ADD, op.MUL, X1, op.SIN, X0], [op.DIV, X0 + 3, op.EXP]
    states = [model.start(rows) for rows in tables]
    for token in sequences[0][:2]:
        (states[0],) = model.advance(states[:1], [token])
    for tokens in zip(sequences[0][2:], sequences[1], strict=True):
        model.advance(states, [op.LOG, X1])  # a branch that is not taken must leave no trace
        states = model.advance(states * copies, tokens * copies)[-2:]

    for rows, tokens, state in zip(tables, sequences, states, strict=True):
        X = (rows.X - rows.X.mean(axis=0)) / rows.X.std(axis=0) if end_to_end else rows.X
        prepared = map(torch.from_numpy, network.embedder.prepare(X[None], rows.y[None]))
        words = torch.tensor([[vocabulary.WORDS[token] for token in (*tokens, X0)]])
        whole = teacher_forced(
            network, network.encode(*prepared), words, torch.tensor([X.shape[1]])
        )
        np.testing.assert_allclose(state.word_logits, whole[0, -1].detach(), atol=1e-4)


def test_sequences_on_one_table_do_not_depend_on_their_batch():
    model = TransformerModel(PATH)
    first = model.start(rows_of(30, 1))
    states, tokens = [first, *model.advance([first] * 2, [op.ADD, op.SIN])], [op.MUL, X0, op.EXP]
    for state, token, after in zip(states, tokens, model.advance(states, tokens), strict=True):
        (alone,) = model.advance([state], [token])
        assert after.word_logits.dtype == np.float32
        np.testing.assert_allclose(after.logits, alone.logits, atol=1e-4)


@pytest.mark.parametrize("change", [{"width": 64}, {"depth": 1}, {"heads": 3}])
def test_a_config_that_does_not_fit_its_tensors_is_a_usage_error(tmp_path, change):
    weights = load_weights(PATH, "transformer")
    save_weights(tmp_path / "w", replace(weights, config=weights.config | change))
    with pytest.raises(UsageError, match="damaged"):
        TransformerModel(tmp_path / "w")


@pytest.mark.parametrize("name", ["head.weight", "decoder.1.up.weight", "embedder.places"])
def test_a_missing_or_misshapen_array_is_a_usage_error(tmp_path, name):
    weights = load_weights(PATH, "transformer")
    others = {key: array for key, array in weights.arrays.items() if key != name}
    for arrays in (others, others | {name: weights.arrays[name][:, 1:].copy()}):
        save_weights(tmp_path / "w", replace(weights, arrays=arrays))
        with pytest.raises(UsageError, match="damaged"):
            TransformerModel(tmp_path / "w")


def test_whitening_is_undone_exactly(tmp_path):
    model, rows = tiny(True, tmp_path / "w")[1], rows_of(40, 2)
    rows = Rows(rows.X * [1e3, 1e-2] + [5e4, -3], rows.y, rows.weights)
    state = model.start(rows)
    for token in (op.ADD, op.MUL, op.CONST, X1, op.SIN):
        (state,) = model.advance([state], [token])
    c = vocabulary.float_value(*state.words[4:7])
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


def test_the_shipped_weights_have_a_card():
    count = sum(array.size for array in load_weights(PATH, "transformer").arrays.values())
    assert f"{count:,}" in (SHIPPED / "transformer.md").read_text(encoding="utf-8")
