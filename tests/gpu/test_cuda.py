"""`make test-gpu`: the same verdicts on CUDA as on the CPU, and the same sandbox."""

import time

import pytest
import torch

from support import reference, results, tasks, tensorgrade, write_files
from tensorgrade.course import BUNDLED, assignments
from toy import RIGHT, TOY

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no CUDA GPU")

NAMES = [source.name for source in assignments(BUNDLED)]


@pytest.mark.parametrize("name", NAMES)
def test_references_and_variants_pass_and_mistakes_are_named_on_both(tmp_path, name):
    write_files(tmp_path, {"class/reference.py": reference(name)})
    for device in ("cpu", "cuda"):
        assert f"{name}: passed" in tensorgrade("validate", name, "--seeds", 2, "--device", device).stdout
        start = time.perf_counter()
        tensorgrade("grade", name, tmp_path / "class", "--out", tmp_path / device, "--device", device)
        print(f"{name} on {device}: {time.perf_counter() - start:.1f} s")
        result = results(tmp_path / device)["reference"]
        assert (result["score"], result["device"]) == (result["max_score"], device)


def test_careless_code_scores_as_on_the_cpu_and_gpu_faults_cost_one_task(tmp_path):
    def moments(body):
        return f"{RIGHT}\ndef moments(x, power=1):\n    {body}\n    return (x**power).mean(0), x * x[0]\n"

    files = {
        "no_device.py": moments("x = x + torch.zeros(x.shape) + torch.Tensor([0])"),
        "numpy.py": moments("x = torch.from_numpy(x.numpy()) + 0 * x"),
        "generator.py": moments("x = x + 0 * torch.rand(x.shape, generator=torch.Generator())"),
        "on_the_gpu.py": moments("assert x.is_cuda"),
        "out_of_memory.py": moments("torch.ones(2**30)"),
        "device_assert.py": moments("x[torch.tensor([999])].sum().item()"),
        "prying.py": moments(f"open({str(TOY / 'spec.py')!r})"),
    }
    tensorgrade("grade", TOY, write_files(tmp_path / "class", files), "--out", tmp_path / "out", "--device", "cuda")
    graded = results(tmp_path / "out")
    assert {name: result["score"] for name, result in graded.items()} == {
        **dict.fromkeys(("no_device", "numpy", "generator", "on_the_gpu"), 8),
        **dict.fromkeys(("out_of_memory", "device_assert", "prying"), 4),
    }
    assert tasks(graded["prying"])["moments"]["message"].startswith(("FileNotFoundError", "PermissionError"))
    assert "seccomp" in graded["prying"]["isolation"]  # and `grade` would have refused had its canary got out
