"""Every test here also checks, through `show`, that the page fetches nothing and breaks none of its own policy."""

from pathlib import Path

import pytest

from pages.made_up import MARKUP, failed, full_of, passed, pictures, result
from tensorgrade.outputs.pages import class_page, handout_page, student_page, task_fragment, work_page

LONG = "W" * 300


def style(tab, selector, name):
    return tab.locator(selector).first.evaluate("(element, name) => getComputedStyle(element)[name]", name)


def is_dark(tab):
    return int(style(tab, ".tg", "backgroundColor").removeprefix("rgb(").split(",")[0]) < 128


def test_no_script_runs_from_a_students_text(show):
    everything = full_of(MARKUP)
    for html in student_page(everything), class_page([everything], str, str), task_fragment(everything.tasks[0]):
        assert show(html).evaluate("window.ran") is None


@pytest.mark.parametrize(
    "make",
    [
        lambda: student_page(full_of(LONG)),
        lambda: class_page([full_of(LONG)] * 5, str, str),
        lambda: work_page(LONG, LONG),
        lambda: handout_page(LONG, f"{LONG}\n\n    {LONG}\n\n| {LONG} |\n|---|\n| a |\n\n$${'a + ' * 99}b$$", Path()),
    ],
    ids=["student", "class", "work", "handout"],
)
def test_a_phone_does_not_scroll_sideways(show, make):
    tab = show(make(), width=320)
    tab.evaluate("document.querySelectorAll('details').forEach((details) => details.open = true)")
    assert tab.evaluate("document.documentElement.scrollWidth") == 320


def test_the_page_follows_dark_mode_but_prints_light(show):
    tab = show(student_page(result(failed(printed="got here"))), color_scheme="dark")
    printed = "document.querySelector('.printed').checkVisibility()"
    assert is_dark(tab) and not tab.evaluate(printed)
    tab.emulate_media(media="print")
    assert not is_dark(tab) and tab.evaluate(printed)


def test_a_passed_task_unfolds_and_sample_images_load(show):
    tab = show(student_page(result(passed(), failed(pictures=pictures()))))
    assert not tab.is_visible("#relu .cases")
    tab.click("#relu summary")
    assert tab.is_visible("#relu .cases")
    assert tab.evaluate("[...document.images].map((image) => image.naturalHeight)") == [28] * 8


def test_a_fragment_follows_the_notebooks_theme_and_leaves_the_rest_alone(show):
    tab = show(f'<meta charset="utf-8"><pre class="task">outside</pre>{task_fragment(failed())}', color_scheme="dark")
    assert style(tab, "pre", "padding") == "0px" and style(tab, "pre", "borderWidth") == "0px"
    assert not is_dark(tab)
    tab.evaluate("document.body.dataset.jpThemeLight = 'false'")
    assert is_dark(tab)


def test_a_table_of_3000_sorts_and_searches(show):
    results = [result(passed(), student=f"s{number}", score=number % 100 / 8) for number in range(2999)]
    results.append(result(failed(), student="s2999", name="Zoë Example", score=13))
    tab = show(class_page(results, str))

    def students():
        return tab.locator("#table td:first-child").all_text_contents()

    assert students()[:3] == ["s0", "s1", "s2"]
    tab.click("th:has-text('Score')")
    assert students()[:2] == ["s0", "s100"]
    tab.click("th:has-text('Score')")
    assert students()[:2] == ["s2999", "s99"]
    for query in ("zoe", "softmax no_shift"):
        tab.fill("#search", query)
        assert students() == ["s2999"]
    tab.fill("#search", "")
    tab.click("#all")
    assert len(students()) == 3000
