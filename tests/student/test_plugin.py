import subprocess
import sys

import pytest

from support import notebook, write_files
from tensorgrade.course import KIT_KEY
from toy import RIGHT


@pytest.fixture
def pytest_here(kit, run, capsys):
    def pytest_here(*arguments):
        status = pytest.main(["-v", "-p", "no:cacheprovider", "--capture=no", "-W", "ignore", *arguments])
        return status, capsys.readouterr().out

    return pytest_here


def test_one_test_for_each_task(kit, pytest_here):
    write_files(kit, {"toy.py": RIGHT.replace("exp(-x))\n", "exp(x))\n") + "\nraise SystemExit\n"})
    status, out = pytest_here()
    assert status == pytest.ExitCode.TESTS_FAILED
    for line in ("squash FAILED", "moments PASSED", "noise PASSED", "Average PASSED", "why SKIPPED"):
        assert f"{KIT_KEY}::{line}" in out
    assert "Which way does the curve rise?" in out and "Checked toy.py." in out and "items.py" not in out


def test_an_editor_runs_one_node(kit, pytest_here):
    write_files(kit, {"toy.py": RIGHT})
    status, out = pytest_here(f"{kit / KIT_KEY}::Average")
    assert status == pytest.ExitCode.OK and "1 passed" in out


def test_a_spoilt_kit_gets_a_message_and_no_traceback(kit, pytest_here):
    for starter in kit.glob("toy.*"):
        starter.unlink()
    status, out = pytest_here("-x")
    assert status and "There is no file to check" in out and "checking.py" not in out
    (kit / KIT_KEY).write_text("spoilt")
    status, out = pytest_here()
    assert status and "is damaged" in out and "items.py" not in out


def test_other_projects_load_next_to_nothing(tmp_path):
    test = """
        import sys
        def test_it():
            ours = {name for name in sys.modules if name.startswith("tensorgrade.")}
            assert ours == {f"tensorgrade.{name}" for name in ("student", "student.plugin", "course", "errors")}
            assert not {"torch", "numpy", "msgspec", "rich", "click"} & set(sys.modules)
    """
    write_files(tmp_path, {"test_other.py": test})
    done = subprocess.run([sys.executable, "-m", "pytest"], cwd=tmp_path, capture_output=True, text=True)
    assert "1 passed" in done.stdout, done.stdout


def test_a_named_file_is_checked_unless_it_holds_the_students_own_tests(kit, pytest_here):
    own = "def test_mine():\n    assert True\n"
    write_files(kit, {"mine.py": RIGHT + "\nraise SystemExit\n", "mine.ipynb": notebook(RIGHT), "own.py": own})
    for name, count in (("mine.py", 4), ("mine.ipynb", 4), ("mine.py::squash", 1), ("own.py", 1)):
        status, out = pytest_here(name)
        assert status == pytest.ExitCode.OK and f" {count} passed" in out
