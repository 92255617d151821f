import pickle

import openpyxl
import pytest

from lms.made_up import result
from tensorgrade.errors import UserError
from tensorgrade.policy import Policy, offer_marks, read_policy

HEADER = "student,task,score,comment\n"
MINA = result("mina", written=True, name="Mina Okafor", aliases={"email": "mo@example.edu"})
CLASS = [MINA, result("00731", written=True), result("=x", written=True)]


@pytest.fixture
def policy(tmp_path):
    def policy(content=None, stored=CLASS):
        if content is not None:
            (tmp_path / "marks.csv").write_bytes(content.encode() if isinstance(content, str) else content)
        return read_policy(tmp_path, {"softmax": 10, "why_relu": 4}, CLASS, stored)

    return policy


def test_a_mark_completes_a_written_task_and_can_be_taken_back(policy):
    marking = pickle.loads(pickle.dumps(policy(HEADER + "mina,why_relu,4,Clear.\nmina,softmax,8,Appeal.\n")))
    marked = marking.apply(MINA)
    assert (marked.score, marked.complete) == (12, True)
    assert [(task.score, task.status, task.waiting_for) for task in marked.tasks] == [
        (8, "failed", None),
        (4, "passed", None),
    ]
    assert [(a.before, a.after, a.comment) for a in marked.adjustments] == [(6, 8, "Appeal."), (None, 4, "Clear.")]
    assert marking.apply(marked) == marked
    assert Policy().apply(marked) == MINA


def test_a_total_is_final(policy):
    marked = policy(HEADER + "mina,Total,11,Oral exam.\n").apply(MINA)
    assert (marked.score, marked.complete) == (11, True)
    assert Policy().apply(marked) == MINA


@pytest.mark.parametrize(
    "content",
    [
        "Marks\n\nStudent;Task;Score;Comment\n\nMINA;Why ReLU;2,5;Très bien\n;;;\n".encode("cp1252"),
        "comment\tscore\ttask\tstudent\tmarker\nTrès bien\t2.50\twhy_relu\tmo@example.edu\tJo\n".encode("utf-16"),
        HEADER + '"Okafor, Mina",why_relu,"2,5",Très bien\nleft,why_relu,,\n',
    ],
)
def test_marks_read_the_same_however_they_were_saved(policy, content):
    assert policy(content) == policy(HEADER + "mina,why_relu,2.5,Très bien\n")
    assert policy(content).apply(MINA).score == 8.5


def test_marks_saved_as_a_workbook_count(policy, tmp_path):
    workbook = openpyxl.Workbook()
    workbook.active.append(["student", "task", "score"])
    workbook.active.append(["mina", "why_relu", 2.5])
    workbook.save(tmp_path / "marks.xlsx")
    assert policy(HEADER + "mina,why_relu,,\n").apply(MINA).score == 8.5


@pytest.mark.parametrize(
    "row, cause",
    [
        ("mona,why_relu,1", "no student mona. Did you mean mina?"),
        ("731,why_relu,1", "no student 731. Did you mean 00731?"),
        (",why_relu,1", "student is missing"),
        ("mina,sofmax,1", "no task sofmax. Did you mean softmax?"),
        ("mina,,1", "task is missing"),
        ("mo@example.edu,softmax,2", "already has a mark for softmax in row 2"),
        ("mina,why_relu,4.5", "takes 0 to 4"),
        ("mina,why_relu,-1", "takes 0 to 4"),
        ("mina,total,15", "takes 0 to 14"),
        ("mina,why_relu,nan", "not a number"),
        ("mina,why_relu,2,5", "write 2.5"),
    ],
)
def test_a_bad_row_is_named(policy, row, cause):
    with pytest.raises(UserError, match=f"marks.csv, row 3: .*{cause}"):
        policy(f"{HEADER}mina,softmax,1,\n{row}\n")


def test_a_missing_column_is_named(policy):
    with pytest.raises(UserError, match="no column named task"):
        policy("student,score\nmina,1\n")


def test_a_mark_stays_flagged_while_the_work_differs_from_what_was_marked(policy):
    resubmitted = result("mina", written=True, submission_hash="second")
    # The mark is typed, and the next thing to run is the regrade.
    stored = policy(HEADER + "mina,why_relu,3,\n").apply(resubmitted)
    assert (stored.score, stored.adjustments[0].stale) == (9, True)
    assert policy(stored=[stored]).apply(resubmitted) == stored
    assert not policy(stored=[stored]).apply(MINA).adjustments[0].stale
    assert not policy(HEADER + "mina,why_relu,3,Read again.\n", [stored]).apply(stored).adjustments[0].stale


def test_blank_rows_are_offered_once_and_survive_a_spreadsheet(policy, tmp_path):
    offer_marks(tmp_path, CLASS)
    offered = (tmp_path / "marks.csv").read_text(encoding="utf-8-sig")
    assert offered.splitlines()[1:] == [
        "00731,why_relu,,,#00731,4",
        "'=x,why_relu,,,,4",
        "mina,why_relu,,,Mina Okafor,4",
    ]
    offer_marks(tmp_path, CLASS)
    assert (tmp_path / "marks.csv").read_text(encoding="utf-8-sig") == offered
    marking = policy(offered.replace("relu,,", "relu,1,").replace("\n00731", "\n731"))
    assert [marking.apply(work).score for work in CLASS] == [7, 7, 7]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_blank_rows_are_appended_in_the_files_own_form(tmp_path, encoding):
    own = "Marker;Task;Student;Score\r\nRenée;why_relu;mina;"
    (tmp_path / "marks.csv").write_bytes(own.encode(encoding))
    offer_marks(tmp_path, CLASS[:2])
    assert (tmp_path / "marks.csv").read_bytes() == f"{own}\r\n;why_relu;00731;\r\n".encode(encoding)


def test_no_table_is_made_without_written_tasks(tmp_path):
    offer_marks(tmp_path, [result("mina")])
    assert not list(tmp_path.iterdir())


def test_a_row_of_the_four_documented_cells_can_be_added_to_the_offered_file(policy, tmp_path):
    offer_marks(tmp_path, CLASS)
    offered = (tmp_path / "marks.csv").read_text(encoding="utf-8")
    assert policy(offered + "mina,softmax,3,Appeal.\n").apply(MINA).score == 3
    with pytest.raises(UserError, match="Put quotes around a comment"):
        policy(offered + "00731,softmax,3,Good, but short\n")


@pytest.mark.parametrize("name", ["", "OKAFOR, Mina", "Mina", "M. Okafor-Roe"])
def test_the_name_beside_an_id_may_be_spelt_otherwise(policy, name):
    assert policy(f'student,name,task,score\nmina,"{name}",why_relu,1\n').apply(MINA).score == 7


@pytest.mark.parametrize("cells", ["mina,Wei Li", "00731,Mina Okafor"])
def test_the_name_beside_an_id_may_not_be_another_persons(policy, cells):
    with pytest.raises(UserError, match=f"row 2: .*, not {cells.partition(',')[2]}"):
        policy(f"student,name,task,score\n{cells},why_relu,1\n")
