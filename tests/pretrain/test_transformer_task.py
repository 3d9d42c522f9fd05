"""The transformer's problems, and training on them."""

import numpy as np
import pytest
import torch

from udsr_cli.cli.config import load_config
from udsr_cli.expression import operators as op
from udsr_cli.expression.limits import Limits
from udsr_cli.expression.parsing import parse
from udsr_cli.likelihoods.rows import Rows
from udsr_cli.pretrain.problems.spelling import spelled
from udsr_cli.pretrain.problems.writer import draw_law
from udsr_cli.pretrain.settings import PretrainSettings, TransformerSettings
from udsr_cli.pretrain.transformer.end_to_end import draw_problem
from udsr_cli.pretrain.transformer.task import TransformerTask
from udsr_cli.proposers.decoding.fitter import BagFitter
from udsr_cli.proposers.decoding.settings import TpsrSettings


def test_the_papers_problems_use_every_input_on_standardised_rows():
    rng = np.random.default_rng(0)
    for d in [*range(1, 11)] * 5:
        formula, X, y = draw_problem(d, 60, rng)
        assert formula.variables == set(range(d))
        assert np.isfinite(y).all()
        np.testing.assert_allclose([X.mean(axis=0), X.std(axis=0) - 1], 0, atol=1e-9)


def test_a_laws_values_are_its_formulas():
    rng = np.random.default_rng(0)
    for d in [*range(1, 11)] * 20:
        formula, X, y = draw_law(d, 50, rng)
        assert len(formula.variables) >= d - 1
        np.testing.assert_allclose(formula.evaluate(X), y, rtol=1e-9)


def test_spellings_of_one_form_have_one_skeleton():
    spellings = ["3*exp(2 - b)*a/(c - 4)", "a/exp(0.5*b)/(1 + 7*c)", "(1/(2*c + 1))*(exp(b)*a) + 9"]
    (only,) = {spelled(parse(text, ("a", "b", "c")), -np.eye(3), False) for text in spellings}
    assert " ".join(map(op.token_name, only)) == "div mul x0 exp x1 add const x2"


def test_the_fitter_gets_most_laws_back_from_their_skeletons():
    rng, errors = np.random.default_rng(0), []
    for d in [1, 2, 3, 4] * 15:
        formula, X, y = draw_law(d, 100, rng)
        tokens = spelled(formula, X, signed=False)
        fitter = BagFitter(Rows(X, y, np.ones(100)), 1e-11, Limits(), TpsrSettings(), 0)
        errors.append(fitter.fit(tokens, None).error)
    assert np.mean(np.array(errors) < 1e-3) > 0.7


@pytest.mark.slow
def test_the_paper_size_takes_a_training_step():
    task = TransformerTask(TransformerSettings("paper", batch_size=1))
    torch.manual_seed(0)
    network, batch = task.build(), task.make_batch(np.random.default_rng(0))
    assert 86e6 < sum(p.numel() for p in network.parameters()) < 100e6
    before, _ = task.loss(network, batch)
    before.backward()
    assert all(p.grad is not None for p in network.parameters())
    torch.optim.SGD(network.parameters(), lr=0.003).step()
    with torch.no_grad():
        assert task.loss(network, batch)[0] < before


def test_the_medium_config_has_eight_million_parameters():
    settings = load_config("pretrain", PretrainSettings, ["transformer=medium"]).transformer
    with torch.device("meta"):
        network = TransformerTask(settings).build()
    assert 7.5e6 < sum(p.numel() for p in network.parameters()) < 8.5e6


def test_the_small_size_learns_a_batch():
    task = TransformerTask(TransformerSettings(batch_size=4))
    torch.manual_seed(0)
    network, batch = task.build(), task.make_batch(np.random.default_rng(0))
    optimiser, losses = torch.optim.Adam(network.parameters()), []
    for _ in range(15):
        loss, _ = task.loss(network, batch)
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        losses.append(loss.item())
    assert all(p.grad is not None for p in network.parameters())
    assert losses[-1] < 0.6 * losses[0]
