"""How each grader is set up and run, and where its scores are read. Every case is worth one point."""

import copy
import json
import shlex
import shutil
import sqlite3
import sys
import textwrap
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

import nbformat

from benchmarks.peers.students import Student

HERE = Path(__file__).resolve().parent
ASSIGNMENT = HERE / "course" / "assignments" / "basics"

Checks = dict[str, list[str]]  # the bodies of each task's tests
Scores = Counter[str]  # points by task


@dataclass
class Grader:
    """Commands run in `folder`, with a peer's environment on the path, and write only to `out` inside it."""

    folder: Path
    checks: Checks
    jobs: int

    def set_up(self, students: list[Student]) -> list[str]:
        """Writes the files, and returns the commands that an instructor runs beforehand. None of it is timed."""
        for student in students:
            self.write(f"submissions/{student.id}.ipynb", nbformat.writes(student.notebook))
        return []

    def reset(self) -> None:
        shutil.rmtree(self.folder / "out", ignore_errors=True)
        (self.folder / "out").mkdir()

    def commands(self, ids: list[str]) -> list[str]:
        """These run `jobs` at a time."""
        raise NotImplementedError

    def scores(self, student: str) -> Scores:
        raise NotImplementedError

    def write(self, name: str, text: str) -> None:
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / name).write_text(text, encoding="utf-8")

    def shares(self, ids: list[str]) -> list[list[str]]:
        return [ids[job :: self.jobs] for job in range(self.jobs)]

    def tests(self, task: str) -> Iterator[tuple[str, str]]:
        """The name and body of each."""
        return ((f"test_{task}_{number}", body) for number, body in enumerate(self.checks[task]))

    def functions(self, tasks: Iterable[str], parameter: str = "", decorator: str = "") -> str:
        return "".join(
            f"{decorator}\ndef {name}({parameter}):\n{textwrap.indent(body, '    ')}\n"
            for task in tasks
            for name, body in self.tests(task)
        )


def _tally(passed: Iterable[str]) -> Scores:
    """From the names of the tests that passed."""
    return Counter(name.removeprefix("test_").rpartition("_")[0] for name in passed)


class Tensorgrade(Grader):
    def commands(self, ids: list[str]) -> list[str]:
        program = Path(sys.executable).with_name("tensorgrade")
        grade = shlex.join([str(program), "grade", str(ASSIGNMENT), "submissions", "--out", "out/graded"])
        return [f'XDG_CACHE_HOME="$PWD/out/cache" {grade}']

    def scores(self, student: str) -> Scores:
        result = json.loads((self.folder / f"out/graded/results/{student}.json").read_bytes())
        return Counter({task["name"]: task["score"] for task in result["tasks"]})


class UnitTests(Grader):
    """A process for each submission, since nothing else keeps one student's code from another's."""

    def set_up(self, students: list[Student]) -> list[str]:
        shutil.copy(HERE / "scripts/loader.py", self.folder)
        self.write("test_basics.py", f"import loader\nglobals().update(loader.load())\n{self.module()}")
        return super().set_up(students)

    def module(self) -> str:
        raise NotImplementedError


class GradescopeUtils(UnitTests):
    def module(self) -> str:
        methods = textwrap.indent(self.functions(self.checks, "self", "@weight(1)"), "    ")
        return (
            "import sys, unittest\n"
            "from gradescope_utils.autograder_utils.decorators import weight\n"
            "from gradescope_utils.autograder_utils.json_test_runner import JSONTestRunner\n"
            f"class Basics(unittest.TestCase):\n{methods}"
            "with open(sys.argv[1], 'w') as results:\n"
            "    JSONTestRunner(stream=results).run(unittest.defaultTestLoader.loadTestsFromTestCase(Basics))\n"
        )

    def commands(self, ids: list[str]) -> list[str]:
        return [f"NOTEBOOK=submissions/{one}.ipynb python -m test_basics out/{one}.json" for one in ids]

    def scores(self, student: str) -> Scores:
        tests = json.loads((self.folder / f"out/{student}.json").read_bytes())["tests"]
        return _tally(test["name"].split()[0] for test in tests if test["score"])


class Pytest(UnitTests):
    def module(self) -> str:
        return self.functions(self.checks)

    def commands(self, ids: list[str]) -> list[str]:
        pytest = "PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 pytest -c /dev/null -p no:cacheprovider --tb=line test_basics.py"
        return [f"NOTEBOOK=submissions/{one}.ipynb {pytest} --junitxml out/{one}.xml || [ $? = 1 ]" for one in ids]

    def scores(self, student: str) -> Scores:
        tests = ElementTree.parse(self.folder / f"out/{student}.xml").iter("testcase")
        return _tally(test.attrib["name"] for test in tests if len(test) == 0)


class Otter(Grader):
    """Without Docker, and through its API, which is faster than `otter run`."""

    def set_up(self, students: list[Student]) -> list[str]:
        shutil.copy(HERE / "scripts/run_otter.py", self.folder)
        for task in self.checks:
            head = f"from otter.test_files import test_case\nOK_FORMAT = False\nname = {task!r}\n"
            self.write(f"tests/{task}.py", head + self.functions([task], task, "@test_case(points=1)"))
        return [*super().set_up(students), "otter generate"]

    def commands(self, ids: list[str]) -> list[str]:
        shares = ([f"submissions/{one}.ipynb" for one in share] for share in self.shares(ids))
        return [shlex.join(["python", "run_otter.py", *notebooks]) for notebooks in shares]

    def scores(self, student: str) -> Scores:
        return Counter(json.loads((self.folder / f"out/{student}.json").read_bytes()))


class Nbgrader(Grader):
    """Each core has its own copy of the course, so that none waits for another's gradebook."""

    STEPS: tuple[str, ...] = ("autograde",)
    PASSED = """
        SELECT base_cell.name FROM grade
        JOIN base_cell ON base_cell.id = grade.cell_id
        JOIN submitted_notebook ON submitted_notebook.id = grade.notebook_id
        JOIN submitted_assignment ON submitted_assignment.id = submitted_notebook.assignment_id
        WHERE submitted_assignment.student_id = ? AND grade.auto_score = 1
    """

    def set_up(self, students: list[Student]) -> list[str]:
        for student in students:
            self.write(f"submitted/{student.id}/basics/basics.ipynb", self.with_tests(student.notebook))
        self.write("course/source/basics/basics.ipynb", self.with_tests(students[0].notebook))
        return ["cd course && nbgrader generate_assignment basics"]

    def with_tests(self, notebook: nbformat.NotebookNode) -> str:
        """nbgrader's tests are cells of the notebook that it hands out."""

        def role(name: str, *, test: bool) -> dict[str, object]:
            fields = {"grade_id": name, "grade": test, "locked": test, "solution": not test, "schema_version": 3}
            return {"nbgrader": fields | ({"points": 1} if test else {})}

        woven = nbformat.v4.new_notebook(metadata=notebook.metadata)
        for cell in copy.deepcopy(notebook.cells):
            woven.cells.append(cell)
            if cell.id in self.checks:
                cell.metadata = role(cell.id, test=False)
                for name, body in self.tests(cell.id):
                    woven.cells.append(nbformat.v4.new_code_cell(body, metadata=role(name, test=True)))
        return nbformat.writes(woven)

    def reset(self) -> None:
        super().reset()
        for job in range(self.jobs):
            shutil.copytree(self.folder / "course", self.folder / f"out/{job}")

    def commands(self, ids: list[str]) -> list[str]:
        steps = " && ".join(f"nbgrader {step} basics" for step in self.STEPS)
        shares = (" ".join(f"../../submitted/{one}" for one in share) for share in self.shares(ids))
        return [
            f"cd out/{job} && mkdir submitted && cp -rl {share} submitted && {steps}"
            for job, share in enumerate(shares)
        ]

    def scores(self, student: str) -> Scores:
        [work] = self.folder.glob(f"out/*/autograded/{student}")
        with closing(sqlite3.connect(work.parents[1] / "gradebook.db")) as gradebook:
            return _tally(name for (name,) in gradebook.execute(self.PASSED, [student]))


class NbgraderWithFeedback(Nbgrader):
    STEPS = ("autograde", "generate_feedback")
