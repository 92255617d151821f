import io
import subprocess
import zipfile

from support import write_files
from tensorgrade.wheel import wheel


def test_an_installed_copy_makes_the_same_wheel_without_its_course_or_bytecode(image, tmp_path):
    (package,) = image.glob("venv/lib/*/site-packages/tensorgrade")
    write_files(package, {"bundled/reference/answers.py": "", "judge/__pycache__/stale.pyc": ""})
    code = "import pathlib, tensorgrade.wheel as w; name, data = w.wheel(); pathlib.Path(name).write_bytes(data)"
    subprocess.run([image / "venv/bin/python", "-I", "-c", code], cwd=tmp_path, check=True)
    (original,) = image.glob("source/*.whl")
    assert (tmp_path / original.name).read_bytes() == original.read_bytes()


def test_the_record_lists_every_file_templates_and_licence_included():
    archive = zipfile.ZipFile(io.BytesIO(wheel()[1]))
    names = archive.namelist()
    assert [line.split(",")[0] for line in archive.read(names[-1]).decode().splitlines()] == names
    assert "tensorgrade/outputs/pages/templates/task.html" in names
    assert b"Permission" in archive.read(names[-1].replace("RECORD", "licenses/LICENSE"))
