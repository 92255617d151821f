"""The instructor's commands, on the output of a real `grade`."""

import shutil
from functools import cache
from zipfile import ZipFile

import pytest
from click.testing import CliRunner

from lms.made_up import GRADEBOOKS, downloads, gradebook, zip_up
from support import results, tensorgrade, write_files
from tensorgrade.cli import commands
from tensorgrade.errors import UserError

COURSE = {
    "reference/activations.py": '''
        def double(x):
            """Twice x."""
            return 2 * x
    ''',
    "assignments/activations/spec.py": """
        from reference import activations as ref
        from tensorgrade import Assignment, Case

        hw = Assignment("Activations", reference=ref)
        hw.written("why", "Why double?", points=4)

        @hw.task(ref.double, points=6).cases
        def _(draw):
            yield Case("a vector", draw.normal(3))
    """,
}
RIGHT, WRONG = "def double(x):\n    return x + x\n", "def double(x):\n    return x\n"
MARKS = "student,task,score,comment\nMina Okafor,why,3.5,Well put.\nJosé Nuñez,why,4,\n"
DEADLINE = ["--deadline", "2026-03-01 23:59 Europe/Paris", "--penalty", "10%"]


def run(*arguments):
    """In this process, which saves a start for each command."""
    done = CliRunner().invoke(commands, list(map(str, arguments)), catch_exceptions=False)
    assert done.exit_code == 0, done.output
    return done.output


@pytest.fixture(scope="module")
def grade(tmp_path_factory):
    course = write_files(tmp_path_factory.mktemp("course"), COURSE)

    def grade(lms, folder, mina=RIGHT):
        download = zip_up(folder / "download.zip", downloads(mina, WRONG)[lms][0])
        roster = write_files(folder, {"gradebook": gradebook(lms)}) / "gradebook"
        tensorgrade("grade", course / "assignments/activations", download, "--out", folder / "out", "--roster", roster)
        return folder

    return grade


@pytest.fixture(scope="module")
def graded_once(grade, tmp_path_factory):
    return cache(lambda lms: grade(lms, tmp_path_factory.mktemp(lms)))


@pytest.fixture
def graded(graded_once, tmp_path, monkeypatch):
    """Changes to a copy of the folder that holds `gradebook` and the run folder `out`."""

    def graded(lms):
        monkeypatch.chdir(shutil.copytree(graded_once(lms), tmp_path, dirs_exist_ok=True))
        return tmp_path / "out"

    return graded


def scores(out):
    return [result["score"] for _, result in sorted(results(out).items())]


def files(out):
    return {path: path.read_bytes() for path in out.rglob("*") if path.is_file()}


@pytest.mark.parametrize("lms", GRADEBOOKS)
def test_from_the_download_to_an_upload_in_which_no_other_byte_differs(graded, tmp_path, lms):
    out = graded(lms)
    assert "not fully graded yet (2)" in run("export", "out", "gradebook", "--out", "upload")
    assert (tmp_path / "upload").read_bytes() == gradebook(lms, wei="0")

    write_files(out, {"marks.csv": MARKS})
    assert "with 3 of the grades" in run("export", "out", "gradebook", "--out", "upload")
    assert (tmp_path / "upload").read_bytes() == gradebook(lms, mina="9.5", jose="4", wei="0")


def test_marks_and_the_deadline_reach_the_pages_and_survive_a_regrade(graded, grade, tmp_path):
    out = graded("moodle")
    offered = (out / "marks.csv").read_text(encoding="utf-8")
    write_files(out, {"marks.csv": offered.replace("why,,,", "why,3,Well put.,")})
    assert "read as Europe/Paris" in run("adjust", "out", *DEADLINE)
    assert scores(out) == [9, 2, 0]
    page = (out / "students/5532.html").read_text(encoding="utf-8")
    assert "Well put." in page and "1 day late" in page

    marks = (out / "marks.csv").read_bytes()
    grade("moodle", tmp_path, mina=WRONG)
    assert scores(out) == [3, 2, 0]
    assert (out / "marks.csv").read_bytes() == marks
    assert "Changed since why was marked" in (out / "grades.csv").read_text(encoding="utf-8").splitlines()[1]

    write_files(out, {"extensions.csv": "student,days\njose@example.edu,1\n"})
    assert "the work of 5531." in run("adjust", "out")
    assert scores(out) == [3, 3, 0]
    assert "1 day late" not in (out / "students/5532.html").read_text(encoding="utf-8")


def test_a_deadline_can_be_changed_and_removed(graded):
    out = graded("blackboard")
    write_files(out, {"marks.csv": MARKS})
    for options, jose in [(DEADLINE, 3), (["--penalty", "2pt"], 2), (["--deadline", "none"], 4)]:
        run("adjust", "out", *options)
        assert results(out)["jnunez"]["score"] == jose


@pytest.mark.parametrize(
    "lms, marks, arguments, cause",
    [
        ("moodle", MARKS + "nobody,why,1,\n", ["adjust", "out", *DEADLINE], "row 4: there is no student nobody"),
        ("moodle", MARKS, ["adjust", "out", "--deadline", "2026-03-01 23:59"], "no time zone"),
        ("moodle", MARKS, ["adjust", "out", "--penalty", "10%"], "needs a deadline"),
        ("canvas", MARKS, ["adjust", "out", *DEADLINE], "No submission has a time"),
        ("canvas", MARKS, ["adjust", "elsewhere"], "no results"),
        ("canvas", MARKS, ["export", "out", "gradebook", "--out", "gradebook"], "another name"),
    ],
)
def test_a_refused_command_changes_nothing(graded, tmp_path, lms, marks, arguments, cause):
    write_files(graded(lms), {"marks.csv": marks})
    before = files(tmp_path)
    with pytest.raises(UserError, match=cause):
        run(*arguments)
    assert files(tmp_path) == before


@pytest.mark.parametrize(
    "lms, student, name",
    [
        ("moodle", "5531", "Mina Okafor_5531_assignsubmission_file_/feedback.html"),
        ("canvas", "4021", "Okafor Mina_4021.html"),
    ],
)
def test_the_feedback_zip_has_each_students_page(graded, lms, student, name):
    out = graded(lms)
    run("feedback", "out", "--out", "feedback.zip")
    with ZipFile("feedback.zip") as archive:
        assert len(archive.namelist()) == 3
        assert archive.read(name) == (out / f"students/{student}.html").read_bytes()


def test_the_term_has_one_row_for_each_student(graded, graded_once, tmp_path):
    write_files(graded("canvas"), {"marks.csv": MARKS})
    other = shutil.copytree(graded_once("blackboard") / "out", tmp_path / "other")
    with pytest.raises(UserError, match="second run of activations"):
        run("term", "out", "other", "--out", "term.csv")
    for file in other.glob("results/*.json"):
        file.write_bytes(file.read_bytes().replace(b'"activations"', b'"optimizers"'))
    write_files(other, {"marks.csv": MARKS})
    run("term", "out", "other", "--out", "term.csv")
    assert (tmp_path / "term.csv").read_text(encoding="utf-8").splitlines() == [
        "student,score,max_score,name,activations,optimizers",
        '4021,19,20,"Okafor, Mina",9.5,9.5',
        '4022,8,20,"Nuñez, José",4,4',
        '4023,0,20,"Li, Wei",0,0',
    ]


@pytest.mark.parametrize("command", [["export", "out", "gradebook"], ["term", "out"], ["feedback", "out"]])
def test_a_command_replaces_only_its_own_unedited_output(graded, tmp_path, monkeypatch, command):
    out = graded("canvas")
    run(*command, "--out", "mine")
    first = (tmp_path / "mine").read_bytes()
    write_files(out, {"marks.csv": MARKS})
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "another machine"))
    run(*command, "--out", "mine")
    assert (tmp_path / "mine").read_bytes() != first

    shutil.rmtree(out / ".tensorgrade/written")  # as for another run, which only the cache knows of
    write_files(out, {"marks.csv": MARKS.replace("3.5", "1")})
    run(*command, "--out", "mine")

    run("feedback" if command[0] == "term" else "term", "out", "--out", "other")
    write_files(tmp_path, {"mine": (tmp_path / "mine").read_bytes() + b"edited"})
    before = files(tmp_path)
    for name in ("mine", "other", "gradebook", "download.zip", "out/marks.csv", "out/results/4021.json", "out"):
        with pytest.raises(UserError, match="another name"):
            run(*command, "--out", name)
    assert files(tmp_path) == before
