"""From a submission's files to the program that a worker runs."""

import ast
import warnings

from tensorgrade.records.key import Key
from tensorgrade.records.result import Excerpt, plain
from tensorgrade.records.submission import Answer, Program, Statement
from tensorgrade.submissions import layout
from tensorgrade.submissions.choosing import MAX_CANDIDATES, attempts, choose
from tensorgrade.submissions.entries import Unreadable
from tensorgrade.submissions.hints import name_hint, overwritten_hint, signature_hint
from tensorgrade.submissions.slicing import Slicer
from tensorgrade.submissions.sources import Modules, Shelf, Source, imported_names
from tensorgrade.submissions.state import Scope, Step, TooInvolved
from tensorgrade.submissions.statements import Unit
from tensorgrade.submissions.tracing import trace
from tensorgrade.submissions.written import written_answer

# As much as a person will read on a page.
_MAX_SKIPPED, _MAX_NOTES, _MAX_FAULTS = 100, 10, 3
_CODE_LENGTH, _NOTE_LENGTH, _SKIPPED_LENGTH = 20_000, 600, 160


def load_program(files: dict[str, bytes], key: Key, main: str | None = None, *, explain: bool = True) -> Program:
    """Chooses the file to grade, unless `main` names it, and keeps of it what the tasks need.

    `explain` adds a note on why that file was chosen over another.
    """
    shelf = Shelf(files, key.files)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # the parser warns of things such as "\d"
        try:
            source, notes = choose(shelf, key, explain) if main is None else (shelf.open(main), [])
        except Unreadable as error:
            answers = {task.name: Answer() for task in key.tasks}
            return Program(answers=answers, files=dict(key.files), problem=plain(str(error), _NOTE_LENGTH))
        try:
            program = _sliced(Modules(shelf, source), key)
        except (TooInvolved, RecursionError):
            program = _whole(Modules(shelf, source), key)
    program.file = plain(source.path, _NOTE_LENGTH)
    program.sources |= source.document.sources
    program.files = layout.writable(program.files, key.files)
    program.notes = [plain(note, _NOTE_LENGTH) for note in (notes + program.notes)[:_MAX_NOTES]]
    program.answers |= {task.name: _written(task.name, source, shelf) for task in key.tasks if task.written}
    return program


def _sliced(modules: Modules, key: Key) -> Program:
    units, starters = modules.main.units, key.starters
    main, machine = trace(units, modules.find)
    imports, notes = _imports_for_missing(modules, {name for name in starters if name not in main.now})
    if imports:
        main, machine = trace(units + imports, modules.find)
    slicer = Slicer(machine)
    slices = {name: slicer.needs(main, name) for name in starters}
    needed = set().union(*(steps for steps, _ in slices.values()))
    index = {step: at for at, step in enumerate(s for s in main.steps if s in needed and s.unit.marshalled)}
    program = Program(statements=[_statement(step.unit) for step in index], notes=notes)
    scopes = {name: thing.scope for name, thing in machine.modules.items() if thing.kind == "module"}
    for name, (steps, names) in slices.items():
        program.answers[name] = answer = _describe(name, main, steps, key)
        answer.needs = sorted(index[step] for step in steps if step in index)
        answer.uses = [other for other in starters if other != name and other in names]
    program.files = layout.other_files(modules, "\n".join(step.unit.text for step in needed))
    program.files |= layout.stand_ins([step.unit for step in needed], modules, key.packages)
    for name, scope in scopes.items():
        if found := modules.found.get(name):
            program.files[found[0]] = layout.module_file(scope, needed)
            program.sources |= found[1].document.sources if found[1] else {}
    unneeded = [step.unit for scope in scopes.values() for step in scope.steps if step not in needed]
    program.skipped = _skipped(unneeded, key)
    faults = [unit.fault for unit in unneeded if unit.is_broken][:_MAX_FAULTS]
    program.notes += [f"No task needs the code that has this fault. {fault}" for fault in faults]
    return program


def _whole(modules: Modules, key: Key) -> Program:
    """Every statement, for a program that is too involved to slice."""
    units = modules.main.units
    statements = [_statement(unit) for unit in units if unit.marshalled]
    faults = [unit.fault for unit in units if unit.fault][:_MAX_FAULTS]
    return Program(
        statements=statements,
        answers={name: Answer(needs=list(range(len(statements))), faults=faults) for name in key.starters},
        files=layout.other_files(modules, "\n".join(modules.main.document.sources.values()), all_modules=True),
        notes=["This file is too involved to tell what each task needs, so all of it was run."],
    )


def _imports_for_missing(modules: Modules, missing: set[str]) -> tuple[list[Unit], list[str]]:
    """Imports for the tasks that only another file, or a %%writefile cell, answers."""
    imports, notes = [], []
    paths = dict.fromkeys([*modules.paths, *modules.shelf.opened] if missing else ())
    nearby = [path for path in paths if path.startswith(modules.folder) and path != modules.main.path]
    for path in nearby[:MAX_CANDIDATES]:
        if modules.shelf.is_supplied(path) or not (source := modules.open(path)):
            continue
        tasks = [task for task, finished in attempts(source.module_units, missing).items() if finished]
        if tasks:
            module = modules.adopt(path, source)
            missing = missing.difference(tasks)
            imports += [_import(module, task) for task in tasks]
            notes.append(f"Taken from {source.path}, since {modules.main.path} has none: {', '.join(tasks)}.")
            if path in modules.made and module not in imported_names(modules.main.units):
                # The cell was never run as a module, so it may lean on the notebook's imports.
                source.module_units = [_import("__main__", "*"), *source.module_units]
    return imports, notes


def _import(module: str, name: str) -> Unit:
    return Unit("<import>", 1, "", ast.fix_missing_locations(ast.ImportFrom(module, [ast.alias(name)], 0)))


def _describe(name: str, main: Scope, steps: set[Step], key: Key) -> Answer:
    ordered = sorted(steps, key=lambda step: -step.time)
    answer = Answer(faults=[step.unit.fault for step in ordered if step.unit.fault][:_MAX_FAULTS])
    defining = [step.unit for step in ordered if any(it.step is step for it in step.scope.history.get(name, ())[-3:])]
    defining.sort(key=lambda unit: isinstance(unit.node, ast.ImportFrom))
    if overwritten := _overwritten(name, main):
        unit, culprit = overwritten
        answer.code = Excerpt(unit.file, unit.line, plain(unit.text, _CODE_LENGTH))
        hint = overwritten_hint(name, culprit)
    elif defining:
        unit = defining[0]
        answer.code = Excerpt(unit.file, unit.line, plain(unit.text, _CODE_LENGTH))
        hint = signature_hint(unit.node, key.starters[name]) if unit.node else ""
    else:
        defined = [it for it, things in main.now.items() if any(one.kind in ("function", "class") for one in things)]
        hint = name_hint(name, [step.unit for step in main.steps], defined, key.starters)
    answer.hint = plain(hint, _NOTE_LENGTH)
    return answer


def _overwritten(name: str, main: Scope) -> tuple[Unit, Unit] | None:
    """A task's last `def` or `class`, and a later statement that gives its name to what is not the student's code."""
    history = main.history.get(name, [])
    definitions = [it for it in history if isinstance(it.step.unit.node, ast.FunctionDef | ast.ClassDef)]
    if not definitions:
        return None
    definition, last = definitions[-1].step, history[-1]
    if last.step is not definition and last.step.unit.marshalled:
        is_code = any(thing.kind in ("function", "class") for thing in last.things)
        return None if is_code else (definition.unit, last.step.unit)
    stars = [step.unit for step, source in main.wildcards if step.time > definition.time and source is None]
    return next(((definition.unit, star) for star in stars if isinstance(star.node, ast.ImportFrom)), None)


def _written(task: str, chosen: Source, shelf: Shelf) -> Answer:
    for source in dict.fromkeys([chosen, *shelf.opened.values()]):
        if excerpt := written_answer(task, source.document):
            return Answer(code=Excerpt(excerpt.file, excerpt.line, plain(excerpt.text, _CODE_LENGTH)))
    return Answer()


def _statement(unit: Unit) -> Statement:
    return Statement(unit.marshalled, unit.file, unit.line, unit.text)


def _skipped(units: list[Unit], key: Key) -> list[Excerpt]:
    """Leaves out what does nothing when it runs, and what the starter came with."""
    shown: dict[tuple[str, int], Excerpt] = {}
    for unit in units:
        match unit.node:
            case ast.FunctionDef() | ast.ClassDef() | ast.Pass() | ast.Expr(ast.Constant(str())):
                continue
        first, more, _ = unit.text[: 2 * _SKIPPED_LENGTH].strip().partition("\n")
        if len(shown) < _MAX_SKIPPED and "tensorgrade" not in first and first not in ("", *key.imports.split("\n")):
            text = plain(first + " …" * len(more), _SKIPPED_LENGTH)
            shown[unit.file, unit.line] = Excerpt(unit.file, unit.line, text)
    return list(shown.values())
