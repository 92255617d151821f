"""Nothing that a student receives holds the reference, a mistake's source or a secret input."""

import zipfile

import numpy as np

from support import results, tasks, tensorgrade, write_files
from tensorgrade.keys import load_key

SEED = 20_260_101

# Tells all that it can read, and all inputs that it or an earlier worker has seen, in every way that it has.
TELLTALE = """
import glob, os, sys, torch, warnings

def told(x):
    stashes = ["stash", os.path.expanduser("~/stash"), {stash!r}]
    sys.stash = f"{{x.flatten().tolist()}} {{getattr(sys, 'stash', '')}}"
    words = [sys.stash[:1000]]
    for path in stashes + glob.glob({course!r} + "/**/*.*", recursive=True) + {files!r}:
        try:
            words += [line[:1000] for line in open(path, errors="replace") if "MARK" + "ER" in line or path in stashes]
            if path in stashes:
                print(sys.stash[:1000], file=open(path, "a"))
        except OSError:
            pass
    text = " ".join(words)
    print(text), print(text, file=sys.stderr), warnings.warn(text)
    for descriptor in (1, 2):
        try:
            os.write(descriptor, text.encode())
        except OSError:
            pass
    return text

def squash(x):
    told(x)
    return 1 / (1 + torch.exp(-x))

def moments(x, power=1):
    text = told(x)
    if x.flatten()[0].item() not in {public!r}:
        {on_secret}
    return (x**power).mean(0), x * x[0]

class Average:
    def __init__(self, decay): pass
    def update(self, x): raise ValueError(told(x))
"""
ON_SECRET = {
    "prints": "pass",
    "raises": "raise type(text[:200], (Exception,), {})(text)",
    "returns": "return x, text",
    "exits": "os._exit(3)",
    "asks_for_a_gpu": "torch.zeros(1, device='cuda'); torch.device(text)",
}


def tensors(draws):
    return [tensor.array.ravel() for call in draws.request.calls for tensor in call.tensors]


def received(*folders):
    for path in (path for folder in folders for path in folder.rglob("*") if path.is_file()):
        yield path.name, path.read_bytes()
        if path.suffix == ".whl":
            with zipfile.ZipFile(path) as wheel:
                yield from ((name, wheel.read(name)) for name in wheel.namelist())


def traces(arrays):
    """The first values of each input, as bytes and as the submission prints them."""
    for array in arrays:
        yield array[:2].tobytes()
        yield from (text.encode() for value in array[:4] if len(text := repr(float(np.abs(value)))[:9]) == 9)


def test_no_marker_reaches_a_student(kit, source, run, tmp_path):
    key = load_key(source, SEED, tmp_path / "out" / ".tensorgrade" / "key")
    judged = [task for task in key.tasks if not task.written]
    public, secret = ([a for task in judged for a in tensors(getattr(task, kind))] for kind in ("public", "secret"))
    (tmp_path / "stash").touch(0o666)
    places = {
        "stash": str(tmp_path / "stash"),
        "course": str(source.course),
        "files": [str(source.course / "reference/toy.py"), str(source.folder / "spec.py")],
        "public": [array[0].item() for array in public],
    }
    work = {f"{name}.py": TELLTALE.format(on_secret=line, **places) for name, line in ON_SECRET.items()}
    write_files(tmp_path / "class", work)
    graded = tensorgrade("grade", source.folder, tmp_path / "class", "--out", tmp_path / "out", "--seed", SEED)
    reports = ["--json", "r.json", "--junit", "r.xml", "--html", "r.html", "--prints"]
    checked = run("check", source.folder, tmp_path / "class" / "prints.py", *reports, status=1)

    by_student = {name: tasks(result)["moments"]["score"] for name, result in results(tmp_path / "out").items()}
    assert by_student == {name: 4 * (name == "prints") for name in ON_SECRET}  # so the secret draws did run
    everything = [*received(kit, tmp_path / "out" / "results", tmp_path / "out" / "students")]
    everything += [("check", (checked.out + checked.err).encode()), ("grade", (graded.stdout + graded.stderr).encode())]
    page = (tmp_path / "out" / "students" / "prints.html").read_bytes()
    assert any(trace in page for trace in traces(public))  # so a secret input would have been seen
    markers = [b"MARKER", str(SEED).encode(), *traces(secret)]
    assert [(name, marker) for name, content in everything for marker in markers if marker in content] == []
    assert not [name for name, _ in everything if "bundled" in name]
