"""The files to lay out beside a program: the needed part of each helper module, and data that needed code names."""

import ast
import posixpath
import re
from importlib.resources import files as package_files

from tensorgrade.submissions.entries import is_code, why_left_out
from tensorgrade.submissions.sources import Modules
from tensorgrade.submissions.state import Scope, Step
from tensorgrade.submissions.statements import Unit

_IMPORTS_BY_TEXT = re.compile(r"import_module|__import__|spec_from_file|runpy|exec\(")
_DISPLAYS = re.compile(r"(tqdm|matplotlib|seaborn|wandb)\b(?!\.contrib)")
_MAX_NAME = 255  # bytes in one part of a path, on common file systems

# A helper module runs as the main file does, one statement at a time, so that a fault in one stays there.
_MODULE = """\
def _run_statements(statements, optional, module):
    import marshal

    failed = {{}}
    for code, names in statements:
        try:
            exec(marshal.loads(code), module)
        except (Exception, SystemExit) as error:
            if optional and isinstance(error, ImportError):
                raise
            failed.update(dict.fromkeys(names, error))

    def __getattr__(name):
        raise failed.get(name) or AttributeError(f"module {{module['__name__']!r}} has no attribute {{name!r}}")

    if failed:
        module.setdefault("__getattr__", __getattr__)
    if "__all__" in module:
        module["__all__"] = [name for name in module["__all__"] if name in module or "__path__" in module]


_run_statements({statements!a}, {optional}, globals())
"""


def module_file(scope: Scope, needed: set[Step]) -> bytes:
    bound: dict[Step, list[str]] = {step: [] for step in scope.steps if step in needed and step.unit.marshalled}
    for name, history in scope.history.items():
        for binding in history:
            bound.get(binding.step, []).append(name)
    statements = [(step.unit.marshalled, names) for step, names in bound.items()]
    return _MODULE.format(statements=statements, optional=scope.optional).encode()


def other_files(modules: Modules, code: str, *, all_modules: bool = False) -> dict[str, bytes]:
    """Files whose name, or whose folder's name, stands in a string of the code."""
    main, folder = modules.main, modules.folder
    files = {path.removeprefix(folder): content for path, content in modules.shelf.files.items() if path != main.path}
    files |= {path: text.encode(errors="replace") for path, text in main.document.made.items()}
    if not files:
        return {}
    words = set(re.findall(r"\w+", " ".join(re.findall(r"""["'][^"'\n]{1,300}["']""", code))))
    all_modules = all_modules or _IMPORTS_BY_TEXT.search(code) is not None

    def wanted(path: str) -> bool:
        if is_code(path):
            return all_modules and path.endswith(".py")
        named = [posixpath.splitext(posixpath.basename(path))[0], *path.split("/")[:-1]]
        return any(words.issuperset(re.findall(r"\w+", name)) for name in named)

    return {path: content for path, content in files.items() if wanted(path) and not why_left_out(content)}


def stand_ins(units: list[Unit], modules: Modules, installed: list[str]) -> dict[str, bytes]:
    """Modules that do nothing, so that a progress bar or a plot inside an answer needs no package."""
    names: set[str] = set()
    for unit in units:
        for node in ast.walk(unit.node) if unit.node and _DISPLAYS.search(unit.text) else ():
            if isinstance(node, ast.Import):
                names.update(name.name for name in node.names)
            elif isinstance(node, ast.ImportFrom) and node.module:
                names.add(node.module)
    found: dict[str, bytes] = {}
    for steps in (name.split(".") for name in names if _DISPLAYS.match(name)):
        if steps[0] not in installed and not modules.find(steps[0]):
            code = package_files("tensorgrade.submissions").joinpath("stand_in.py").read_bytes()
            found |= {"/".join([*steps[:end], "__init__.py"]): code for end in range(1, len(steps) + 1)}
    return found


def writable(files: dict[str, bytes], supplied: dict[str, bytes]) -> dict[str, bytes]:
    """Adds the assignment's files, and drops what no file system could hold beside the others."""
    folders = {path[: slash.start()] for path in files | supplied for slash in re.finditer("/", path)}
    return {
        path: content
        for path, content in files.items()
        if path not in folders
        and all(0 < len(step.encode(errors="replace")) <= _MAX_NAME for step in path.split("/"))
        and not any(path.startswith(f"{name}/") for name in supplied)
    } | supplied
