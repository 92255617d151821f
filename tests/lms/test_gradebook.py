import csv
import io

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lms.made_up import GRADEBOOKS, gradebook, result
from tensorgrade.errors import UserError
from tensorgrade.lms.gradebook import fill_gradebook

MINA = result("mina", 7.5, name="Mina Okafor")


@pytest.fixture
def fill(tmp_path):
    def fill(content, results=(MINA,), **options):
        (tmp_path / "gradebook").write_bytes(content.encode() if isinstance(content, str) else content)
        return fill_gradebook(tmp_path / "gradebook", results, **options)

    return fill


@pytest.mark.parametrize("lms", GRADEBOOKS)
def test_another_maximum_is_refused_unless_scaled(fill, lms):
    with pytest.raises(UserError, match="out of 100 .* out of 10. Add --scale"):
        fill(gradebook(lms, 100))
    assert fill(gradebook(lms, 100), scale=True).content == gradebook(lms, 100, mina=75)


@pytest.mark.parametrize("lms", GRADEBOOKS)
def test_ungraded_work_leaves_its_cell_alone(fill, lms):
    upload = fill(gradebook(lms, 14, jose="3"), [result("j", written=True, name="José Nuñez")])
    assert upload.content == gradebook(lms, 14, jose="3")
    assert "José" in upload.remarks["Left unchanged, not fully graded yet"][0]


@pytest.mark.parametrize("before, after", [("", "0"), ("EX", "EX"), ("8.00", "8.00")])
def test_no_work_is_a_zero_only_in_an_empty_cell(fill, before, after):
    upload = fill(gradebook("canvas", wei=before), [result("wli", 0, handed_in=False)])
    assert upload.content == gradebook("canvas", wei=after)


def test_an_excused_student_stays_excused_and_a_replaced_grade_is_reported(fill):
    upload = fill(gradebook("canvas", mina="2.00", wei="EX"), [MINA, result("wli")])
    assert upload.content == gradebook("canvas", mina="7.5", wei="EX")
    assert upload.remarks["Replaced an earlier grade"] == ["Okafor, Mina (4021)"]


def test_strangers_and_namesakes_are_reported_and_not_exported(fill):
    book = gradebook("brightspace").replace("Nuñez,José".encode(), b"Li,Wei")
    upload = fill(book, [MINA, result("9", name="Wei Li"), result("roe")])
    assert upload.filled == 1
    assert upload.remarks["Not exported, ambiguous"] == ["Wei Li (9) may be Wei Li (jnunez) or Wei Li (wli)"]
    assert upload.remarks["Not exported, not in the gradebook"] == ["roe"]


def test_the_worksheet_of_another_assignment_is_refused(fill):
    with pytest.raises(UserError, match="No student of this run"):
        fill(gradebook("moodle"), [result("77", name="Mina Okafor", aliases={"moodle": "77"})])


def test_a_moodle_group_fills_its_members_rows_and_not_the_participant_with_its_number(fill):
    header = "Identifier,Full name,Group,Grade,Last modified (grade)\n"
    book = header + "Participant 1,Mina,Reds,{0},-\nParticipant 2,Wei,Blues,,-\nParticipant 3,Roe,Reds,{0},-\n"
    upload = fill(book.format(""), [result("2", name="Reds", aliases={"moodle": "2"})])
    assert upload.content.decode() == book.format(6)


@pytest.mark.parametrize(
    "separator, maximum, cell", [(";", "10,00", "7,5"), (",", '"10,00"', '"7,5"'), (";", "10.00", "7.5")]
)
def test_the_decimal_mark_follows_the_gradebook(fill, separator, maximum, cell):
    book = "Student|ID|SIS Login ID|HW (1)\n    Points Possible|||{}\nMina Okafor|1|m|{}\n".replace("|", separator)
    assert fill(book.format(maximum, "")).content.decode() == book.format(maximum, cell)


def test_the_column_is_asked_for_when_no_title_fits(fill):
    book = gradebook("canvas").replace(b": Activations", b"")
    with pytest.raises(UserError, match=r"--column:\n  Quiz 1 \(5511\)\n  HW2 \(5512\)$"):
        fill(book)
    assert fill(book, column="hw2").column == fill(book, column="5512").column == "HW2 (5512)"


def test_a_lone_column_of_another_name_is_filled_only_while_it_is_empty(fill):
    assert fill("Username,HW2 |7\nmina,\n").content == b"Username,HW2 |7\nmina,7.5\n"
    with pytest.raises(UserError, match="--column"):
        fill("Username,HW1 |7\nmina,9\n")


def test_a_column_that_is_not_in_points_is_refused(fill):
    with pytest.raises(UserError, match="not graded in points"):
        fill(gradebook("moodle").replace(b"Maximum Grade", b"Scale"))


def test_a_workbook_keeps_its_other_cells(fill):
    workbook = openpyxl.Workbook()
    rows = [
        ("First name", "Last name", "ID number", "Assignment: Activations (Real)", "Sum"),
        ("Mina", "Okafor", "007", "-", "=D2"),
    ]
    for row in rows:
        workbook.active.append(row)
    workbook.save(saved := io.BytesIO())
    filled = openpyxl.load_workbook(io.BytesIO(fill(saved.getvalue()).content))
    assert list(filled.active.values) == [rows[0], ("Mina", "Okafor", "007", 7.5, "=D2")]


@settings(derandomize=True, max_examples=60, deadline=None, database=None)
@given(
    others=st.lists(st.text('ab ,;\t"\r\né'), min_size=2, max_size=2),
    separator=st.sampled_from(",;\t"),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_no_other_byte_changes_whatever_the_other_cells_hold(tmp_path_factory, others, separator, quoting):
    def book(grade):
        rows = [["Username", "a", "HW |1", "b"], ["mina", others[0], grade, others[1]]]
        csv.writer(text := io.StringIO(), delimiter=separator, quoting=quoting).writerows(rows)
        return text.getvalue().encode()

    path = tmp_path_factory.getbasetemp() / "any.csv"
    path.write_bytes(book(""))
    assert fill_gradebook(path, [result("mina")]).content == book("6")
