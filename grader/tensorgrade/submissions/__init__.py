"""From the files that a student handed in to the program that a worker runs. Nothing here executes their code."""

from tensorgrade.submissions.documents import decode
from tensorgrade.submissions.entries import Unreadable, is_code
from tensorgrade.submissions.hints import signature_hint
from tensorgrade.submissions.program import load_program
from tensorgrade.submissions.reading import digest, read_beside, read_files

__all__ = ["Unreadable", "decode", "digest", "is_code", "load_program", "read_beside", "read_files", "signature_hint"]
