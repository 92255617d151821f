import math
import re
from xml.etree import ElementTree

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pages.made_up import select, text_of
from tensorgrade.outputs.pages.contours import contours
from tensorgrade.outputs.pages.pictures import figure
from tensorgrade.outputs.pages.plot import BOTTOM, LEFT, RIGHT, TOP, ticks
from tensorgrade.records.result import Curve, HeatMap, Histogram, Trail


def points(path):
    return [(float(x), float(y)) for x, y in re.findall(r"(-?[\d.]+) (-?[\d.]+)", path)]


def path(html, css_class):
    return select(html, f"path.{css_class}")[0]["d"]


def test_a_curve_runs_left_to_right_and_breaks_at_nan():
    html = figure(Curve("", [0, 1, 2], [0, 1, 2], [0, None, 2]))
    (left, low), _, (right, high) = points(path(html, "expected"))
    assert (left, right) == (LEFT, RIGHT) and TOP < high < low < BOTTOM
    assert path(html, "actual").count("M") == 2
    assert "NaN" in text_of(html, ".legend")


def test_a_huge_value_does_not_flatten_the_expected_curve():
    html = figure(Curve("", [0, 1], [0, 1], [0, 1e30]))
    (_, low), (_, high) = points(path(html, "expected"))
    assert low - high > (BOTTOM - TOP) / 5
    assert "leaves the chart" in text_of(html, ".legend")


def test_a_heat_map_shades_and_labels_the_wrong_cells():
    html = figure(HeatMap("", [[0, 0.5], [None, 0], [0, -2]]))
    assert len(select(html, ".wrong")) == 3
    assert text_of(html, ".value") == "+0.5 NaN -2"


def test_the_contours_of_a_bowl_are_rings_about_its_lowest_point():
    grid = [step / 10 - 1 for step in range(21)]
    drawn = points(contours(tuple(tuple(x * x + (y - 0.5) ** 2 for x in grid) for y in grid)))
    plane = [(2 * (x - LEFT) / (RIGHT - LEFT) - 1, 2 * (BOTTOM - y) / (BOTTOM - TOP) - 1) for x, y in drawn]
    radii = sorted(math.hypot(x, y - 0.5) for x, y in plane)
    assert 1 + sum(outer - inner > 0.02 for inner, outer in zip(radii, radii[1:])) == 8


def test_ticks_are_round():
    assert ticks(-0.06, 1.06) == [0, 0.5, 1]
    assert ticks(0.011, 0.019) == pytest.approx([0.012, 0.014, 0.016, 0.018])


floats = st.lists(st.floats(), max_size=5)
numbers = st.lists(st.floats() | st.none(), max_size=5)
steps = st.lists(st.lists(st.floats() | st.none(), min_size=2, max_size=2), max_size=4)
surfaces = st.lists(st.lists(st.floats(), min_size=3, max_size=3), max_size=3)
any_picture = st.one_of(
    st.builds(Curve, st.just(""), numbers, numbers, numbers),
    st.builds(Trail, st.just(""), steps, steps, st.tuples(*[st.floats()] * 4), surfaces),
    st.builds(Histogram, st.just(""), floats, floats, floats),
    st.builds(HeatMap, st.just(""), st.lists(numbers, max_size=3)),
)


@settings(max_examples=400, derandomize=True, database=None, deadline=None)
@given(any_picture)
def test_any_numbers_give_a_valid_picture(picture):
    for element in ElementTree.fromstring(figure(picture)).iter():
        assert not re.search("nan|inf", " ".join(element.attrib.values()))
