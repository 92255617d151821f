"""Choosing the file to grade, among starters, copies, scripts, notebooks and helper modules."""

import ast
import posixpath
import re

from tensorgrade.records.key import Key
from tensorgrade.submissions.documents import describe
from tensorgrade.submissions.entries import Unreadable, is_code, why_left_out
from tensorgrade.submissions.sources import Modules, Shelf, Source, imported_names
from tensorgrade.submissions.statements import Unit

MAX_CANDIDATES = 30
_OLD = re.compile(r"(?<![a-z])(old|backup|bak|checkpoint|draft|scratch|starter|template|original|tests?)(?![a-z])")


def choose(shelf: Shelf, key: Key, explain: bool) -> tuple[Source, list[str]]:
    """The file that answers most tasks, and notes: on unreadable files and, with `explain`, on why it won."""
    paths = [path for path in shelf.files if is_code(path) and not shelf.is_supplied(path)]
    if not paths:  # it may have lost its ending
        paths = [path for path in shelf.files if re.search(r"(^|/)[^./]+$|(?i:\.(txt|json|zip))$", path)]
        paths = [path for path in paths if _mentions(shelf.files[path], key)]
    if not paths:
        raise Unreadable(_nothing_to_grade(shelf.files))
    if len(paths) > 1:
        paths.sort(key=lambda path: (-_mentions(shelf.files[path], key), path.count("/"), path))
    sources: list[Source] = []
    notes = [reason for path, it in shelf.files.items() if (reason := why_left_out(it))]
    for path in paths[:MAX_CANDIDATES]:
        try:
            sources.append(shelf.open(path))
        except Unreadable as error:
            notes += [] if path.endswith("__init__.py") or str(error) in notes else [str(error)]
    if not sources:
        raise Unreadable(notes[0] if notes else _nothing_to_grade(shelf.files))
    if len(sources) == 1:
        return sources[0], notes
    tasks = set(key.starters)
    surveys = {source: _survey(source, Modules(shelf, source), tasks) for source in sources}
    ranks = {source: _rank(source, *surveys[source], key, tasks) for source in sources}
    best, *others = sorted(sources, key=ranks.__getitem__, reverse=True)
    rivals = [other for other in others if other not in surveys[best][1] and attempts(other.units, tasks)]
    if rivals and explain:
        count, rival = len(surveys[best][0]), len(surveys[rivals[0]][0])
        why = f"it answers {count} of the {len(tasks)} tasks, and {rivals[0].path} answers {rival}"
        if count == rival:
            level = next(at for at, (ours, theirs) in enumerate(zip(ranks[best], ranks[rivals[0]])) if ours != theirs)
            why += f" too, but {best.path} {_REASONS[level]}"
        notes.insert(0, f"Graded {best.path}: {why}.")
    return best, notes


_REASONS = (
    "answers more",
    "is more than a use of the others",
    "is not named like a draft",
    "has fewer unfinished parts",
    "is named like the later version",
    "has the assignment's name",
    "imports the others",
    "is nearer the top folder",
    "has more code",
    "comes last by name",
)


def _rank(source: Source, answered: set[str], imported: set[Source], key: Key, tasks: set[str]) -> tuple:
    """One value for each of _REASONS."""
    name = posixpath.basename(source.path).lower()
    builds_on = any(attempts(module.module_units, tasks) for module in imported)
    version = re.search(r"(?:\(|[_ -]v|-)(\d{1,3})\)?\.", name)
    return (
        len(answered),
        builds_on and _adds(source.units, tasks),
        not _OLD.search(source.path.lower()),
        -sum(text.count("raise NotImplementedError") for text in source.document.sources.values()),
        ("final" in name, int(version[1]) if version else 0),
        name.partition(".")[0] == key.name.lower(),
        builds_on,
        -source.path.count("/"),
        source.size,
        source.path,
    )


def _adds(units: list[Unit], tasks: set[str]) -> int:
    """1 if they define an answer, -1 if they only reuse a task's name, as a test or a demonstration may, or else 0."""
    definitions = [unit for unit in units if unit.error or isinstance(unit.node, ast.FunctionDef | ast.ClassDef)]
    if any(attempts(definitions, tasks).values()):
        return 1
    others = [unit for unit in units if unit not in definitions and not re.search("import|lambda", unit.text)]
    return -any(unit.binds(task) for unit in others for task in tasks)


def _survey(source: Source, modules: Modules, tasks: set[str]) -> tuple[set[str], set[Source]]:
    """The tasks that a file answers, itself or through its modules, and those modules."""
    found = [source, *modules.made.values()]
    states: dict[str, bool] = {}
    for current in found:  # grows
        states = attempts(current.units, tasks) | states
        for name in sorted(imported_names(current.units)) if modules.paths else ():
            if modules.find(name) and (place := modules.found[name]) and place[1] and place[1] not in found:
                found.append(place[1])
    return {name for name, finished in states.items() if finished}, set(found[1:])


def attempts(units: list[Unit], tasks: set[str]) -> dict[str, bool]:
    """For each task that the statements define, whether its last definition is more than a stub."""
    states = {}
    for unit in units:
        if isinstance(unit.node, ast.FunctionDef | ast.ClassDef):
            states[unit.node.name] = unit.node.name in tasks and not _is_stub(unit.node)
        elif (unit.node or unit.error) and not isinstance(unit.node, ast.Import | ast.ImportFrom):
            states.update(dict.fromkeys(unit.meant_to_bind, True))
        elif isinstance(unit.node, ast.ImportFrom):
            for name in unit.node.names:
                states.pop(name.asname or name.name, None)
    return {name: finished for name, finished in states.items() if name in tasks}


def _is_stub(node: ast.stmt) -> bool:
    match node:
        case ast.FunctionDef(body=body) | ast.ClassDef(body=body):
            return all(map(_is_stub, body))
        case ast.Expr(ast.Call(ast.Attribute(ast.Call(ast.Name("super"))))):
            return True
    return isinstance(node, ast.Pass | ast.Raise) or isinstance(getattr(node, "value", None), ast.Constant)


def _mentions(content: bytes, key: Key) -> int:
    return sum(name.encode() in content for name in key.starters)


def _nothing_to_grade(files: dict[str, bytes]) -> str:
    if not files:
        return "The submission is empty. Hand in your .py or .ipynb file."
    shown = [f"{path} ({kind})" if (kind := describe(files[path])) else path for path in list(files)[:5]]
    more = f" and {len(files) - 5} more" if len(files) > 5 else ""
    return f"There is no script or notebook to grade, only {', '.join(shown)}{more}. Hand in your .py or .ipynb file."
