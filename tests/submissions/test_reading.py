import os
import zipfile

import pytest

from submissions.handing_in import DOUBLE, KEY, STUBS, call, notebook, zipped
from tensorgrade.records.submission import Part
from tensorgrade.submissions import Unreadable, digest, load_program, read_beside, read_files, reading

WORK = DOUBLE.encode()
CLUTTER = ["__MACOSX/._hw.py", ".git/a.py", ".ipynb_checkpoints/hw-checkpoint.ipynb", "env/lib/site-packages/a.py"]


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    return folder


def read_folder(folder, files):
    return read_files([Part("", write(folder, files))])


def test_a_folder_a_zip_and_a_zip_in_a_zip_read_alike(tmp_path):
    files = {"w/hw.py": WORK, "w/data.csv": b"1"}
    cluttered = files | dict.fromkeys(CLUTTER, b"x")
    assert read_folder(tmp_path / "a", cluttered | {"v/pyvenv.cfg": b"", "v/bin/a.py": b""}) == files
    assert read_folder(tmp_path / "b", {"hw.zip": zipped(cluttered)}) == files
    write(tmp_path, {"flat.zip": zipped(cluttered)})
    assert read_files([Part(name, tmp_path / "flat.zip", name) for name in cluttered]) == files
    write(tmp_path, {"class.zip": zipped({"mina_hw.zip": zipped({"inner.ZIP": zipped(cluttered)})})})
    assert read_files([Part("hw.zip", tmp_path / "class.zip", "mina_hw.zip")]) == files


def test_the_digest_follows_names_and_content_but_not_order():
    files = {"a": b"1", "b": b"2"}
    assert digest(files) == digest(dict(reversed(files.items())))
    assert len({digest(it) for it in (files, {"a": b"12", "b": b""}, {"a": b"1", "c": b"2"})}) == 3


def test_a_class_zip_is_opened_again_when_it_changes(tmp_path):
    for content in (b"1", b"22"):
        write(tmp_path, {"class.zip": zipped({"a": content})})
        assert read_files([Part("hw.py", tmp_path / "class.zip", "a")]) == {"hw.py": content}


def test_a_zip_and_an_unpacked_starter_are_both_candidates(tmp_path):
    files = read_folder(tmp_path, {"hw.py": STUBS[0].encode(), "hw.zip": zipped({"hw.py": WORK + b"#" * 99})})
    assert call(load_program(files, KEY)) == 6


def test_archive_paths_stay_inside(tmp_path):
    archive = zipped({"../../a.py": WORK, "/etc/b.py": WORK, "C:\\w\\..\\c.py": WORK})
    assert sorted(read_folder(tmp_path, {"hw.zip": archive})) == ["C/w/c.py", "a.py", "etc/b.py"]


@pytest.mark.skipif(os.name != "posix", reason="needs links and FIFOs")
def test_links_out_and_special_files_are_not_read(tmp_path):
    write(tmp_path, {"other/hw.py": b"secret", "mine/real.py": WORK})
    mine = tmp_path / "mine"
    (mine / "out.py").symlink_to("../other/hw.py")
    (mine / "folder").symlink_to("../other")
    (mine / "loop").symlink_to(".")
    (mine / "alias.py").symlink_to("real.py")
    os.mkfifo(mine / "pipe.py")
    files = read_files([Part("", mine)])
    assert (sorted(files), files["alias.py"]) == (["alias.py", "out.py", "real.py"], WORK)
    assert any("out.py is a link" in note for note in load_program(files, KEY).notes)
    assert read_files([Part("pipe.py", mine / "pipe.py")]) == {}
    with pytest.raises(Unreadable, match="is a link"):
        read_files([Part("out.py", mine / "out.py")])


def nested(depth):
    return zipped({"hw.zip": nested(depth - 1)} if depth else {"hw.py": WORK})


@pytest.mark.parametrize(
    ("archive", "cause"),
    [
        (zipped({"hw.py": WORK})[:-10], "hw.zip is damaged"),
        (zipped({"hw.py": WORK}, zipfile.ZIP_STORED).replace(b"2 * x", b"3 * x"), "hw.py is damaged"),
        (zipped({"hw.py": WORK}, zipfile.ZIP_BZIP2), "compressed in an unusual way"),
        (nested(4), "inside 4 other zips"),
        (zipped({f"{n}" + "PK\1\2" * 15_000: b"" for n in range(7)}), "too many files"),
    ],
    ids=range(5),
)
def test_a_zip_that_cannot_be_read_is_refused_unless_the_work_lies_beside_it(tmp_path, archive, cause):
    with pytest.raises(Unreadable, match=cause):
        read_folder(tmp_path, {"hw.zip": archive})
    program = load_program(read_folder(tmp_path, {"mine.py": WORK}), KEY)
    assert call(program) == 6
    assert cause in program.notes[0]


def test_large_data_costs_nothing_and_a_large_notebook_is_refused(tmp_path):
    write(tmp_path, {"hw.ipynb": notebook(DOUBLE), "model.pt": b""} | {f"data/{n}.png": b"" for n in range(600)})
    os.truncate(tmp_path / "model.pt", 10 * reading.MAX_DATA)
    files = read_files([Part("", tmp_path)])
    assert "model.pt" not in files
    assert call(load_program(files, KEY)) == 6
    os.truncate(tmp_path / "hw.ipynb", reading.MAX_CODE_FILE + reading.MB)
    with pytest.raises(Unreadable, match="hw.ipynb is 65 MB, over the limit"):
        read_files([Part("", tmp_path)])


def test_a_flood_of_scripts_is_refused_unless_the_work_lies_above_it(tmp_path):
    flood = {f"library/{n}.py": b"pass" for n in range(reading.MAX_CODE_FILES + 1)}
    with pytest.raises(Unreadable, match="over 2,000 scripts"):
        read_folder(tmp_path, {"hw.zip": zipped(flood)})
    program = load_program(read_folder(tmp_path, {"hw.py": WORK}), KEY)
    assert call(program) == 6
    assert "over 2,000 scripts" in program.notes[0]


def test_only_what_a_named_file_mentions_is_read_beside_it(tmp_path):
    wanted = {
        "my work.py": b"from lib.a import double",
        "lib/__init__.py": b"",
        "lib/a.py": b"from b import N\ndef double(x): return N * x",
        "b.py": b"N = int(open('n.txt').read())",
        "n.txt": b"2",
    }
    write(tmp_path, wanted | {"diary.txt": b"", "other.py": b"", "Documents/b.py": b""})
    files = read_beside(tmp_path / "my work.py")
    assert files == wanted
    assert call(load_program(files, KEY, main="my work.py")) == 6
    with pytest.raises(Unreadable, match="Cannot read"):
        read_beside(tmp_path / "absent.py")


@pytest.mark.parametrize(
    "name, content",
    [
        ("hw.ipynb", zipped({"a.py": WORK})),
        ("hw.py", zipped({"a.py": WORK})),
        ("hw.zip", WORK),
        ("hw.ZIP", notebook(DOUBLE)),
    ],
)
def test_work_under_the_wrong_ending_is_read_by_its_content(tmp_path, name, content):
    assert call(load_program(read_folder(tmp_path, {name: content}), KEY)) == 6


def test_a_word_document_named_as_a_notebook_is_not_unpacked(tmp_path):
    files = read_folder(tmp_path, {"hw.ipynb": zipped({"word/document.xml": ""})})
    assert "Word document" in load_program(files, KEY).problem
