"""Grades the notebooks on the command line one after another, so that otter is imported only once."""

import json
import sys
from pathlib import Path

from otter.api import grade_submission

for notebook in map(Path, sys.argv[1:]):
    results = grade_submission(str(notebook.resolve()), str(Path("autograder.zip").resolve()), quiet=True)
    scores = {task: file.score for task, file in results.results.items()}
    Path("out", f"{notebook.stem}.json").write_text(json.dumps(scores))
