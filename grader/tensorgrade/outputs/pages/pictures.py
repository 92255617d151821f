"""Pictures as inline SVG. Expected lines are broad and pale and the student's are thin, so none needs colour."""

import math
import struct
import zlib
from base64 import b64encode

from markupsafe import Markup, escape

from tensorgrade.outputs.pages.contours import contours
from tensorgrade.outputs.pages.plot import BOTTOM, HEIGHT, LEFT, RIGHT, TOP, WIDTH, Plot, finite, span
from tensorgrade.records.result import Curve, Gallery, HeatMap, Histogram, Picture, Sample, Trail

_MARGIN = 0.06  # of a range, so that a line at its end is clear of the frame
_OUTLIER = 3  # how many times its own size the expected range may grow each way to show the student's values
_CELL, _LABELLED_CELL = 44, 32  # a heat map's largest cell, and the smallest that holds a number
_LEGEND = '<p class="legend"><span class="expected">expected</span> <span class="actual">yours{}</span></p>'


def figure(picture: Picture) -> Markup:
    kind = ""
    match picture:
        case Curve():
            body = _curve(picture)
        case Trail():
            kind, body = "Path: ", _trail(picture)
        case Histogram():
            kind, body = "Distribution: ", _histogram(picture)
        case HeatMap():
            kind, body = "Wrong cells: ", _heat_map(picture)
        case Gallery():
            body = f'<ul class="gallery">{"".join(map(_sample, picture.samples))}</ul>'
    return Markup(f"<figure><figcaption>{kind}{escape(picture.title)}</figcaption>{body}</figure>")


def _svg(title: str, content: str, height: float = HEIGHT) -> str:
    return (
        f'<svg class="plot" viewBox="0 0 {WIDTH} {height:.0f}" role="img" aria-label="{escape(title)}">{content}</svg>'
    )


def _curve(curve: Curve) -> str:
    # One huge value must not flatten the expected curve.
    low, high = span(curve.expected)
    floor, ceiling = low - _OUTLIER * (high - low), high + _OUTLIER * (high - low)
    actual = finite(curve.actual)
    shown = [max(floor, min(ceiling, value)) for value in actual]
    plot = Plot(*span(curve.x), *span([*curve.expected, *shown], _MARGIN))
    lines = plot.line(zip(curve.x, curve.expected), "expected") + plot.line(zip(curve.x, curve.actual), "actual")
    remark = " (NaN or infinite where there is no line)" if len(actual) < len(curve.actual) else ""
    return _svg(curve.title, plot.frame(lines)) + _LEGEND.format(remark or _off_chart(shown != actual))


def _off_chart(leaves: bool) -> str:
    return " (leaves the chart)" if leaves else ""


def _trail(trail: Trail) -> str:
    plot = Plot(*span(trail.extent[:2]), *span(trail.extent[2:]))
    expected, actual = ([(step[0], step[1]) for step in steps] for steps in (trail.expected, trail.actual))
    inside = [
        (x, y)
        for x, y in actual
        if x is not None and y is not None and plot.left <= x <= plot.right and plot.bottom <= y <= plot.top
    ]
    content = (
        f'<path class="contours" d="{contours(tuple(map(tuple, trail.surface)))}"/>'
        + plot.line(expected, "expected")
        + plot.line(actual, "actual")
        + plot.dots(inside, "steps")
        + plot.dots(expected[:1], "start")
    )
    remark = " (does not move)" if len(set(actual)) == 1 else _off_chart(len(inside) < len(actual))
    return _svg(trail.title, plot.frame(content, grid=False)) + _LEGEND.format(remark + "\N{EM SPACE}● start")


def _histogram(histogram: Histogram) -> str:
    edges = histogram.edges
    plot = Plot(*span(edges), 0, span([0, *histogram.expected, *histogram.actual], _MARGIN)[1])

    def outline(shares: list[float], css_class: str) -> str:
        tops = [(edge, share) for *sides, share in zip(edges, edges[1:], shares) for edge in sides]
        return plot.line([(plot.left, 0), *tops, (plot.right, 0)], css_class)

    content = outline(histogram.expected, "expected area") + outline(histogram.actual, "actual")
    return _svg(histogram.title, plot.frame(content)) + _LEGEND.format("")


def _heat_map(heat_map: HeatMap) -> str:
    rows, columns = len(heat_map.errors), max(map(len, heat_map.errors), default=0)
    if not columns:
        return ""
    size = round(min(_CELL, (RIGHT - LEFT) / columns, (BOTTOM - TOP) / rows), 2)
    left, top = LEFT / 2, 2 * TOP  # room for the indices
    worst = max((abs(error) for row in heat_map.errors for error in finite(row)), default=0.0)
    parts = []
    for row, errors in enumerate(heat_map.errors):
        for column, error in enumerate(errors):
            if error != 0:
                parts.append(_cell(left + column * size, top + row * size, size, error, worst))
    parts += [f'<path class="grid" d="M{left} {top + row * size:g}h{columns * size:g}"/>' for row in range(rows + 1)]
    parts += [f'<path class="grid" d="M{left + at * size:g} {top}v{rows * size:g}"/>' for at in range(columns + 1)]
    every = math.ceil(18 / size)  # an index of two digits is about that wide
    parts += [_label(left + (at + 0.5) * size, top / 2 - 1, str(at)) for at in range(0, columns, every)]
    parts += [_label(left / 2, top + (at + 0.5) * size, str(at)) for at in range(0, rows, every)]
    legend = f"Yours minus expected. The largest gap is {worst:.3g}." if worst else "The gap is NaN or infinite."
    return _svg(heat_map.title, "".join(parts), top + rows * size + 2) + f'<p class="legend">{legend}</p>'


def _cell(x: float, y: float, size: float, error: float | None, worst: float) -> str:
    if error is not None and abs(error) <= worst:
        strength, text = abs(error) / worst, f"{error:+.2g}".replace("e-0", "e-").replace("e+0", "e")
    else:
        strength, text = 1.0, "NaN"
    opacity = 0.2 + 0.4 * strength  # the faintest still shows, and the darkest leaves its number readable
    shade = f'<rect class="wrong" x="{x:g}" y="{y:g}" width="{size}" height="{size}" opacity="{opacity:.2f}"/>'
    return shade + (_label(x + size / 2, y + size / 2, text, "value") if size >= _LABELLED_CELL else "")


def _label(x: float, y: float, text: str, css_class: str = "index") -> str:
    return f'<text class="{css_class}" x="{x:g}" y="{y + 3.5:g}" text-anchor="middle">{text}</text>'


def _sample(sample: Sample) -> str:
    truth, predicted = escape(sample.truth), escape(sample.predicted)
    image = f'<img alt="{truth}" src="data:image/png;base64,{b64encode(_png(sample.width, sample.pixels)).decode()}">'
    return f'<li>{image}<b>{truth}</b><span class="soft">taken for</span> {predicted}</li>'


def _png(width: int, pixels: bytes) -> bytes:
    """An 8-bit grey image, as section 11.2 of the PNG specification lays it out."""

    def chunk(body: bytes) -> bytes:
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    rows = [b"\0" + pixels[start : start + width] for start in range(0, len(pixels), width)]
    header = struct.pack(">IIBBBBB", width, len(rows), 8, 0, 0, 0, 0)
    return (
        b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR" + header) + chunk(b"IDAT" + zlib.compress(b"".join(rows))) + chunk(b"IEND")
    )
