"""Axes and lines in SVG. Colours and strokes come from the style sheet, by class."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

from tensorgrade.records.result import Number

# About the width of a phone's column, so that labels keep their size there.
WIDTH, HEIGHT = 360, 220
LEFT, RIGHT, TOP, BOTTOM = 46, 348, 8, 198
_FAR = 100  # in plot sizes: a point beyond this is drawn here, since browsers drop paths with huge coordinates
_HUGE = 1e300  # sums and differences of numbers up to this cannot overflow

Point = tuple[Number, Number]


def finite(values: Iterable[Number]) -> list[float]:
    """A result that has not been through JSON may still hold NaN where a stored one has None."""
    return [value for value in values if value is not None and abs(value) < _HUGE]


def ticks(low: float, high: float) -> list[float]:
    """Three to six round numbers in a range."""
    rough = (high - low) / 5
    power = 10.0 ** math.floor(math.log10(rough))
    step = power * next(factor for factor in (1, 2, 5, 10, 20) if factor * power >= rough)
    return [index * step for index in range(math.ceil(low / step), math.floor(high / step) + 1)]


def span(values: Iterable[Number], margin: float = 0.0) -> tuple[float, float]:
    """A range that holds the values and is never empty."""
    known = finite(values)
    low, high = min(known, default=0.0), max(known, default=0.0)
    if math.isclose(low, high, rel_tol=1e-6, abs_tol=1e-30):  # equal, as far as float32 can tell
        return low - abs(low) / 10 - 1, high + abs(high) / 10 + 1
    return low - margin * (high - low), high + margin * (high - low)


@dataclass(frozen=True)
class Plot:
    """The part of the plane that is shown."""

    left: float
    right: float
    bottom: float
    top: float

    def x(self, value: float) -> float:
        return LEFT + (RIGHT - LEFT) * max(-_FAR, min(_FAR, (value - self.left) / (self.right - self.left)))

    def y(self, value: float) -> float:
        return BOTTOM - (BOTTOM - TOP) * max(-_FAR, min(_FAR, (value - self.bottom) / (self.top - self.bottom)))

    def line(self, points: Iterable[Point], css_class: str) -> str:
        """A line through the points, with a gap at each one that is not a number."""
        steps, move = [], True
        for x, y in points:
            if x is None or y is None or not math.isfinite(x + y):
                move = True
            else:
                place = f"{self.x(x):.1f} {self.y(y):.1f}"
                steps.append(f"M{place}h0" if move else f"L{place}")  # h0 shows a lone point as a dot
                move = False
        return f'<path class="{css_class}" d="{"".join(steps)}"/>'

    def dots(self, points: Iterable[Point], css_class: str) -> str:
        return self.line((point for dot in points for point in (dot, (None, None))), css_class)

    def frame(self, content: str, *, grid: bool = True) -> str:
        """Labelled axes around the content, which is cut off at their edges."""
        box = LEFT, TOP, RIGHT - LEFT, BOTTOM - TOP
        rules, labels = [], []
        for tick in ticks(self.bottom, self.top):
            rules.append(f"M{LEFT} {self.y(tick):.1f}H{RIGHT}")
            labels.append(f'<text x="{LEFT - 6}" y="{self.y(tick) + 4:.1f}" text-anchor="end">{tick:.5g}</text>')
        for tick in ticks(self.left, self.right):
            rules.append(f"M{self.x(tick):.1f} {TOP}V{BOTTOM}")
            labels.append(f'<text x="{self.x(tick):.1f}" y="{BOTTOM + 16}" text-anchor="middle">{tick:.5g}</text>')
        place = 'x="{}" y="{}" width="{}" height="{}"'.format(*box)
        return (
            f'<path class="grid" d="{"".join(rules) if grid else ""}"/><rect class="axes" {place}/>{"".join(labels)}'
            f'<svg {place} viewBox="{" ".join(map(str, box))}">{content}</svg>'
        )
