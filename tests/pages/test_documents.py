import base64
import json

import pytest

from pages.made_up import MARKUP, select, text_of
from support import write_files
from tensorgrade.errors import UserError
from tensorgrade.outputs.pages import handout_page, work_page

GIF = "R0lGODlhAQABAIAAAAAAAP///yH5BAEAAAAALAAAAAABAAEAAAIBRAA7"


def code(source="answer = 42", **fields):
    return {"cell_type": "code", "source": source, "metadata": {}, "outputs": [], "execution_count": 1} | fields


def markdown(source, **fields):
    return {"cell_type": "markdown", "source": source, "metadata": {}} | fields


def shown(data):
    return {"output_type": "display_data", "data": data, "metadata": {}}


def notebook(*cells, **fields):
    return json.dumps({"nbformat": 4, "nbformat_minor": 5, "metadata": {}, "cells": cells} | fields)


WIDGET = shown({"application/vnd.jupyter.widget-view+json": {"model_id": "a"}, "text/plain": "50%"})
ODD_NOTEBOOKS = {
    "widgets without state": notebook(
        code(outputs=[WIDGET]), metadata={"widgets": {"application/vnd.jupyter.widget-state+json": {"a": {}}}}
    ),
    "repeated and malformed ids": notebook(code(id="a"), code(id="a"), code(id="a b")),
    "ids in format 4.0": notebook(code(id="a"), nbformat_minor=0),
    "no metadata, outputs or version": json.dumps({"cells": [{"cell_type": "code", "source": ["answer = ", "42"]}]}),
    "no cell type": notebook({"source": "answer = 42"}),
    "damaged neighbours": notebook(code(None), code([1]), 7, code(outputs=[3, shown({"text/plain": 1}), {}])),
    "version as text": notebook(code(), nbformat_minor="5"),
    "version 5": notebook(code(), nbformat=5),
    "version 3": json.dumps(
        {"nbformat": 3, "worksheets": [{"cells": [{"cell_type": "code", "input": "answer = 42"}]}]}
    ),
    "byte order mark": "\ufeff" + notebook(code()),
    "half an emoji": notebook(code(), markdown("\ud83d"), code("\ud83d", outputs=[{"text": "\ud83d"}])),
    "source hidden by metadata": notebook(code(metadata={"transient": {"remove_source": True}})),
    "a lost attachment": notebook(markdown("![](attachment:a.png) ![][b]\n\n[b]: attachment:b.png"), code()),
    "an unclosed tag above": notebook(markdown("<textarea>"), markdown("<!--"), code()),
    "another language": notebook(code("%%R\n1"), code(), metadata={"language_info": {"name": 7}}),
}


@pytest.mark.parametrize("kind", ODD_NOTEBOOKS)
def test_an_odd_notebook_is_shown(kind):
    html = work_page(ODD_NOTEBOOKS[kind], "Work.IPYNB")
    assert "answer = 42" in text_of(html.encode(), ".code_cell")


@pytest.mark.parametrize("text", ["", "[]", "{}", "<html>", '{"cells": [{"source": "cut', "[" * 5000], ids=range(6))
def test_what_is_no_notebook_is_shown_as_text(text):
    html = work_page(text, "work.ipynb")
    assert text_of(html, ".listing") == text
    assert "shown as text" in text_of(html, ".note")


def test_answers_plots_and_prints_are_kept():
    outputs = [
        shown({"image/png": GIF + "\n", "text/plain": "<Figure>"}),
        {"output_type": "stream", "name": "stderr", "text": ["10%\r", "100%\r\n"]},
        {"output_type": "error", "traceback": ["\x1b[31mValueError\x1b[0m: no"]},
        shown({"text/html": "<table><tr><th>loss</th></tr></table>"}),
    ]
    pasted = markdown("It is **steep**. ![](attachment:my%20plot.gif)", attachments={"my plot.gif": {"image/gif": GIF}})
    html = work_page(notebook(pasted, markdown(f"![](data:image/gif;base64,{GIF})"), code(outputs=outputs)), "w.ipynb")
    assert text_of(html, "strong") == "steep"
    assert [GIF in image["src"] for image in select(html, "img")] == [True] * 3
    assert text_of(html, ".output") == "100% ValueError: no loss"


def test_a_script_is_highlighted():
    html = work_page("import torch\r\nx = '<b>'\r\n", "work.py")
    assert text_of(html, ".listing") == "import torch x = '<b>'"
    assert text_of(html, ".k") == "import"


def test_nothing_in_a_notebook_runs_or_fetches(show):
    html = MARKUP + '<meta http-equiv="refresh" content="0;url=planted.html"><link rel="stylesheet" href="planted.css">'
    html += '<iframe src="planted.html"></iframe><a href="javascript:window.ran=1">link</a>\n\n![](planted.png)'
    svg = '<svg xmlns="http://www.w3.org/2000/svg" onload="window.ran=1"/>'
    forms = {"text/html": html, "text/markdown": html, "text/plain": html, "text/latex": html, "image/svg+xml": svg}
    forms |= {"application/javascript": "window.ran=1"}
    outputs = [shown({kind: content}) for kind, content in forms.items()]
    text = notebook(markdown(html), code(html, outputs=outputs), {"cell_type": "raw", "source": html})
    page = work_page(text, MARKUP + ".ipynb")
    assert not select(page, "main :is(script, meta, link, iframe, [onerror], [href])")
    assert show(page).evaluate("window.ran") is None


def test_a_handout_has_one_heading_and_its_tables_and_code(tmp_path):
    body = "σ(x) < 1\n\n| a | b |\n|---|---|\n| 1 | 2 |\n\n```python\nreturn x\n```\n"
    html = handout_page("Activations", body, tmp_path)
    assert [text_of(html, part) for part in ("h1", "p", "td", ".k")] == ["Activations", "σ(x) < 1", "1 2", "return"]
    assert text_of(handout_page("Activations", "# Bends\n" + body, tmp_path), "h1") == "Bends"


def test_a_very_long_notebook_is_cut_and_says_so():
    html = work_page(notebook(*[markdown("word " * 5000)] * 40), "work.ipynb")
    assert text_of(html, ".note") == "Only the first 25 of 40 cells are shown."


def test_unreadable_work_has_a_page():
    assert "nothing to show" in text_of(work_page("", ""))


def test_a_notebook_under_another_name_is_shown_as_one():
    assert text_of(work_page(notebook(code()), "work.ipynb.txt"), ".code_cell") == "answer = 42"


def test_a_handout_shows_maths_and_leaves_code_and_prices_alone(tmp_path):
    aligned = r"\begin{aligned} a &= b \\ c &= d \end{aligned}"
    text = f"$x_i * y_j * \\sigma \\text{{<b>}}$\n\n$$\n{aligned}\n$$\n\n`$a$` costs $5 or $6.<!-- private -->"
    html = handout_page("Sums", text, tmp_path)
    assert [math["display"] for math in select(html, "math")] == ["inline", "block"]
    assert (len(select(html, "msub")), len(select(html, "mtr")), text_of(html, "mtext")) == (2, 2, "<b>")
    assert "σ" in text_of(html, "mi") and "$a$ costs $5 or $6." in text_of(html) and "private" not in html
    with pytest.raises(UserError, match=r"formula .*x\^"):
        handout_page("Sums", "$x^$", tmp_path)


def test_a_handout_holds_its_images(tmp_path):
    write_files(tmp_path, {"figures/a dot.gif": base64.b64decode(GIF)})
    html = handout_page("Dots", '![a](figures/a%20dot.gif) <img width=9 src="figures/a dot.gif"> `![](no)`', tmp_path)
    assert [image["src"] for image in select(html, "img")] == [f"data:image/gif;base64,{GIF}"] * 2


@pytest.mark.parametrize("name", ["gone.png", "../outside.png", "https://example.org/a.png", "spec.py"])
def test_a_handouts_image_must_be_one_in_its_folder(tmp_path, name):
    write_files(tmp_path, {"outside.png": "", "hw/spec.py": ""})
    with pytest.raises(UserError, match=f"{name}, which is not"):
        handout_page("Dots", f"![]({name})", tmp_path / "hw")
