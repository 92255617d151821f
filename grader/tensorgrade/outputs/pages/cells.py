"""Notebook cells as HTML, through nbconvert. It takes half a second to import, so import this module late."""

import logging
from collections.abc import Callable
from functools import cache

import nh3
from markupsafe import Markup
from nbconvert import HTMLExporter
from nbformat import NotebookNode
from nbformat.v4 import new_notebook
from traitlets.config import Config

# What can be shown without a script, best first.
SHOWN_TYPES = ["image/png", "image/jpeg", "image/svg+xml", "text/html", "text/markdown", "text/latex", "text/plain"]


def _keep_attribute(tag: str, name: str, value: str) -> str | None:
    """Images must be embedded, and nothing else may be."""
    if name == "src":
        return value if value.startswith("data:image/") else None
    return None if name == "href" and not value.startswith(("http://", "https://", "mailto:", "#")) else value


def clean(html: object, keep: Callable[[str, str, str], str | None] | None = _keep_attribute) -> str:
    """nbconvert's own sanitizer would take out paragraphs, headings and images too."""
    return nh3.clean(
        str(html),
        attributes=nh3.ALLOWED_ATTRIBUTES | {"span": {"class"}},  # Pygments' colours
        attribute_filter=keep,
        url_schemes={"data", "http", "https", "mailto"},
    )


@cache
def _exporter() -> HTMLExporter:
    log = logging.getLogger(__name__)
    log.setLevel(logging.ERROR)  # it would warn of every plot that has no alternative text
    return HTMLExporter(
        config=Config(NbConvertBase={"display_data_priority": SHOWN_TYPES}),
        template_name="basic",
        filters={"clean_html": clean},
        sanitize_html=True,
        exclude_anchor_links=True,
        exclude_input_prompt=True,
        exclude_output_prompt=True,
        optimistic_validation=True,
        log=log,
    )


def render_cells(cells: list[NotebookNode]) -> Markup:
    html, _ = _exporter().from_notebook_node(new_notebook(cells=cells))
    return Markup(html)
