"""Loading never raises, warns or stalls, and what it says can be written anywhere."""

import random
import warnings

import msgspec
import pytest

from submissions.handing_in import DOUBLE, call, load, notebook
from submissions.test_slicing import CHANGES, LEFTOVERS, READS, TRAINING
from tensorgrade.records.result import plain

AWKWARD = {
    "long sum": "G = " + "1+" * 45_000 + "1",
    "very long sum": "G = " + "1+" * 200_000 + "1",
    "long chain": "G = a" + ".b" * 45_000,
    "chain that compiles": "G = a" + ".b()" * 400,
    "brackets": "G = " + "[" * 50_000,
    "signs": "G = " + "-" * 50_000 + "1",
    "elif": "if a: G = 1\n" + "elif a: G = 1\n" * 5000,
    "finally": "".join(f"{' ' * n}try: G = 1\n{' ' * n}finally:\n" for n in range(19)) + " " * 19 + "G = 2",
    "big number": "G = " + "9" * 90_000,
    "many errors": "G = (\n" * 2000,
    "many quotes": "'''\n(\n" * 2001,
    "many decorators": "@a\n" * 10_000 + "(",
    "many magics": "if a:\n" + " !b\n" * 5000,
    "one line": "G = 1;" * 5000,
    "many changes": "G = []\n" + "G.append(G)\n" * 3000,
    "many dots": "import a" + ".b" * 20_000,
    "blank": " \n" * 19_000 + "%%x",
    "warnings": "G = '\\d' is 1; assert (1, 2)",
    "control characters": "\x1b[2J\u202e = \0",
}


def check(program):
    texts = [program.file, program.problem or "", *program.notes, *(it.text for it in program.skipped)]
    for answer in program.answers.values():
        texts += [answer.hint, *answer.faults, answer.code.text if answer.code else ""]
    assert all(plain(text, 10**6) == text for text in texts)
    assert sum(map(len, texts)) < 100_000
    msgspec.msgpack.encode(program)


@pytest.mark.parametrize("name", AWKWARD)
def test_awkward_code_spares_the_other_tasks(name):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        program = load({"hw.ipynb": notebook(DOUBLE, AWKWARD[name], "def halve(x): return G, a")})
    check(program)
    assert call(program) == 6


def damage(text, draw):
    for _ in range(draw.randint(1, 6)):
        at = draw.randrange(len(text))
        noise = draw.choice([*"()[]{}'\"\\\n\t #@!%?:=.,*\0\x0c\ud800", "'''", "\n%time ", "\n    ", "lambda ", ""])
        text = text[:at] + noise + text[at + draw.randint(0, 8) :] + " "
    return text


def test_damaged_submissions():
    draw = random.Random(0)
    for _ in range(300):
        cells = [damage(draw.choice([TRAINING, LEFTOVERS, *CHANGES.values()]), draw) for _ in range(3)]
        whole = damage(notebook(*cells).decode(), draw).encode(errors="surrogatepass")
        helper = cells[0].encode(errors="surrogatepass")
        check(load({"hw.ipynb": notebook("from a import *", READS, *cells), "a.py": helper, "b.ipynb": whole}))
