"""The notebook loader that pytest and gradescope-utils lack."""

import contextlib
import json
import os
import re
from pathlib import Path
from typing import Any


def load() -> dict[str, Any]:
    """What the notebook named by $NOTEBOOK defines."""
    names: dict[str, Any] = {}
    for cell in json.loads(Path(os.environ["NOTEBOOK"]).read_bytes())["cells"]:
        if cell["cell_type"] == "code":
            with contextlib.suppress(Exception):
                exec(re.sub(r"(?m)^[%!].*", "", "".join(cell["source"])), names)
    return names
