import subprocess
import sys

from support import COMMAND, ROOT, tensorgrade


def test_a_machine_that_confines_is_ready():
    report = tensorgrade("doctor").stdout
    assert "\n  cpu\n" in report and "seccomp     yes" in report and "`grade` can run here" in report


def test_a_machine_that_cannot_confine_is_told_what_to_change():
    restricted = [sys.executable, ROOT / "tests/restricted.py", "--no-namespaces", "--no-landlock", "--as-user", "--"]
    done = subprocess.run([*restricted, *COMMAND, "doctor"], capture_output=True, text=True)
    assert done.returncode == 1, done.stderr
    assert "read your files" in done.stdout and "Linux 5.13" in done.stdout and "--unconfined" in done.stdout
