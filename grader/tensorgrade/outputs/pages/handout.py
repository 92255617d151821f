"""An assignment's handout as a page."""

from nbformat.v4 import new_markdown_cell

from tensorgrade.outputs.pages.cells import render_cells
from tensorgrade.outputs.pages.templating import page


def handout_page(title: str, markdown: str) -> str:
    body = render_cells([new_markdown_cell(markdown, id="handout")])
    return page("document.html", ("document",), title=title, heading="<h1>" not in body, remark="", body=body)
