import re
import shutil
import subprocess

import pytest
import yaml
from msgspec.structs import replace

from support import ROOT, write_files
from tensorgrade.hosts.workflows import workflow_files
from tensorgrade.records.key import Key

KEY = Key(name="hw", title="HW", tasks=[], imports="", probes="", files={}, packages=[], memory_mb=512)


@pytest.mark.skipif(not shutil.which("actionlint"), reason="actionlint is not installed")
def test_the_kits_workflow_and_the_manuals_pass_actionlint(tmp_path):
    (private,) = re.findall(r"(?s)```yaml\n(.*?)```", (ROOT / "docs/hosts.md").read_text(encoding="utf-8"))
    files = workflow_files("github", KEY) | {"grade.yml": private}
    done = subprocess.run(["actionlint", *files], cwd=write_files(tmp_path, files), capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def test_the_gitlab_job_installs_the_assignments_packages_by_pips_names():
    job = yaml.safe_load(workflow_files("gitlab", replace(KEY, packages=["yaml", "json"]))[".gitlab-ci.yml"])["check"]
    assert job["script"][1].lower() == "pip install ./tensorgrade-*.whl pyyaml"
    assert f"--junit {job['artifacts']['reports']['junit']}" in job["script"][2]
