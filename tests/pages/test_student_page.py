import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pages.made_up import CODE, MARKUP, failed, full_of, passed, result, select, text_of, ungraded
from tensorgrade.outputs.pages import student_page, task_fragment
from tensorgrade.outputs.pages.listing import listing
from tensorgrade.outputs.pages.text import printed_value
from tensorgrade.records.result import Adjustment, Excerpt


def test_the_top_has_the_score_and_the_first_task_that_was_tried_and_fails():
    missing = failed("step", status="missing", score=0, diagnosis=None)
    html = student_page(result(missing, passed(), failed(), failed("elu")))
    assert text_of(html, ".score") == "4 / 8"
    assert text_of(html, ".lead") == "Start with softmax Wrong answer (no shift), which costs 1 point. Then elu, step."
    assert text_of(html, "#softmax .hint p") == "exp overflows. Which shift leaves softmax unchanged?"
    assert text_of(html, "#softmax .hint code") == "exp"
    assert "work.ipynb" in text_of(html, "header")


def test_a_failure_shows_what_is_needed_to_fix_it():
    text = text_of(student_page(result(failed(printed="got here", notes=["It calls relu."]))), ".task")
    for part in ("2 of 3", "no shift", "[1000., 1001., 0.]", "[0.2689, 0.7311, 0.]", "[nan, nan, 0.]", "got here"):
        assert part in text
    assert "It calls relu." in text and "tensorgrade check --task softmax" in text


def test_only_passed_tasks_are_folded():
    html = student_page(result(passed(), failed(), ungraded()))
    assert [task["id"] for task in select(html, ".task[open]")] == ["softmax", "explain"]


@pytest.mark.parametrize("waiting_for", ["person", "gpu", "repair"])
def test_an_ungraded_task_never_looks_like_a_zero(waiting_for):
    html = student_page(result(passed(), ungraded(waiting_for=waiting_for)))
    assert text_of(html, "#explain .points") == "worth 3"
    assert "3 points still to be graded" in text_of(html, ".score")
    assert text_of(student_page(result(ungraded(waiting_for=waiting_for))), ".score") == "Not graded yet"


def test_every_adjustment_is_shown():
    adjustments = [
        Adjustment(kind="mark", task="relu", before=None, after=2, comment="Clear.", stale=True),
        Adjustment(kind="late", task=None, before=2, after=1.8, comment="1 day late"),
        Adjustment(kind="mark", task=None, before=1.8, after=1),
    ]
    html = student_page(result(passed(), adjustments=adjustments, score=1))
    for part in ("Clear.", "earlier version", "1 day late", "2 → 1.8 points", "1.8 → 1 point"):
        assert part in text_of(html, ".changes")
    assert "Clear." in text_of(html, "#relu[open]")


def test_flags_are_not_shown():
    assert "copied" not in student_page(result(failed(), flags=["copied"]))


def test_skipped_code_and_a_problem_are_shown():
    assert "cell 9, line 2 train()" in text_of(student_page(result(skipped=[Excerpt("cell 9", 2, "train()")])))
    assert "The zip is empty." in text_of(student_page(result(failed(), problem="The zip is empty.")), ".lead")
    assert "Nothing was handed in" in text_of(student_page(result(failed(), handed_in=False)), ".lead")


def test_the_lines_of_the_trace_are_marked_in_their_own_file_only():
    trace = [Excerpt("cell 1", 10, "helper()"), Excerpt("cell 3", 15, "powers = x.exp()")]
    html = task_fragment(failed(status="error", trace=trace))
    assert text_of(html, ".hit") == "powers = x.exp() # may be large"
    assert text_of(html, ".listing .k") == "def return True"


@settings(max_examples=100, derandomize=True, database=None, deadline=None)
@given(st.lists(st.sampled_from([*CODE.split(" "), " ", "\n", "\t", '"""', "'", "f'{", "\\", "<b>", "&", "\u2028"])))
def test_highlighting_changes_no_character_or_line(pieces):
    code = "".join(pieces)
    lines = select(listing(Excerpt("a.py", 1, code)), ".line")
    assert [line.get_text() for line in lines] == [line + "\n" for line in code.rstrip().split("\n")]


@pytest.mark.parametrize(
    ("actual", "expected", "marked"),
    [
        ("[1.0, -2.5, nan]", "[1., 2.5, 3e-05]", "-2.5 nan"),
        ("[[ 1, 2],\n [30, 4]]", "[[1, 2],\n [3, 4]]", "30"),
        ("{'w1': 1}", "{'w1': 2}", "1"),
        ("[1, 2]", "[[1], [3]]", ""),
        ("[nan]", "[nan]", ""),
    ],
)
def test_wrong_numbers_are_marked_where_the_values_line_up(actual, expected, marked):
    html = f"<pre>{printed_value(actual, expected)}</pre>"
    assert text_of(html, "mark") == marked
    assert select(html, "pre")[0].get_text() == actual


def test_text_stays_text():
    everything = full_of(MARKUP)
    for html in student_page(everything), task_fragment(everything.tasks[0]):
        assert not select(html, "script, [onerror]")
        assert select(html, ".name")[0].get_text() == MARKUP


def test_a_page_needs_no_heavy_library():
    code = "import sys, tensorgrade.outputs.pages as pages; pages.warm_up(); print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not {"torch", "nbconvert", "nbformat", "pandas"} & set(modules)


@pytest.mark.parametrize(("before", "after", "words"), [(None, 1, "Marked"), (0, 2, "Marked"), (0, 1, "Wrong answer")])
def test_a_marked_task_is_to_be_fixed_only_if_its_code_still_costs_points(before, after, words):
    mark = Adjustment(kind="mark", task="softmax", before=before, after=after)
    html = student_page(result(failed(score=after), adjustments=[mark]))
    assert text_of(html, ".words") == words
    assert bool(select(html, ".rerun")) == (words != "Marked")


def test_a_written_answer_is_shown_as_text_before_and_after_marking():
    task = ungraded()
    task.code = Excerpt("cell 4", 1, "It is not steep for long.")
    mark = Adjustment(kind="mark", task="explain", before=None, after=2, waiting_for="person")
    for graded in result(task), result(failed("explain", code=task.code), adjustments=[mark]):
        assert "Your answer in cell 4 It is not steep for long." in text_of(student_page(graded))


@pytest.mark.parametrize(
    ("file", "line", "listed"), [("cell 3", 16, False), ("cell 3", 17, True), ("cell 1", 16, True)]
)
def test_a_trace_of_one_line_is_listed_unless_the_code_shows_it(file, line, listed):
    html = task_fragment(failed(status="error", trace=[Excerpt(file, line, "oops()")]))
    assert bool(select(html, ".trace")) == listed != bool(select(html, ".hit"))
