"""A small course that uses each of the engine's mechanisms, with short time limits."""

from pathlib import Path

COURSE = Path(__file__).parent
TOY = COURSE / "assignments" / "toy"
RIGHT = (COURSE / "reference" / "toy.py").read_text()
