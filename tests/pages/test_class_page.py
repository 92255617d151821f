import pytest

from pages.made_up import MARKUP, failed, full_of, passed, result, select, text_of, ungraded
from tensorgrade.outputs.pages import class_page, slim
from tensorgrade.records.result import Adjustment, Diagnosis


def page_of(*tasks, others=()):
    """The page of a class with one student for each task."""
    results = [result(task, student=f"s{number}") for number, task in enumerate(tasks)]
    return class_page([*results, *others], lambda student: f"students/{student}.html")


def test_those_who_need_a_person_come_in_order_of_urgency():
    stale = Adjustment(kind="mark", task="relu", before=0, after=2, stale=True)
    others = [
        result(ungraded(), student="absent", handed_in=False),
        result(passed(), student="remarked", adjustments=[stale]),
        result(passed(), student="flagged", flags=["Two files match."]),
        result(student="unread", problem="The zip is empty."),
    ]
    html = page_of(passed(), ungraded(), ungraded(waiting_for="repair"), others=others)
    assert text_of(html, ".concern a") == "s2 unread flagged remarked s1 absent"
    assert "Two files match." in text_of(html, ".concern")


def test_rates_and_scores_leave_out_what_was_not_graded():
    absent = result(failed("relu", status="missing", score=0), student="absent", handed_in=False)
    html = page_of(passed(), passed(), failed("relu"), others=[absent])
    assert text_of(html, ".rates") == "relu 67% 2 of 3"
    assert select(html, ".distribution")[0]["aria-label"].endswith("0, 0, 0, 0, 0, 1, 0, 0, 0, 0, 2")
    assert text_of(page_of(passed(), ungraded("relu")), ".rates") == "relu 100% 1 of 1"
    assert text_of(page_of(ungraded()), "#table td:nth-child(3)") == "not yet"


def test_mistakes_are_counted_and_other_failures_grouped_by_behaviour():
    vague = Diagnosis("sign", "The sign is wrong.")
    alike = [failed(diagnosis=vague, behaviour="a")] * 3
    hung = [failed(status="timeout", diagnosis=None, message=message) for message in ("Slow.", "Asleep.")]
    html = page_of(failed(behaviour="x"), failed(behaviour="y"), *alike, *hung)
    assert text_of(html, ".groups .many") == "2 3 1 1"
    examples = [link["href"] for link in select(html, ".groups summary a")]
    assert examples == ["students/s0.html#softmax", "students/s2.html#softmax"]


@pytest.mark.parametrize(
    ("tasks", "warned"),
    [
        ([failed()] * 9 + [passed("softmax")], True),
        ([failed(status="error", diagnosis=None)] * 6, True),
        ([failed(status="missing", diagnosis=None)] * 6, True),
        ([failed()] * 6 + [passed("softmax")] * 4, False),
        ([failed(diagnosis=None, behaviour=str(number)) for number in range(10)], False),
        ([failed()] * 3, False),
    ],
)
def test_a_task_is_suspect_only_if_nearly_everyone_fails_it_in_the_same_way(tasks, warned):
    assert ("Is softmax faulty?" in text_of(page_of(*tasks))) == warned


def test_work_is_linked_only_if_asked_for():
    assert not select(page_of(passed()), ".work")
    html = class_page([result(passed())], str, lambda student: f"work/{student}.html")
    assert [link["href"] for link in select(html, ".work")] == ["work/s1.html"]


def test_slim_results_give_the_same_page():
    results = [full_of("a" * 500), result(passed(), failed(diagnosis=None, behaviour="b"), ungraded())]
    assert class_page(map(slim, results), str) == class_page(results, str)
    assert not any(task.code or task.pictures or task.cases or task.failure for task in slim(results[0]).tasks)


def test_an_empty_class_has_a_page():
    assert "0 students" in text_of(page_of())


def test_text_stays_text():
    html = class_page([full_of(MARKUP)] * 5 + [result(problem=MARKUP)], str, str)
    assert len(select(html, "script")) == 1 and not select(html, "img")


def test_a_partly_credited_written_answer_is_not_listed_as_not_passed():
    mark = Adjustment(kind="mark", task="why", before=None, after=1)
    marked = result(failed("why", diagnosis=None), failed(diagnosis=None), adjustments=[mark])
    assert text_of(page_of(others=[marked]), "#table td:nth-child(4)") == "softmax"
