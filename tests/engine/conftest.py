import textwrap

import pytest

from tensorgrade.course import Source
from tensorgrade.judge.grade import judge
from tensorgrade.judge.servers import start_server
from tensorgrade.keys import load_key
from tensorgrade.submissions import load_program
from toy import RIGHT, TOY


@pytest.fixture(scope="session")
def key():
    return load_key(Source(TOY), seed=1)


@pytest.fixture(scope="session")
def server(key):
    with start_server() as server:
        server.configure(key)
        yield server


@pytest.fixture
def judged(key, server):
    """Judges the toy reference with some code after it, and returns the tasks by name."""

    def run(code, *, base=RIGHT, name="answers.py", files=(), key=key):
        content = code if name.endswith(".ipynb") else f"{base}\n\n{textwrap.dedent(code)}"
        run.result = judge(key, load_program({name: content.encode(), **dict(files)}, key), server, "student")
        return {task.name: task for task in run.result.tasks}

    return run
