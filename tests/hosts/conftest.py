import os
import subprocess
import sys
import sysconfig
import tempfile
import zipfile
from pathlib import Path

import pytest

from support import tensorgrade
from toy import TOY


@pytest.fixture(scope="session")
def gradescope_zip(tmp_path_factory):
    out = tmp_path_factory.mktemp("bundle") / "autograder.zip"
    tensorgrade("bundle", "gradescope", TOY, "--out", out)
    return out


@pytest.fixture(scope="session")
def image(gradescope_zip):
    """A scratch /autograder in which setup.sh has run. Its environment borrows our packages, so nothing is fetched."""
    with tempfile.TemporaryDirectory(prefix="autograder-") as folder:
        root = Path(folder)
        root.chmod(0o755)
        zipfile.ZipFile(gradescope_zip).extractall(root / "source")
        subprocess.run([sys.executable, "-m", "venv", "--without-pip", root / "venv"], check=True)
        (packages,) = root.glob("venv/lib/*/site-packages")
        (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
        environment = os.environ | {"TENSORGRADE_ROOT": folder, "PIP_NO_INDEX": "1"}
        subprocess.run(["bash", root / "source/setup.sh"], env=environment, check=True)
        assert (packages / "tensorgrade/__init__.py").exists()
        yield root
