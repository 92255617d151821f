import json
import shutil

import nbformat
import pytest

from tensorgrade.course import KIT_KEY, Source
from tensorgrade.keys import load_key
from tensorgrade.records.key import encode_key, read_key
from tensorgrade.student import kit as kits
from toy import RIGHT


def contents(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_a_kit_holds_the_listed_files_and_no_others(kit):
    (wheel,) = kit.glob("tensorgrade-*.whl")
    expected = {"toy.py", "toy.ipynb", "handout.html", "README.md", KIT_KEY, "data/offsets.txt", kits.RELEASED}
    assert set(contents(kit)) == expected | {wheel.name}
    assert "Squash, then average." in (kit / "handout.html").read_text(encoding="utf-8")
    assert f"pip install ./{wheel.name}" in (kit / "README.md").read_text()
    assert not any(b"install tensorgrade" in content for content in contents(kit).values())


def test_both_starters_have_a_place_for_every_answer(kit):
    notebook = nbformat.read(kit / "toy.ipynb", 4)
    nbformat.validate(notebook)
    cells = [cell.source for cell in notebook.cells]
    script = (kit / "toy.py").read_text(encoding="utf-8")
    for name, starter in read_key(kit / KIT_KEY).starters.items():
        assert cells[cells.index(starter) + 1] == f"tensorgrade.check({name})"
        assert starter in script
    assert cells[-1].startswith("**Your answer to why:**") and "Why is σ never 0?" in cells[-2]
    assert "# Two sentences will do.\n#\n# Your answer to why:\n" in script


def test_releasing_again_keeps_edits_and_refreshes_the_rest(kit, source, run, monkeypatch):
    (kit / "toy.py").write_text(RIGHT)
    (kit / KIT_KEY).write_text("damaged")
    (kit / "handout.html").unlink()
    monkeypatch.setattr(kits.starters, "script", lambda key: "a newer script")
    monkeypatch.setattr(kits.starters, "notebook", lambda key: "a newer notebook")
    monkeypatch.setattr(kits, "wheel", lambda: ("tensorgrade-99-py3-none-any.whl", b"a newer wheel"))
    for _ in range(2):
        assert run("release", source.folder, "--out", kit).out.count("Kept") == 1
        assert (kit / "toy.py").read_text() == RIGHT
    assert (kit / "toy.ipynb").read_text() == "a newer notebook"
    assert [wheel.read_bytes() for wheel in kit.glob("*.whl")] == [b"a newer wheel"]
    assert read_key(kit / KIT_KEY).name == "toy" and (kit / "handout.html").exists()


@pytest.mark.parametrize("record", [b"", b"[1]", b"\xff"])
def test_without_its_record_a_release_keeps_whatever_differs(kit, source, record):
    (kit / kits.RELEASED).write_bytes(record)
    (kit / "toy.py").write_text(RIGHT)
    assert kits.release(source, kit) == ["toy.py"]


def test_ci_files_come_on_request(tmp_path, source, run):
    run("release", source.folder, "--out", tmp_path, "--ci", "github", "--ci", "gitlab")
    assert {".github/workflows/check.yml", ".gitlab-ci.yml"} < set(contents(tmp_path))


def test_a_kit_is_never_written_among_the_solutions_or_over_another(kit, source, run):
    before = contents(source.course)
    for folder in (source.folder, source.folder / "kit", source.course / "reference"):
        assert "must not see" in run("release", source.folder, "--out", folder, status=2).err
    assert contents(source.course) == before
    key = read_key(kit / KIT_KEY)
    key.name = "other"
    (kit / KIT_KEY).write_bytes(encode_key(key))
    assert "is a kit for other" in run("release", source.folder, "--out", kit, status=2).err
    assert "Cannot write" in run("release", source.folder, "--out", kit / "toy.py" / "kit", status=2).err


def test_a_kit_made_from_a_full_key_is_public(tmp_path, source):
    key = load_key(source)
    key.tasks[0].secret = key.tasks[0].public
    (tmp_path / KIT_KEY).write_bytes(encode_key(key))
    kits.release(Source(tmp_path), tmp_path / "kit")
    assert not any(task.secret for task in read_key(tmp_path / "kit" / KIT_KEY).tasks)
    assert "Independent normal values." in (tmp_path / "kit" / "handout.html").read_text(encoding="utf-8")


def test_a_kit_works_with_the_course_absent(kit, source, run):
    (kit / "toy.py").write_text(RIGHT)
    away = shutil.move(source.course, source.course.with_name("away"))
    try:
        run("check", "--json", "result.json")
    finally:
        shutil.move(away, source.course)
    assert json.loads((kit / "result.json").read_bytes())["score"] == 8
