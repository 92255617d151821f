"""Released notebooks in a real kernel."""

import ast
import time

import nbformat
import pytest
from jupyter_client.manager import start_new_kernel

from support import reference, results, tensorgrade, write_files
from tensorgrade.compile.build import compile_assignment
from tensorgrade.course import BUNDLED, KIT_KEY, Source, assignments
from tensorgrade.judge.grade import judge
from tensorgrade.records.key import encode_key, read_key
from tensorgrade.student.kit import release
from tensorgrade.submissions import load_program
from toy import RIGHT


class Kernel:
    def __init__(self):
        self.manager, self.client = start_new_kernel(startup_timeout=300)

    def enter(self, folder):
        """As good as a new kernel there, without importing torch again."""
        assert self.run(f"%reset -f\nimport os; os.chdir({str(folder)!r}); del os") == []

    def run(self, code, on_output=lambda: None):
        outputs = []

        def keep(message):
            if message["msg_type"] in ("display_data", "execute_result", "stream", "error"):
                outputs.append(nbformat.v4.output_from_msg(message))
                on_output()

        self.client.execute_interactive(code, output_hook=keep, timeout=600, stop_on_error=False)
        return outputs

    def run_all(self, notebook):
        """The first line of what each cell shows."""
        for cell in notebook.cells:
            if cell.cell_type == "code":
                cell.outputs = self.run(cell.source)
        outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
        assert all("text/html" in output.get("data", {}) for output in outputs), outputs
        return [output.data["text/plain"].splitlines()[0] for output in outputs]


@pytest.fixture(scope="module")
def kernel():
    kernel = Kernel()
    yield kernel
    kernel.client.stop_channels()
    kernel.manager.shutdown_kernel(now=True)


def solve(notebook, key, solutions):
    """Puts each task's solution in its cell, and their helpers under the imports."""
    parts = {getattr(node, "name", node): ast.unparse(node) for node in ast.parse(solutions).body}
    cells = {cell.source: cell for cell in notebook.cells}
    for name, starter in key.starters.items():
        cells[starter].source = parts.pop(name)
    cells[key.imports.strip()].source = "\n".join(parts.values())
    return notebook


@pytest.mark.parametrize("bundled", assignments(BUNDLED), ids=lambda source: source.name)
def test_it_runs_blank_and_solved_and_earns_full_marks(bundled, kernel, warm_server, tmp_path):
    key = compile_assignment(bundled, 1)
    release(Source(write_files(tmp_path, {KIT_KEY: encode_key(key)})), tmp_path / "kit")
    notebook = nbformat.read(tmp_path / "kit" / f"{key.name}.ipynb", 4)
    kernel.enter(tmp_path / "kit")
    blank = kernel.run_all(notebook)
    assert [line.split("  ")[:2] for line in blank] == [[f"– {name}", "Not written yet"] for name in key.starters]
    kernel.enter(tmp_path / "kit")
    solved = kernel.run_all(solve(notebook, key, reference(key.name)))
    assert [line.split("  ")[:2] for line in solved] == [[f"✓ {name}", "Passed"] for name in key.starters]
    program = load_program({"saved.ipynb": nbformat.writes(notebook).encode()}, key)
    result = judge(key, program, warm_server, "student")
    assert result.secret and result.score == result.max_score
    assert (result.notes, result.skipped) == ([], [])


def test_grade_takes_a_saved_notebook_with_its_checks(kit, source, kernel, tmp_path):
    notebook = solve(nbformat.read(kit / "toy.ipynb", 4), read_key(kit / KIT_KEY), RIGHT)
    kernel.enter(kit)
    kernel.run_all(notebook)
    write_files(tmp_path, {"class/ada.ipynb": nbformat.writes(notebook).encode()})
    tensorgrade("grade", source.folder, tmp_path / "class", "--out", tmp_path / "out")
    assert [task["score"] for task in results(tmp_path / "out")["ada"]["tasks"]] == [2, 4, 1, 1, None]


def test_a_trace_quotes_the_students_cells(kit, kernel):
    kernel.enter(kit)
    kernel.run("import tensorgrade\n%env UNUSED=1\ndef helper(x):\n    return x.nothing  # <b>")
    kernel.run("def squash(x):\n    return helper(x)")
    (output,) = kernel.run("tensorgrade.check(squash)")
    where = " ".join(output.data["text/plain"].partition("Where")[2].partition("Input")[0].split())
    first, second = (part.partition("], ")[2] for part in where.split("In [")[1:])
    assert (first, second) == ("line 2: return helper(x) ", "line 4: return x.nothing # <b>")
    assert "# &lt;b&gt;" in output.data["text/html"] and "Your code" in output.data["text/html"]
    (error,) = kernel.run("tensorgrade.check(helper)")
    assert error.traceback == [
        "tensorgrade: toy has no task named helper. Its tasks are squash, moments, noise, Average."
    ]


def test_a_check_can_be_interrupted(kit, kernel):
    kernel.enter(kit)
    code = """
import tensorgrade, time, torch
def squash(x):
    print("started", flush=True)
    time.sleep(300)
before = torch.get_rng_state()
tensorgrade.check(squash)"""
    interrupts = iter([kernel.manager.interrupt_kernel])
    outputs = kernel.run(code, on_output=lambda: next(interrupts, time.time)())
    assert outputs[-1].ename == "KeyboardInterrupt"
    assert kernel.run("assert torch.equal(before, torch.get_rng_state()) and torch.zeros(1).sigmoid()") == []


def test_the_set_up_cell_in_an_imitation_of_colab(kit, kernel, tmp_path):
    """Colab's upload dialog and %pip are stood in for. The rest is real."""
    (wheel,) = kit.glob("*.whl")
    colab = {
        "google/__init__.py": "",
        "google/colab/__init__.py": "",
        "google/colab/files.py": f"""
            import shutil
            chosen = [{str(kit / KIT_KEY)!r}, {str(wheel)!r}]
            def upload():
                shutil.copy(chosen.pop(), ".")  # the student picks one of the two at first
        """,
    }
    content = write_files(tmp_path / "content", colab)
    kernel.enter(content)
    kernel.run("""
import glob, sys
sys.path.insert(0, ".")
import google.colab
get_ipython().register_magic_function(lambda line: print("pip", glob.glob(line.split()[-1])), magic_name="pip")""")
    set_up = nbformat.read(kit / "toy.ipynb", 4).cells[1].source
    first, again = ("".join(output.text for output in kernel.run(set_up)) for _ in range(2))
    kernel.run("del sys.modules['google.colab'], sys.path[0]")
    assert first.count("Choose two files") == 2 and again == f"pip ['./{wheel.name}']\n"
    assert (content / "data/offsets.txt").read_text() == "1.0\n"
    assert "Passed" in kernel.run(f"{RIGHT}\ntensorgrade.check(squash)")[0].data["text/plain"]
