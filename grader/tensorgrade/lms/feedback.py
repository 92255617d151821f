"""The students' pages in one zip, laid out as Moodle takes feedback files where the work came from Moodle."""

import io
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

from tensorgrade.lms.tables import folded
from tensorgrade.records.result import Result


def for_moodle(results: Sequence[Result]) -> bool:
    return any("moodle" in result.aliases for result in results)


def feedback_zip(results: Sequence[Result], page: Callable[[str], Path]) -> bytes:
    with ZipFile(content := io.BytesIO(), "w", ZIP_DEFLATED) as archive:
        for result in results:
            path = page(result.student)
            archive.writestr(_member(result, path.name), path.read_bytes())
    return content.getvalue()


def _member(result: Result, file: str) -> str:
    # Moodle splits the folder's name at underscores, goes by the number, and skips names that start with . or ~.
    name = re.sub(r"[\W_]+", " ", result.name).strip()
    if "moodle" in result.aliases:
        return f"{name or 'Participant'}_{result.aliases['moodle']}_assignsubmission_file_/feedback.html"
    return f"{name}_{file}" if folded(name) not in ("", folded(result.student)) else file
