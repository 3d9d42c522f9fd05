"""The controller, its learning and the encoder in NumPy, against the same in torch."""

from dataclasses import asdict
from pathlib import Path

import numpy as np
import pytest
import torch

from udsr_cli.expression.limits import Limits
from udsr_cli.expression.sampling import sample_trees, trace_trees
from udsr_cli.networks.alphabet import Alphabet
from udsr_cli.networks.controller import Controller
from udsr_cli.networks.encoder import encode
from udsr_cli.networks.encoder_inputs import encoder_inputs
from udsr_cli.networks.finetuning import Adam, Replay
from udsr_cli.networks.layers import nested
from udsr_cli.networks.modules import controller as modules
from udsr_cli.networks.modules.arrays import arrays_of, load_arrays
from udsr_cli.networks.settings import MAX_INPUTS, LsptSettings, NetworkSettings
from udsr_cli.networks.weights import load_weights
from udsr_cli.proposers.dsr_gp.finetune import search_grammar
from udsr_cli.proposers.settings import SearchSettings

FIXTURES = Path(__file__).parents[1] / "fixtures"
GRAMMAR = search_grammar(SearchSettings(), Limits(), 3)
ALPHABET = Alphabet(GRAMMAR)
CELLS = 12


def twins(rng, scale=0.4, problems=1):
    module = modules.ControllerModule(len(ALPHABET.tokens), CELLS)
    load_arrays(module, {n: rng.normal(0, scale, a.shape) for n, a in arrays_of(module).items()})
    encoding = tuple(rng.uniform(-1, 1, (2, problems, CELLS)).astype(np.float32))
    return module, Controller(arrays_of(module), ALPHABET, encoding)


def lesson(rng, count=9):
    trace = trace_trees(GRAMMAR, *sample_trees(GRAMMAR, count, rng))
    return trace, rng.normal(size=count), rng.random(count), 0.7


def gain_of(module, start, trace, weights, entropy_weights, decay):
    state = tuple(torch.from_numpy(part).expand(len(weights), -1) for part in start)
    log_p, entropy = module(ALPHABET.translated(trace), state)
    bonus = modules.hierarchical_entropy(entropy, decay).double() @ torch.tensor(entropy_weights)
    return log_p, log_p.double() @ torch.tensor(weights) + bonus


@pytest.mark.parametrize("count", [1, 9])
def test_probabilities_and_gradients_are_those_of_autograd(count, log_probabilities):
    rng = np.random.default_rng(0)
    (module, controller), (trace, *rest) = twins(rng), lesson(rng, count)
    log_p, gain = gain_of(module, controller.start, trace, *rest)
    gain.backward()
    replay = Replay(controller, trace)
    np.testing.assert_allclose(log_probabilities(replay), log_p.detach(), rtol=1e-5)
    gradients = controller.named(replay.gradient(*rest))
    for name, parameter in module.named_parameters():
        assert parameter.grad.abs().max() > 0.01
        np.testing.assert_allclose(gradients[name], parameter.grad, atol=2e-5, err_msg=name)


def test_learning_takes_the_steps_of_adam_across_a_restore():
    rng = np.random.default_rng(0)
    module, controller = twins(rng)
    ours, theirs = (
        Adam(controller, 0.01),
        torch.optim.Adam(module.parameters(), 0.01, maximize=True),
    )
    for _ in range(6):
        trace, *rest = lesson(rng)
        theirs.zero_grad()
        gain_of(module, controller.start, trace, *rest)[1].backward()
        theirs.step()
        ours.ascend(Replay(controller, trace).gradient(*rest))
        state, controller = ours.state(), twins(rng)[1]
        ours = Adam(controller, 0.01)
        ours.restore(state)
    expected = controller.joined(arrays_of(module))
    np.testing.assert_allclose(controller.vector, expected, atol=1e-4)


def test_trees_that_share_steps_get_the_logits_of_their_own_pass():
    rng = np.random.default_rng(0)
    (module, controller), owners = twins(rng, problems=3), rng.integers(3, size=200)
    policy, steps = controller.policy(owners), []

    def watched(trees, parents, siblings):
        steps.append((trees, policy(trees, parents, siblings)))
        return steps[-1][1]

    trace, passes = trace_trees(GRAMMAR, *sample_trees(GRAMMAR, 200, rng, watched)), []
    module.head.register_forward_hook(lambda _, __, logits: passes.append(logits.detach().numpy()))
    module(
        ALPHABET.translated(trace),
        tuple(torch.from_numpy(part[owners]) for part in controller.start),
    )
    for step, (trees, logits) in enumerate(steps):
        np.testing.assert_allclose(logits[:, ALPHABET.tokens], passes[0][trees, step], atol=1e-5)


@pytest.mark.filterwarnings("error")
def test_saturated_gates_do_no_harm():
    rng = np.random.default_rng(0)
    (_, controller), (trace, *rest) = twins(rng, scale=60), lesson(rng)
    Adam(controller, 0.01).ascend(Replay(controller, trace).gradient(*rest))
    assert np.isfinite(controller.vector).all()
    assert sample_trees(GRAMMAR, 20, rng, controller.policy(np.zeros(20, int)))[1].all()


def test_the_state_in_a_released_run_restores():
    with np.load(FIXTURES / "states_v2" / "finetune.npz") as file:
        label = next(n for n in file if ".controller/" in n).partition("/")[0]
        stored = {n.partition("/")[2]: file[n] for n in file if n.startswith(label)}
    blank = {name: np.zeros_like(array) for name, array in stored.items()}
    adam = Adam(Controller(blank, ALPHABET), 0.01)
    adam.restore(stored)
    assert stored["head.weight.mean"].any()
    for name, array in adam.state().items():
        np.testing.assert_array_equal(array, stored[name])
    narrower = Adam(Controller.untrained(ALPHABET, 3, np.random.default_rng(0)), 0.01)
    narrower.restore(stored)
    assert narrower.state()["head.weight"].shape[1] == 3


@pytest.mark.parametrize("path", [LsptSettings().path, FIXTURES / "pretrain_v1", None])
def test_the_encoder_equals_the_one_that_is_trained(path):
    torch.manual_seed(0)
    weights = load_weights(path, "controller") if path else None
    other = NetworkSettings(blocks=2, seeds=3, heads=4, statistics_width=0)
    settings = NetworkSettings(**(weights.config if weights else asdict(other)))
    module = modules.ConditionedController(settings, len(weights.tokens) if weights else 5)
    if weights:
        load_arrays(module, weights.arrays)
    table = np.random.default_rng(0).uniform(1, 3, (1, MAX_INPUTS + 1, settings.rows))
    table[0, -1] = table[0, 0] * np.exp(table[0, 1])
    inputs = encoder_inputs(table, settings)
    encoder = nested(arrays_of(module))["encoder"]
    state = encode(encoder, settings.heads, inputs.rows[0], inputs.statistics[0])
    for ours, theirs in zip(state, module.encoder(inputs), strict=True):
        np.testing.assert_allclose(ours, theirs.detach().numpy(), atol=2e-5, strict=True)
