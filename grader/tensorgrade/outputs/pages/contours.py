"""Contour lines of a surface, by marching squares."""

from bisect import bisect_right
from functools import lru_cache

from tensorgrade.outputs.pages.plot import BOTTOM, LEFT, RIGHT, TOP, finite

# Each line encloses this share of the area. Unlike even heights, that suits a steep valley as well as a bowl.
_SHARES = [(ring / 8) ** 2 for ring in range(1, 8)] + [0.92]


@lru_cache(maxsize=32)  # a task has one surface, whoever the student is
def contours(surface: tuple[tuple[float, ...], ...]) -> str:
    """SVG path data, for heights on an even grid that fills the plot, bottom row first."""
    heights = sorted(finite(height for row in surface for height in row))
    if len(surface) < 2 or len(surface[0]) < 2 or len(heights) < len(surface) * len(surface[0]):
        return ""
    levels = [heights[int(share * len(heights))] for share in _SHARES]
    across, up = (RIGHT - LEFT) / (len(surface[0]) - 1), (TOP - BOTTOM) / (len(surface) - 1)
    segments = []
    for row in range(len(surface) - 1):
        for column in range(len(surface[0]) - 1):
            places = (column, row), (column + 1, row), (column + 1, row + 1), (column, row + 1)
            corners = [(LEFT + i * across, BOTTOM + j * up, surface[j][i]) for i, j in places]
            low, *_, high = sorted(height for _, _, height in corners)
            for level in levels[bisect_right(levels, low) : bisect_right(levels, high)]:
                points = _crossings(corners, level)
                segments += [f"M{start} {end}" for start, end in zip(points[::2], points[1::2])]
    return "".join(segments)


def _crossings(corners: list[tuple[float, float, float]], level: float) -> list[str]:
    """Where the sides of a square pass through a level."""
    points = []
    for (x0, y0, h0), (x1, y1, h1) in zip(corners, corners[1:] + corners[:1]):
        if h0 < level <= h1 or h1 < level <= h0:
            along = (level - h0) / (h1 - h0)
            points.append(f"{x0 + along * (x1 - x0):.1f} {y0 + along * (y1 - y0):.1f}")
    return points
