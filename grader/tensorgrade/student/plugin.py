"""The pytest plugin. Every run of pytest loads it, so it imports nothing heavy until it meets a kit."""

from pathlib import Path

import pytest

from tensorgrade.course import KIT_KEY


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> pytest.Collector | None:
    # The tests hang on the key: pytest would import a script, and so run a student's leftover training.
    if file_path.name != KIT_KEY:
        return None
    from tensorgrade.student.items import Kit

    return Kit.from_parent(parent, path=file_path)
