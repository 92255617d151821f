"""The pytest plugin. Every run of pytest loads it, so it imports nothing heavy until it meets a kit."""

from pathlib import Path

import pytest

from tensorgrade.course import KIT_KEY


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> pytest.Collector | None:
    # Unless a file is named, the tests hang on the key, so that each task has one and not one for each starter.
    if file_path.name == KIT_KEY or (file_path.suffix == ".ipynb" and _is_named_work(file_path, parent)):
        return _tasks(file_path, parent)
    return None


def pytest_pycollect_makemodule(module_path: Path, parent: pytest.Collector) -> pytest.Collector | None:
    """Keeps pytest from importing a student's script, which would run its leftover training."""
    return _tasks(module_path, parent) if _is_named_work(module_path, parent) else None


def _is_named_work(path: Path, parent: pytest.Collector) -> bool:
    """Whether the command line names this file of a kit, and it holds no tests of the student's own."""
    named = parent.session.isinitpath(path) and path.with_name(KIT_KEY).is_file()
    return named and b"def test" not in path.read_bytes()


def _tasks(path: Path, parent: pytest.Collector) -> pytest.Collector:
    from tensorgrade.student.items import Kit

    return Kit.from_parent(parent, path=path)
