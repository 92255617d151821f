"""The mapping of devices, on torch's `meta` device: it has no values, but refuses mixed devices as a GPU does."""

import numpy as np
import pytest
import torch

from tensorgrade.worker.devices import CPU, OnDevice, mapped


@pytest.mark.parametrize(
    "code",
    [
        lambda x: x + torch.zeros(3),
        lambda x: x + torch.zeros(3, device="cpu"),
        lambda x: x.cpu() + x.cuda() + x.to("cuda:1"),
        lambda x: x + torch.from_numpy(np.ones(3, np.float32)),
        lambda x: torch.cat([torch.FloatTensor([1]), x]),
        lambda x: x.clone().add_(torch.from_numpy(np.ones(3, np.float32))),
        lambda x: torch.nn.Linear(3, 2)(x),
        lambda x: torch.nn.Linear(3, 2).to("cpu")(x),
    ],
)
def test_everything_ends_up_on_the_grading_device(code):
    x = torch.ones(3, device="meta")
    with mapped("meta", lambda note: None):
        assert code(x).is_meta
    assert torch.ones(1).is_cpu


def test_a_tensor_from_numpy_keeps_sharing_its_memory():
    array = np.zeros(3)
    with mapped("meta", lambda note: None):
        tensor = torch.from_numpy(array)
        tensor[1] = 5
        assert tensor.numpy().tolist() == array.tolist() == [0, 5, 0]


def test_only_a_named_gpu_earns_a_note():
    notes = []
    with mapped("cpu", notes.append):
        torch.ones(1).cpu().to("cpu").to(torch.float64)
        assert not notes
        torch.ones(1).cuda()
    assert len(notes) == 1


def test_float64_stays_off_an_apple_gpu():
    mode, x = OnDevice(torch.device("mps"), print), torch.ones(1)
    assert mode._home(torch.add, (x, x), {}).type == "mps"
    assert mode._home(torch.add, (x, x.double()), {}) == mode._home(torch.Tensor.double, (x,), {}) == CPU
    assert mode._home(torch.zeros, (3,), {"dtype": torch.float64}) == CPU
