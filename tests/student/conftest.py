import contextlib
import shutil
import sys
from types import SimpleNamespace

import pytest

from support import write_files
from tensorgrade import cli
from tensorgrade.course import Source
from tensorgrade.judge import servers
from tensorgrade.keys import load_key
from tensorgrade.student import checking
from tensorgrade.student.kit import release
from toy import COURSE

MORE_SPEC = """
hw.files = ["data/offsets.txt"]
hw.written("why", "Why is σ never 0?\\n\\nTwo sentences will do.", points=3)


@moments.mistake("Which axis holds the rows?")
def across(x, power=1):
    MARKER_IN_MISTAKE = 1  # MARKER_IN_SPEC
    return (x**power).mean(MARKER_IN_MISTAKE), x * x[0]


@moments.variant()
def summed(x, power=1):
    MARKER_IN_VARIANT = len(x)
    return (x**power).sum(0) / MARKER_IN_VARIANT, x * x[0]
"""


@pytest.fixture(scope="session")
def source(tmp_path_factory):
    """The toy assignment with a written task, a data file, a handout, and markers wherever students must not look."""
    course = shutil.copytree(COURSE, tmp_path_factory.mktemp("student") / "course")
    folder, reference = course / "assignments" / "toy", course / "reference" / "toy.py"
    marked = reference.read_text().replace("\n    return", "\n    MARKER = 0  # MARKER_IN_COMMENT\n    return")
    files = {
        "spec.py": (folder / "spec.py").read_text() + MORE_SPEC,
        "handout.md": "# Toy\n\nSquash, then average.\n",
        "data/offsets.txt": "1.0\n",
        "notes.txt": "MARKER_IN_NOTES",
    }
    reference.write_text(f'"""MARKER_IN_DOCSTRING"""\n{marked}')
    return Source(write_files(folder, files))


@pytest.fixture(scope="session")
def released(source, tmp_path_factory):
    out = tmp_path_factory.mktemp("released")
    release(source, out)
    return out


@pytest.fixture
def kit(released, tmp_path, monkeypatch):
    """A fresh kit, as the current folder."""
    monkeypatch.chdir(shutil.copytree(released, tmp_path / "my kit"))
    return tmp_path / "my kit"


@pytest.fixture(scope="session")
def warm_server(source):
    with servers.start_server() as server:
        server.configure(load_key(source))
        server.configure = lambda *_: None
        yield server


@pytest.fixture
def run(warm_server, monkeypatch, capsys):
    """The command line in this process, with one server for all tests so that torch is imported once."""
    for module in (servers, checking):
        monkeypatch.setattr(module, "start_server", lambda *_, **__: contextlib.nullcontext(warm_server))
    monkeypatch.delenv("GITHUB_ACTIONS", raising=False)

    def run(*arguments, status=0):
        monkeypatch.setattr(sys, "argv", ["tensorgrade", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            cli.main()
        out, err = capsys.readouterr()
        assert stop.value.code == status, out + err
        return SimpleNamespace(out=out, err=err, words=" ".join(out.split()))

    return run
