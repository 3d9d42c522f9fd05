"""What a GPU runs, against what the CPU runs. scripts/gpu_check.sh selects these by `cuda`."""

import copy

import numpy as np
import pytest
import torch

from udsr_cli.errors import UsageError
from udsr_cli.expression import operators as op
from udsr_cli.likelihoods.rows import Rows
from udsr_cli.networks.modules.arrays import arrays_of
from udsr_cli.networks.modules.transformer import TransformerModule
from udsr_cli.networks.transformer.sizes import SIZES, Architecture
from udsr_cli.networks.transformer.stepping import TransformerModel
from udsr_cli.networks.weights import Weights, save_weights
from udsr_cli.pretrain.loop import train
from udsr_cli.pretrain.settings import PretrainSettings, TransformerSettings
from udsr_cli.pretrain.task import make_task
from udsr_cli.pretrain.transformer.passes import PADDING, padded_pass, tight_passes
from udsr_cli.pretrain.transformer.task import TransformerTask
from udsr_cli.proposers.decoding.settings import TpsrSettings
from udsr_cli.runs.schema import build

needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs CUDA")
# With an index, the CPU too goes through torch.
devices = pytest.mark.parametrize("device", ["cpu:0", pytest.param("cuda", marks=needs_gpu)])
sizes = pytest.mark.parametrize("size", ["small", "paper"])


def tiny(size, batch_size=2):
    torch.manual_seed(0)
    shape = Architecture(SIZES[size].end_to_end, 16, 32, 2, 1, 2, SIZES[size].max_length)
    return TransformerTask(TransformerSettings(size, batch_size=batch_size)), TransformerModule(
        shape
    )


def summed_loss(passes):
    return sum(
        torch.nn.functional.cross_entropy(logits.mT, words, ignore_index=PADDING, reduction="sum")
        for logits, words in passes
    )


@devices
@pytest.mark.parametrize(("size", "batch_size"), [("small", 40), ("paper", 2)])
def test_padding_to_one_shape_changes_neither_loss_nor_gradients(size, batch_size, device):
    task, network = tiny(size, batch_size)
    batch, twin = task.make_batch(np.random.default_rng(1)), copy.deepcopy(network).to(device)
    assert len({group.prepared[-1].shape[1] for group in batch}) == 2
    tight, padded = summed_loss(tight_passes(network, batch)), summed_loss(padded_pass(twin, batch))
    assert padded.item() == pytest.approx(tight.item(), rel=1e-4)
    tight.backward()
    padded.backward()
    for ours, theirs in zip(twin.parameters(), network.parameters(), strict=True):
        assert (ours.grad.cpu() - theirs.grad).norm() <= 1e-3 * theirs.grad.norm()


@devices
def test_attention_meets_three_shapes_whatever_the_batch(device, monkeypatch):
    (task, network), shapes = tiny("small", 4), set()
    attend = torch.nn.functional.scaled_dot_product_attention

    def counted(queries, keys, *rest):
        shapes.add((queries.shape, keys.shape))
        return attend(queries, keys, *rest)

    monkeypatch.setattr(torch.nn.functional, "scaled_dot_product_attention", counted)
    with torch.no_grad():
        for seed in range(5):
            list(padded_pass(network.to(device), task.make_batch(np.random.default_rng(seed))))
    assert len(shapes) == 3


@devices
@sizes
def test_decoding_in_torch_equals_that_in_numpy(size, device, tmp_path):
    task, network = tiny(size)
    config = vars(network.sizes)
    save_weights(
        tmp_path / "w", Weights("transformer", config, task.tokens, {}, arrays_of(network))
    )
    X, x1, found = np.random.default_rng(0).normal(size=(30, 4)), op.VARIABLE + 1, []
    for where in ("cpu", device):
        model = TransformerModel(tmp_path / "w", where)
        a, b = (model.start(Rows(Z, np.sin(Z[:, 1]), Z[:, 0] * 0 + 1)) for Z in (X[:20, :2], X))
        for token in (op.ADD, op.MUL):
            (a,) = model.advance([a], [token])
        for tokens in ((op.CONST, op.DIV), (x1, x1), (op.SIN, op.EXP)):
            a, b = model.advance([a, b], tokens)
        found.append((np.concatenate([a.logits, b.logits]), a.words))
    np.testing.assert_allclose(found[1][0], found[0][0], atol=1e-4)
    assert found[1][1] == found[0][1]


@needs_gpu
@pytest.mark.parametrize(
    ("model", "objective"), [("controller", "sl"), ("controller", "rl"), ("transformer", "sl")]
)
def test_auto_takes_cuda_with_mixed_precision_and_resumes(tmp_path, model, objective):
    keys = {"model": model, "objective": objective, f"{model}.optimiser.average_steps": 5}
    for steps in (2, 4):
        settings = build(PretrainSettings, {**keys, "budget.steps": steps})
        record = train(make_task(settings), settings, tmp_path)
    assert [row["step"] for row in record.history] == [0, 2, 4]
    assert record.hardware["device"] == torch.cuda.get_device_name()
    assert record.hardware["precision"] in ("bfloat16", "float16")


@pytest.mark.skipif(torch.cuda.is_available(), reason="needs a machine without CUDA")
def test_decoding_on_a_missing_gpu_is_a_usage_error():
    with pytest.raises(UsageError, match=r"tpsr\.device=cuda, but"):
        TpsrSettings(device="cuda").check()
    with pytest.raises(UsageError, match=r"is for tpsr\.model=transformer"):
        TpsrSettings(device="cuda", model="controller")
