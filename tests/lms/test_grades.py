import csv

import pytest

from lms.made_up import result
from tensorgrade.outputs.grades import term_table, write_grades


def rows(path, separator=","):
    with open(path, encoding="utf-8", newline="") as file:
        return list(csv.reader(file, delimiter=separator))


def write_term(runs, path):
    table, doubts = term_table(runs)
    path.write_text(table, encoding="utf-8")
    return doubts


def test_ids_stay_text_and_ungraded_is_not_zero(tmp_path):
    results = [result(student, 2.5) for student in ("NA", "731", "00731")] + [result("1e5", written=True)]
    write_grades(results, tmp_path / "grades.csv")
    assert [row[:6] for row in rows(tmp_path / "grades.csv")] == [
        ["student", "score", "max_score", "name", "softmax", "why_relu"],
        ["00731", "2.5", "10", "", "2.5", ""],
        ["1e5", "", "14", "", "6", ""],
        ["731", "2.5", "10", "", "2.5", ""],
        ["NA", "2.5", "10", "", "2.5", ""],
    ]


@pytest.mark.parametrize("text", ["=1+1", "+1", "-1", "@A1", " =1", "\t=1", "＝1", "a;=1", 'a";"=1', "a\n=1", "a\t=1"])
def test_no_cell_runs_as_a_formula_under_any_separator(tmp_path, text):
    write_grades([result(text, name=text, flags=[text])], tmp_path / "grades.csv")
    cells = [cell for separator in ",;\t" for row in rows(tmp_path / "grades.csv", separator) for cell in row]
    assert not [cell for cell in cells if cell.lstrip().startswith(tuple("=+-@＝"))]


def test_the_term_follows_students_across_changing_ids(tmp_path):
    def moodle(number, name, **fields):
        return result(number, name=name, aliases={"moodle": number}, **fields)

    runs = {
        "one": [moodle("1", "Mina Okafor"), moodle("2", "Wei Li"), moodle("3", "Sam Roe")],
        "two": [moodle("2", "Mina Okafor", written=True, essay=1), moodle("9", "Wei Li", written=True)],
    }
    assert write_term(runs, tmp_path / "term.csv") == []
    assert rows(tmp_path / "term.csv") == [
        ["student", "score", "max_score", "name", "one", "two"],
        ["1", "13", "24", "Mina Okafor", "6", "7"],
        ["2", "", "24", "Wei Li", "6", ""],
        ["3", "6", "24", "Sam Roe", "6", ""],
    ]


def test_the_term_merges_neither_namesakes_nor_similar_ids(tmp_path):
    def wei(number):
        return result(number, name="Wei Li", aliases={"moodle": number})

    runs = {"one": [wei("1"), wei("2"), result("a.b"), result("Al")], "two": [wei("3"), result("ab"), result("al")]}
    doubts = write_term(runs, tmp_path / "term.csv")
    assert len(doubts) == 1 and "Wei Li (3) in two" in doubts[0]
    assert [row[0] for row in rows(tmp_path / "term.csv")[1:]] == ["1", "2", "3", "Al", "a.b", "ab"]
