import subprocess
import sys
from datetime import datetime, timezone

import pytest

from lms.made_up import contents, downloads, zip_up
from support import write_files
from tensorgrade.errors import UserError
from tensorgrade.lms import find_submissions

DOWNLOADS = downloads("Mina's", "José's")


@pytest.fixture(params=["folder", "zip"])
def find(request, tmp_path):
    def find(files, **options):
        source = (
            write_files(tmp_path / "in", files) if request.param == "folder" else zip_up(tmp_path / "in.zip", files)
        )
        return {work.student: work for work in find_submissions(source, "activations", **options)}

    return find


def work_of(found):
    return {student: contents(work) for student, work in found.items()}


@pytest.mark.parametrize("wrapper", ["", "Downloads/week 2/"])
@pytest.mark.parametrize("lms", DOWNLOADS)
def test_each_download_gives_each_student_their_latest_work(find, lms, wrapper):
    files, (mina, jose) = DOWNLOADS[lms]
    litter = {"__MACOSX/._x": "", ".DS_Store": ""}
    found = find({wrapper + name: text for name, text in files.items()} | litter)
    assert work_of(found) == {mina: {"hw.py": "Mina's"}, jose: {"hw.py": "José's"}}
    assert not found[mina].flags


@pytest.mark.parametrize(
    "lms, time",
    [
        ("canvas", None),
        ("blackboard", datetime(2026, 3, 1, 18, 4, 5)),
        ("brightspace", datetime(2026, 3, 1, 18, 4)),
        ("gradescope", datetime(2026, 3, 1, 18, 4, 5, 123456, timezone.utc)),
    ],
)
def test_a_time_has_a_zone_only_if_the_download_gives_one(find, lms, time):
    files, (mina, _) = DOWNLOADS[lms]
    assert find(files)[mina].submitted == time


def test_one_file_each(find):
    names = ["00731.py", "731.py", "1e5.pdf", "NA.zip", "m.okafor.ipynb", "m.okafor.py", "wei.tar.gz"]
    found = find(dict.fromkeys([*names, "Thumbs.db", "._731.py", ".ipynb_checkpoints/a.ipynb", "README.md"], ""))
    assert list(found) == ["00731", "1e5", "731", "NA", "m.okafor", "wei"]
    assert list(contents(found["m.okafor"])) == ["m.okafor.ipynb", "m.okafor.py"]


def test_one_folder_each(find):
    found = find({"m.okafor/hw.py": "a", "m.okafor/lib/util.py": "b", "wei/hw.py": "c"})
    assert work_of(found) == {"m.okafor": {"hw.py": "a", "lib/util.py": "b"}, "wei": {"hw.py": "c"}}


@pytest.mark.parametrize(
    "names, students",
    [
        (["mina/activations.py", "mina/helpers.py"], ["mina"]),
        (["mina/hw.py"], ["mina"]),
        (["mina/src/hw.py"], ["mina"]),
        (["mina/logs/timestamp.txt", "wei/src/hw.py"], ["mina", "wei"]),
        (["week2/mina/hw.py", "week2/wei/hw.py"], ["mina", "wei"]),
        (["submissions/mina.py", "submissions/wei.py"], ["mina", "wei"]),
        (["mina_2026_11_hw.py", "wei_2026_11_hw.py"], ["mina_2026_11_hw", "wei_2026_11_hw"]),
        (["hw_1_2_mina.py", "hw_1_3_wei.py"], ["hw_1_2_mina", "hw_1_3_wei"]),
        (["a_26_101_x.py", "b_26_102_x.py", "c_27_103_x.py"], ["a_26_101_x", "b_26_102_x", "c_27_103_x"]),
        (["mina/hw.py", "mina/utils.py"], ["mina"]),
        (["mina/src/hw.py", "mina/tests/a.py"], ["mina"]),
        (["mina/hw1/a.py"], ["mina"]),
        (["mina.py.txt", "mina.pdf", "wei.ipynb.json"], ["mina", "wei"]),
        (["hw1/mina.py", "hw1/wei.py", "README.md"], ["mina", "wei"]),
        (["activations/mina.py", "activations/wei.py"], ["mina", "wei"]),
        (["spring/mina.zip", "spring/wei.zip"], ["mina", "wei"]),
        (["spring/mina/a.py", "spring/wei/a.py", "spring/ann.py"], ["ann", "mina", "wei"]),
        (["submissions.zip", "submissions/mina.py", "submissions/wei.py"], ["mina", "wei"]),
        (["mina.py", "wei.pdf", "Roster.csv", "README.pdf", "grades.xlsx", "env/pyvenv.cfg"], ["mina", "wei"]),
        (["mina.py", "out/.tensorgrade/run.json", "reports/hw1/.tensorgrade/run.json"], ["mina"]),
        (["marks.py", "wei/.tensorgrade/run.json", "wei/hw.py"], ["marks", "wei"]),
    ],
)
def test_plain_layouts_are_not_mistaken_for_others(find, names, students):
    assert list(find(dict.fromkeys(names, ""))) == students


@pytest.mark.parametrize("names", [["a.py", "b.py", "c.py", "d.py", "main.py"], ["classifier/hw.py", "data/x.csv"]])
def test_a_lone_student_with_many_files_is_one_student(tmp_path, names):
    write_files(tmp_path / "mina", dict.fromkeys(names, ""))
    assert [work.student for work in find_submissions(tmp_path, "activations")] == ["mina"]


def test_a_lone_folder_that_may_be_a_class_is_flagged(tmp_path):
    write_files(tmp_path, {"spring/mina.py": "", "spring/wei.py": ""})
    (work,) = find_submissions(tmp_path, "activations")
    assert "If it is a class" in work.flags[0]


def test_sections_are_not_graded_as_students(find):
    with pytest.raises(UserError, match="Section A looks like a section"):
        find({"Section A/mina.py": "", "Section A/wei.py": "", "Section B/ann.py": ""})


def test_a_download_that_lies_alone_in_a_folder_is_opened(tmp_path):
    zip_up(tmp_path / "submissions.zip", DOWNLOADS["canvas"][0])
    assert [work.student for work in find_submissions(tmp_path, "activations")] == ["4021", "4022"]


def test_canvas_names(find):
    found = find(
        {
            "okaformina_4021_990017_hw-1.ipynb": "a",
            "okaformina_4021_990020_helpers-2.py": "b",
            "team_7_4022_990018_hw.py": "c",
            "liwei_LATE_4023_990019_20731_hw.py": "d",
            "roe_4024_text.html": "e",
            "LATE_anon_x7Kq2_990021_hw.py": "f",
        }
    )
    assert work_of(found) == {
        "4021": {"hw-1.ipynb": "a", "helpers.py": "b"},
        "4022": {"hw.py": "c"},
        "4023": {"20731_hw.py": "d"},
        "4024": {"text.html": "e"},
        "anon_x7Kq2": {"hw.py": "f"},
    }
    assert [student for student, work in found.items() if work.flags] == ["4023", "anon_x7Kq2"]


def test_moodle_names(find):
    found = find(
        {
            "Mina Okafor_1_assignsubmission_file_/lib/hw.py": "a",
            "Mina Okafor_1_assignsubmission_onlinetext_/onlinetext.html": "b",
            "Wei Li_2_assignsubmission_file_my_hw.py": "c",
            "Default group_assignsubmission_file/hw.py": "d",
        }
    )
    assert work_of(found) == {
        "1": {"lib/hw.py": "a", "onlinetext/onlinetext.html": "b"},
        "2": {"my_hw.py": "c"},
        "Default group": {"hw.py": "d"},
    }


def test_a_last_attempt_without_code_does_not_hide_the_work(find):
    prefix = "1-9 - Wei Li - Mar 1, 2026"
    work = find({f"{prefix} 604 PM/hw.py": "code", f"{prefix} 605 PM/plots.pdf": ""})["1"]
    assert contents(work) == {"hw.py": "code"}
    assert "earlier" in work.flags[0]


def test_attempts_in_an_unknown_order_are_flagged(find):
    work = find({"1-9 - Wei Li - 2 mars 2026 1804/hw.py": "", "1-9 - Wei Li - 10 mars 2026 900/hw.py": ""})["1"]
    assert "unknown" in work.flags[0]


def test_work_added_to_a_download_by_hand_is_graded_and_flagged(find):
    found = find(DOWNLOADS["canvas"][0] | {"4021.py": "by e-mail"})
    assert contents(found["4021"]) == {"4021.py": "by e-mail"}
    assert found["4021"].aliases == {"canvas": "4021"}
    assert "by hand" in found["4021"].flags[0]


def test_each_member_of_a_gradescope_group_gets_the_work(find):
    metadata = "submission_1:\n  :submitters:\n  - :sid: 0123\n  - :sid: '83'\n"
    found = find({"submission_1/hw.py": "ours", "submission_metadata.yml": metadata})
    assert work_of(found) == {"0123": {"hw.py": "ours"}, "83": {"hw.py": "ours"}}


@pytest.mark.parametrize("metadata", ["", "- a", "submission_1: [", "submission_1: {}"])
def test_damaged_gradescope_metadata_is_refused(find, metadata):
    with pytest.raises(UserError, match="submission_metadata.yml is damaged"):
        find({"submission_1/hw.py": "", "submission_metadata.yml": metadata})


def test_repositories_are_named_after_their_owners(find):
    found = find(
        {f"dl-activations-{login}/{file}": "" for login in ("m-okafor", "wei") for file in (".git/HEAD", "a.py")}
    )
    assert list(found) == ["m-okafor", "wei"]


NBGRADER = {
    "source/ps1/activations.ipynb": "the solution",
    "submitted/mina/ps1/activations.ipynb": "a",
    "submitted/mina/ps1/timestamp.txt": "2026-03-01 18:04:05.123456 UTC",
    "submitted/mina/ps2/convolution.ipynb": "b",
    "submitted/wei/ps2/convolution.ipynb": "c",
}


def test_nbgrader_tree(find):
    found = find(NBGRADER)
    assert list(found) == ["mina"]
    assert contents(found["mina"])["activations.ipynb"] == "a"
    assert found["mina"].submitted == datetime(2026, 3, 1, 18, 4, 5, 123456, timezone.utc)


def test_an_nbgrader_assignment_that_cannot_be_told_is_chosen_by_path(tmp_path):
    submitted = write_files(tmp_path, NBGRADER) / "submitted"
    with pytest.raises(UserError, match="ps1, ps2.*submitted/ps1"):
        find_submissions(submitted, "optimizers")
    assert [work.student for work in find_submissions(submitted / "ps2", "optimizers")] == ["mina", "wei"]


def test_the_run_folder_and_the_roster_are_nobodys_work(tmp_path):
    write_files(tmp_path, {"mina.py": "", "out/1/grades.csv": "", "class.csv": "student\nmina\n"})
    found = find_submissions(tmp_path, "activations", tmp_path / "class.csv", exclude=tmp_path / "out/1")
    assert [work.student for work in found] == ["mina"]


@pytest.mark.parametrize(
    "name, cause",
    [("gone", "does not exist"), ("empty", "no submissions"), ("a.py", "neither a folder"), ("cut.zip", "damaged")],
)
def test_bad_sources_are_refused(tmp_path, name, cause):
    write_files(tmp_path, {"empty/.DS_Store": "", "a.py": "", "cut.zip": "PK\3\4"})
    with pytest.raises(UserError, match=cause):
        find_submissions(tmp_path / name, "activations")


def test_a_plain_run_imports_nothing_heavy(tmp_path):
    script = (
        "import sys, pathlib, tensorgrade.lms as lms, tensorgrade.policy as policy; here = pathlib.Path();"
        "policy.read_policy(here, {}, lms.find_submissions(here, 'a'), []);"
        "print({'pandas', 'openpyxl', 'yaml', 'dateutil', 'charset_normalizer', 'torch'} & set(sys.modules))"
    )
    assert (
        subprocess.check_output([sys.executable, "-c", script], cwd=write_files(tmp_path, {"a.py": ""})) == b"set()\n"
    )
