"""These need the real Slurm that `make test-slurm` starts."""

import os
import signal
import subprocess

import pytest

from slurm.made_up_class import output, wait_for, write_class
from support import COMMAND, tensorgrade
from toy import TOY

pytestmark = pytest.mark.skipif("TENSORGRADE_TEST_CLUSTER" not in os.environ, reason="run with `make test-slurm`")

GRADE = ["grade", str(TOY), "class", "--seed", "7"]


def queue(*options):
    command = ["squeue", "--array", "--noheader", "--format=%i", *options]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()


def start(folder):
    """Returns once the first job has graded its first submission."""
    command = [*COMMAND, *GRADE, "--out", "cluster", "--slurm", "--partition", "grading", "--jobs", "3"]
    process = subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True)
    wait_for(folder / "cluster/results/s00.json")
    return process


@pytest.fixture
def expected(tmp_path):
    write_class(tmp_path / "class", 24)
    tensorgrade(*GRADE, "--out", "local", cwd=tmp_path)
    return output(tmp_path / "local")


def test_a_cancelled_job_is_resumed_and_the_output_equals_a_local_run(tmp_path, expected):
    with start(tmp_path) as process:
        (first,) = (job for job in queue() if job.endswith("_0"))
        subprocess.run(["scancel", first], check=True)
        assert not (tmp_path / "cluster/results/s21.json").exists()
        assert "Graded 24 submissions." in process.communicate(timeout=300)[0]
    assert first in queue("--states=CANCELLED")
    assert output(tmp_path / "cluster") == expected
    assert not (tmp_path / "cluster/.tensorgrade/slurm").exists()


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_a_run_that_is_stopped_goes_on_without_its_old_jobs(tmp_path, expected, stop):
    with start(tmp_path) as process:
        (last,) = (job for job in queue() if job.endswith("_2"))
        process.send_signal(stop)
    assert (last in queue("--states=PENDING,RUNNING")) == (stop == signal.SIGKILL)
    assert "unchanged" in tensorgrade(*GRADE, "--out", "cluster", "--slurm", "--jobs", "2", cwd=tmp_path).stdout
    assert last not in queue("--states=PENDING,RUNNING,COMPLETED")
    assert output(tmp_path / "cluster") == expected


@pytest.mark.parametrize(
    ("options", "cause"), [(["--partition", "absent"], "invalid partition"), (["--device", "cuda"], "gres")]
)
def test_what_the_cluster_lacks_is_named(tmp_path, options, cause):
    write_class(tmp_path / "class", 2)
    error = tensorgrade(*GRADE, "--out", "cluster", "--slurm", *options, cwd=tmp_path, status=2).stderr
    assert "Slurm refused the jobs" in error and cause in error
