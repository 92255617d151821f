"""The scripts and workflows that install and run the grader on another machine."""

import re
from importlib.metadata import packages_distributions
from pathlib import Path

from tensorgrade.records.key import Key

TEMPLATES = Path(__file__).with_name("templates")
CPU_INDEX = "https://download.pytorch.org/whl/cpu"  # the default build for Linux brings gigabytes of CUDA


def filled(template: str, key: Key, **values: object) -> str:
    """Each @name@ is replaced. Shell and workflow files have their own uses for the usual `$` and braces."""
    values |= {"cpu_index": CPU_INDEX, "packages": " ".join(_distributions(key))}
    text = (TEMPLATES / template).read_text(encoding="utf-8")
    return re.sub(r"(?m) +$", "", re.sub(r"@(\w+)@", lambda match: str(values[match[1]]), text))


def _distributions(key: Key) -> list[str]:
    """What pip calls the packages that the assignment imports. Those of the standard library drop out."""
    known = packages_distributions() if key.packages else {}
    return sorted({name for package in key.packages for name in known.get(package.partition(".")[0], [])})
