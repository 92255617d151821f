"""An assignment's handout as a page: Markdown as Jupyter reads it, with its maths and images built in."""

import html
import mimetypes
import re
from base64 import b64encode
from pathlib import Path
from urllib.parse import unquote
from xml.etree.ElementTree import tostring

from latex2mathml.converter import convert_to_element
from markupsafe import Markup
from nbconvert.filters.markdown_mistune import IPythonRenderer, MarkdownWithMath

from tensorgrade.errors import UserError
from tensorgrade.outputs.pages.cells import clean
from tensorgrade.outputs.pages.templating import page

# As the sanitizer spells them.
_FORMULA = re.compile(r'<span class="(inline|block)-math">(.*?)</span>', re.DOTALL)
_IMAGE = re.compile(r'(<img(?: [\w-]+="[^"]*")*? src=")(?!data:)([^"]*)')


class _Renderer(IPythonRenderer):
    """Only marks the formulas, since the sanitizer would take MathML out."""

    def inline_math(self, body: str) -> str:
        if re.fullmatch(r"\d[^\\^_=]*[\s–-]", body):  # between two prices
            return super().inline_math(body)
        return f'<span class="inline-math">{html.escape(body)}</span>'

    def block_math(self, body: str) -> str:
        return f'<span class="block-math">{html.escape(body)}</span>'

    def latex_environment(self, name: str, body: str) -> str:
        return self.block_math(rf"\begin{{{name}}}{body}\end{{{name}}}")


def handout_page(title: str, markdown: str, folder: Path) -> str:
    """`folder` holds the images."""
    body = clean(MarkdownWithMath(_Renderer(escape=False, exclude_anchor_links=True)).render(markdown), keep=None)
    body = _IMAGE.sub(lambda image: image[1] + _embedded(unquote(html.unescape(image[2])), folder), body)
    body = _FORMULA.sub(lambda formula: _mathml(html.unescape(formula[2]), formula[1]), body)
    return page("document.html", ("document",), title=title, heading="<h1>" not in body, remark="", body=Markup(body))


def _embedded(name: str, folder: Path) -> str:
    path, kind = folder / name, mimetypes.guess_type(name)[0] or ""
    if not (path.is_file() and path.resolve().is_relative_to(folder.resolve())):
        raise UserError(f"The handout shows the image {name}, which is not in {folder}. Put the file there.")
    if not kind.startswith("image/"):
        raise UserError(f"The handout shows {name}, which is not an image. Use a PNG, JPEG, GIF or SVG file.")
    return f"data:{kind};base64,{b64encode(path.read_bytes()).decode()}"


def _mathml(latex: str, display: str) -> str:
    # The converter does not know aligned.
    known = re.sub(r"(\\(?:begin|end))\{aligned\}", r"\1{align*}", latex)
    try:
        element = convert_to_element(known, display=display)
    except Exception:  # its errors share no base class
        raise UserError(f"The handout has a formula that cannot be read. Check its braces: {latex.strip()}") from None
    return tostring(element, encoding="unicode").replace("&amp;#x", "&#x")  # it writes symbols as references
