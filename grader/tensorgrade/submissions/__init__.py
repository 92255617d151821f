"""From the files that a student handed in to the program that a worker runs. Nothing here executes their code."""

from tensorgrade.submissions.documents import read_notebook
from tensorgrade.submissions.program import load_program
from tensorgrade.submissions.reading import Unreadable, digest, read_beside, read_files

__all__ = ["Unreadable", "digest", "load_program", "read_beside", "read_files", "read_notebook"]
