"""Finding a written answer, which follows the label that the starter has for it."""

import re
from itertools import takewhile

from tensorgrade.records.result import Excerpt
from tensorgrade.submissions.documents import Document

# A string, or else comment lines up to the two blank lines that come before the starter's next task.
_IN_CODE = re.compile(r"""(?:\s|#[ \t]*\n)*(\"\"\"|''')(?P<string>[\s\S]*?)\1|(?P<comment>.*(?:\n\n?[ \t]*#.*)*)""")


def written_answer(task: str, document: Document) -> Excerpt | None:
    label = re.compile(rf"Your answer to {re.escape(task)}:\*{{0,2}}", re.IGNORECASE)
    for file, text in (document.prose | document.sources).items():
        if not (found := label.search(text)):
            continue
        rest = text[found.end() :]
        if file in document.prose:
            answer = "\n\n".join([rest, *_continued(file, document)])
        else:
            block = _IN_CODE.match(rest)
            assert block is not None
            answer = block["string"] or re.sub(r"(?m)^[ \t]*# ?", "", block["comment"] or "")
        if answer.strip():
            return Excerpt(file, 1 + text.count("\n", 0, found.start()), answer.strip())
    return None


def _continued(file: str, document: Document) -> list[str]:
    """The Markdown cells that directly follow one, up to the next heading or label."""
    start = int(file.removeprefix("cell ")) + 1
    following = (document.prose.get(f"cell {number}", "#") for number in range(start, start + len(document.prose)))
    return list(takewhile(lambda text: not text.startswith(("#", "**Your answer")), following))
