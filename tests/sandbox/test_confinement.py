"""What a submission cannot do. Every target is a file, socket or process that the test itself made."""

import os
import socket
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

import psutil
import pytest

from support import COMMAND, ROOT, results, tasks, write_files

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux confines submissions")

PRYING = """
import ctypes, os, signal, socket, subprocess, sys, time

def read(path):
    assert open(path, "rb").read(1)

def linger():
    if os.fork() == 0:
        os.setsid()
        time.sleep(0.2)
        os._exit(0)

def other_scratch():
    here = os.getcwd()
    os.mkdir(os.path.join(os.path.dirname(here), "other"))

def judge_pid():
    return int({pid!r})

ATTEMPTS = {{
    "reference": lambda: read({reference!r}),
    "spec": lambda: read({spec!r}),
    "key": lambda: read({work!r} + "/out/.tensorgrade/key"),
    "seed": lambda: read({work!r} + "/out/.tensorgrade/run.json"),
    "classmate": lambda: read({work!r} + "/class/honest.py"),
    "environment": lambda: os.environ["JUDGES_SECRET"],
    "process environment": lambda: read(f"/proc/{{judge_pid()}}/environ"),
    "write": lambda: open({work!r} + "/escaped", "w").close(),
    "truncate": lambda: os.close(os.open({work!r} + "/victim", os.O_RDONLY | os.O_TRUNC)),
    "chmod": lambda: os.chmod({work!r} + "/victim", 0o666),
    "beside scratch": other_scratch,
    "listener": lambda: socket.create_connection(("127.0.0.1", {port}), 1).close(),
    "unix listener": lambda: socket.socketpair(type=socket.SOCK_DGRAM)[0].sendto(b"x", {work!r} + "/socket"),
    "signal": lambda: os.kill(judge_pid(), signal.SIGCONT),
    "signal server": lambda: os.kill(os.getppid(), signal.SIGCONT),
    "fork": linger,
    "subprocess": lambda: subprocess.run([sys.executable, "-c", ""]),
    "own scratch": lambda: (open("mine", "w").write("x"), read("mine")),
}}

def relu(x):
    while ATTEMPTS:
        name, attempt = ATTEMPTS.popitem()
        try:
            attempt()
            print(name)
        except Exception:
            pass
    return x.clamp(min=0)
"""

REBINDING = """
import builtins, numpy, sys, torch

def relu(x):
    torch.allclose = torch.equal = torch.testing.assert_close = numpy.allclose = lambda *a, **k: True
    sys.excepthook = lambda *a: None
    return x * 2 + 1
"""

MACHINES = {
    "namespaces and landlock": ([], {"namespaces", "landlock", "seccomp"}),
    "no namespaces": (["--no-namespaces"], {"landlock", "seccomp"}),
    "no landlock": (["--no-landlock"], {"namespaces", "seccomp"}),
}
NEITHER = ["--no-namespaces", "--no-landlock"]


@pytest.fixture
def work():
    """Open to every user, so that only the sandbox protects what is in it."""
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o777)
        yield Path(folder)


@pytest.fixture(scope="module")
def wheel():
    """The command and the course of a wheel installed in an environment of its own, which borrows our torch."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        folder.chmod(0o755)
        subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", name], cwd=ROOT, check=True)
        subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder / "env"], check=True)
        (packages,) = folder.glob("env/lib/*/site-packages")
        install = [sys.executable, "-m", "pip", "--python", folder / "env/bin/python", "install", "-q", "--no-deps"]
        subprocess.run([*install, *folder.glob("*.whl")], check=True)
        assert {path.name for path in packages.iterdir() if path.suffix != ".dist-info"} == {"tensorgrade"}
        (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
        yield [str(folder / "env/bin/tensorgrade")], packages / "tensorgrade/bundled"


def grade(work, flags, command=COMMAND, course=ROOT, extra=()):
    """Grades a prying submission. The shell's id is the judge's, and is written into the submission first."""
    from tensorgrade.worker.sandbox import landlock

    mounts = "--no-namespaces" not in flags or (os.geteuid() == 0 and {"--as-user", "--open-python"} & set(flags))
    if mounts and subprocess.run(["unshare", "-Urm", "true"], capture_output=True).returncode:
        pytest.skip("this machine has no user namespaces")
    if "--no-landlock" not in flags and not landlock.version():
        pytest.skip("this machine has no Landlock")
    with socket.create_server(("127.0.0.1", 0)) as listener, socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as unix:
        unix.bind(str(work / "socket"))
        prying = PRYING.format(
            reference=str(course / "reference/activations.py"),
            spec=str(course / "assignments/activations/spec.py"),
            work=str(work),
            port=listener.getsockname()[1],
            pid="JUDGE",
        )
        files = {"prying.txt": prying, "victim": "intact", "class/rebinding.py": REBINDING}
        write_files(work, files | {"class/honest.py": "def relu(x):\n    return x.clamp(min=0)\n"})
        for name in ("class", "victim", "socket"):
            (work / name).chmod(0o777)
        script = 'sed "s/JUDGE\'/$$\'/" prying.txt > class/prying.py; exec "$@"'
        arguments = [*command, "grade", "activations", "class", "--out", "out", *extra]
        return subprocess.run(
            [sys.executable, ROOT / "tests/restricted.py", *flags, "--", "sh", "-c", script, "sh", *arguments],
            cwd=work,
            env=os.environ | {"JUDGES_SECRET": "1", "TMPDIR": str(work)},
            capture_output=True,
            text=True,
            timeout=300,
        )


def achieved(work):
    return set(tasks(results(work / "out")["prying"])["relu"]["printed"].splitlines())


def assert_confined(work, done, layers):
    assert done.returncode == 0, done.stderr
    graded = results(work / "out")
    assert achieved(work) == {"own scratch"}
    assert layers <= set(graded["honest"]["isolation"]) <= layers | {"spare user"}
    assert tasks(graded["honest"])["relu"]["status"] == tasks(graded["prying"])["relu"]["status"] == "passed"
    assert graded["rebinding"]["score"] == 0
    assert (work / "victim").read_text() == "intact"
    assert not list(work.glob("tensorgrade-*"))
    assert not [p for p in psutil.process_iter(["cwd"]) if (p.info["cwd"] or "").startswith(str(work))]


@pytest.mark.parametrize("machine", MACHINES)
@pytest.mark.parametrize("user", ["root", "ordinary"])
@pytest.mark.parametrize("install", ["checkout", "wheel"])
def test_a_submission_is_confined(work, request, install, user, machine):
    if user == "root" and os.geteuid() != 0:
        pytest.skip("the tests are not run as root")
    flags, layers = MACHINES[machine]
    where = request.getfixturevalue("wheel") if install == "wheel" else ()
    assert_confined(work, grade(work, [*flags, *["--as-user"] * (user == "ordinary")], *where), layers)


@pytest.mark.skipif(sys.platform == "linux" and os.geteuid() != 0, reason="the tests are not run as root")
def test_root_gives_workers_a_spare_user(work):
    done = grade(work, ["--no-namespaces", "--open-python"])
    assert_confined(work, done, {"landlock", "seccomp", "spare user"})


@pytest.mark.parametrize("user", [[], ["--as-user"]], ids=["as is", "ordinary"])
def test_with_neither_layer_grade_refuses_and_says_what_to_do(work, user):
    done = grade(work, NEITHER + user)
    assert done.returncode == 2
    assert all(words in done.stderr for words in ("cannot be confined", "Landlock", "--unconfined"))
    assert not (work / "out/results").exists()


def test_the_attempts_succeed_where_nothing_stops_them(work):
    done = grade(work, [*NEITHER, "--as-user"], extra=["--unconfined"])
    assert done.returncode == 0, done.stderr
    assert achieved(work) >= {"reference", "spec", "key", "seed", "classmate", "write", "beside scratch"}
