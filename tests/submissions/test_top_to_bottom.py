"""The rule itself: a notebook that runs cleanly gives each task the value that running all of it gives."""

import random
import re

import pytest

from submissions.handing_in import call, fresh_main, load, notebook

# A capital letter stands for a random name of its kind. A digit 9 stands for a random digit.
KINDS = {"N": ["n", "m", "k"], "L": ["a", "b", "c", "d"], "D": ["p", "q"], "F": ["f", "g", "h"], "B": ["u", "v"]}
OPENING = [
    *(f"{name} = 1" for name in KINDS["N"]),
    *(f"{name} = [0]" for name in KINDS["L"]),
    *(f"{name} = {{'x': [0], 'n': 0}}" for name in KINDS["D"]),
    *(f"def {name}(x): return x" for name in KINDS["F"]),
    "class Box:\n    made = 0\n    def __init__(self, x):\n        self.x = x\n        Box.made += 1\n"
    "    def put(self, n):\n        self.x.append(n)\n        return self\n    def get(self): return self.x",
    *(f"{name} = Box([0])" for name in KINDS["B"]),
    "import heapq, functools, operator",
]
NUMBERS = ["9", "N", "N + 9", "sum(L) % 7", "len(L)", "D['n']", "Box.made", "L[-1]", "globals()['N']", "eval('N')"]
LISTS = [
    *("L", "L", "[N]", "L[:]", "(L + [9])", "D['x']", "D.get('x')", "B.x", "B.get()", "F(L)", "F(x=L)", "F(*[L])"),
    *("(L if N % 2 else L)", "(L or L)", "[L, L][N % 2]", "max(L, L)", "next(iter([L]))", "dict(D)['x']"),
    *(
        "getattr(B, 'x')",
        "(lambda: L)()",
        "[y for y in (L, L)][0]",
        "{**D}['x']",
        "vars(B)['x']",
        "list(map(F, [L]))[0]",
    ),
    *("sorted([L, L])[0]", "([L] * 2)[1]", "D.copy()['x']", "functools.partial(F, L)()", "list(D.values())[0]"),
]
SIMPLE = [
    *("N = #", "N += #", "N, N = #, #", "L = @", "L, L = @, @", "L = L = @", "L += [#]", "L, *rest = [@, @]"),
    *("@.append(#)", "@[0] = #", "@.sort()", "heapq.heappush(@, #)", "operator.setitem(@, 0, #)", "y = @", "@"),
    *("D = D", "D = {'x': @, 'n': #}", "D['x'] = @", "D['n'] += #", "D.update(x=@)", "D.update({'x': @})"),
    *("B = Box(@)", "B = B", "B.put(#)", "B.x = @", "B = B.put(#)", "setattr(B, 'x', @)", "F = F", "Box.put(B, #)"),
    *("globals()['N'] = #", "exec('N = N + 1')", "(N := #)", "put = B.put; put(#)", "add = @.append; add(#)"),
]
COMPOUND = [
    "if # % 2:\n    $\n    $\nelse:\n    $",
    "if # % 2:\n    $",
    "if __name__ == '__main__':\n    $\n    $",
    "for i in range(3):\n    $\n    $",
    "for L in (@, @):\n    $",
    "try:\n    $\n    1 / (# % 2)\n    $\nexcept ZeroDivisionError:\n    $",
    "def F(x):\n    x.append(#)\n    return x",
    "def F(x, kept=@):\n    kept.append(#)\n    return kept",
    "def F(x):\n    global n, m, k, a, b, c, d, p, q, u, v, f, g, h\n    $\n    return @",
    "def keep(function):\n    seen = [0]\n"
    "    def wrapper(x):\n        seen.append(len(function(x)))\n        return seen\n"
    "    return wrapper\n@keep\ndef F(x): return @",
    "F = lambda x: @",
    "F = functools.partial(lambda y, x: y, @)",
    "del N\nn = m = k = 9",
]


def fill(template, draw):
    choices = {"$": SIMPLE, "@": LISTS, "#": NUMBERS, "9": list("12345678"), **KINDS}
    return re.sub(r"[$#9]|@(?!keep)|\b[NLDFB]\b", lambda mark: fill(draw.choice(choices[mark[0]]), draw), template)


def generate(seed):
    draw = random.Random(seed)
    cells = [fill(draw.choice(COMPOUND) if draw.random() < 0.4 else "$", draw) for _ in range(draw.randint(4, 14))]
    task = fill(f"def double(x):\n    return repr({draw.choice(['#', '@', '@', '(#, @)'])})", draw)
    cells.insert(draw.randrange(len(cells)), task)
    return ["\n".join(OPENING), *cells]


def run_all(cells):
    with fresh_main({}) as names:
        try:
            for cell in cells:
                exec(cell, names)
            return names["double"](3)
        except (RecursionError, NameError):
            return None


def agrees(seed):
    """None if the notebook does not run cleanly, and otherwise whether anything was skipped."""
    cells = generate(seed)
    if (expected := run_all(cells)) is None:
        return None
    program = load({"hw.ipynb": notebook(*cells)} if seed % 2 else {"hw.py": "\n".join(cells)})
    assert call(program) == expected, f"seed {seed}:\n" + "\n".join(cells[1:])
    return any(excerpt.text not in cells[0] for excerpt in program.skipped)


@pytest.mark.parametrize("batch", range(4))
def test_slicing_changes_no_answer(batch):
    outcomes = [agrees(seed) for seed in range(100 * batch, 100 * (batch + 1))]
    assert outcomes.count(True) > 80
