import textwrap

import pytest

from submissions.handing_in import DOUBLE, HALVE, call, fresh_main, kept, load, load_cells, make_key

READS = "def double(x):\n    return repr(G)\n"

# Each changes what the task reads in its own way.
CHANGES = {
    "rebinding": "G = 1\nG = G + 1",
    "augmented": "G = 1\nfor i in range(3):\n    G += i",
    "del": "G = {'a': 1, 'b': 2}\ndel G['a']",
    "del of a name": "repr = str.upper\nG = 1\ndel repr",
    "item": "G = [0]\nG[0] = 1",
    "method": "G = []\nG.append(1)",
    "alias": "G = []\nb = G\nb.append(1)",
    "alias made first": "b = []\nG = b\nb += [1]",
    "chained": "G = b = []\nb.append(1)",
    "inside a container": "G = []\nd = {'k': [G]}\nd['k'][0].append(1)",
    "put into a container": "G = []\nd = {}\nd['k'] = G\nd.get('k').append(1)",
    "part of it": "G = {'k': []}\nb = G['k']\nb.append(1)",
    "shallow copy": "G = [[]]\nb = G.copy()\nb[0].append(1)",
    "through zip": "G = []\nfor a, n in zip([G], [1]):\n    a.append(n)",
    "through items": "G = {'k': []}\nfor k, v in G.items():\n    v.append(k)",
    "previous round": "G = []\np = None\nfor t in (G, []):\n    if p is not None:\n        p.append(1)\n    p = t",
    "handed on": "G = []\na, b = [], []\nfor i in range(3):\n    a.append(1)\n    a = b\n    b = G",
    "bound method": "G = []\nadd = G.append\nadd(1)",
    "unbound method": "G = []\nlist.append(G, 1)",
    "comprehension": "G = []\n[G.append(i) for i in range(2)]",
    "walrus": "[(G := i) for i in range(3)]",
    "global statement": "G = 1\ndef setup():\n    global G\n    G = 2\nsetup()",
    "global two calls away": "def a():\n    global G\n    G = 2\ndef b():\n    a()\nunused = b()",
    "argument": "G = []\ndef fill(a, b):\n    b.append(a)\nfill(1, b=G)",
    "starred argument": "G = []\ndef fill(*rest):\n    rest[0].append(1)\nfill(*[G])",
    "returned": "G = []\ndef get():\n    return G\nget().append(1)",
    "default argument": "def f(x, seen=[]):\n    seen.append(x)\n    return seen\nf(1)\nG = f(2)",
    "closure": "def make():\n    n = 0\n    def f():\n        nonlocal n\n        n += 1\n        return n\n"
    "    return f\ncount = make()\ncount()\nG = count()",
    "decorator": "G = []\ndef register(f):\n    G.append(f.__name__)\n    return f\n@register\ndef other(): pass",
    "decorator with arguments": "G = {}\ndef register(n):\n    def add(f):\n        G[n] = 1\n    return add\n"
    "@register('a')\nclass A: pass",
    "subclass hook": "G = []\nclass B:\n    def __init_subclass__(cls):\n        G.append(cls.__name__)\n"
    "class A(B): pass",
    "metaclass": "G = []\nclass M(type):\n    def __init__(cls, n, b, d):\n        G.append(n)\n"
    "class A(metaclass=M): pass",
    "class attribute": "class C:\n    n = 0\n    def __init__(self):\n        type(self).n += 1\nC()\nG = C.n",
    "shared class list": "class C:\n    seen = []\n    def add(self):\n        self.seen.append(1)\n"
    "C().add()\nG = C.seen",
    "instance": "class C:\n    def set(self, v):\n        self.v = v\nc = C()\nc.set(1)\nG = c.v",
    "held by an instance": "G = []\nclass C:\n    def __init__(self, a):\n        self.a = a\n"
    "    def go(self):\n        self.a.append(1)\nC(G).go()",
    "inherited": "G = []\nclass B:\n    def __init__(self, a):\n        a.append(1)\n"
    "class C(B):\n    def __init__(self):\n        super().__init__(G)\nC()",
    "property": "G = []\nclass C:\n    @property\n    def p(self):\n        return G\nC().p.append(1)",
    "property setter": "G = []\nclass C:\n    @property\n    def p(self): pass\n"
    "    @p.setter\n    def p(self, v):\n        G.append(v)\nC().p = 1",
    "operator": "G = []\nclass C:\n    def __lshift__(self, v):\n        G.append(v)\nC() << 1",
    "context manager": "G = []\nclass C:\n    def __enter__(self): G.append(1)\n    def __exit__(self, *a): pass\n"
    "with C(): pass",
    "function attribute": "def f(): pass\nf.n = 1\nsetattr(f, 'm', 2)\nG = f.n + f.m",
    "callback": "G = []\nlist(map(lambda v: G.append(v), [1]))",
    "partial": "import functools\nG = []\ndef f(a, v):\n    a.append(v)\ng = functools.partial(f, G)\ng(1)",
    "generator": "def gen():\n    yield 1\n    yield 2\nit = gen()\nnext(it)\nG = next(it)",
    "iterator": "it = iter([1, 2])\nfor v in it:\n    break\nG = list(it)",
    "library object": "import io\nb = io.StringIO()\nb.write('a')\nG = b.getvalue()",
    "printed to": "import io\nb = io.StringIO()\nprint('a', file=b)\nG = b.getvalue()",
    "library function": "import heapq\nG = [2]\nheapq.heappush(G, 1)",
    "defaultdict": "from collections import defaultdict\nG = defaultdict(list)\nb = G['a']\nb.append(1)",
    "namespace": "from types import SimpleNamespace as S\nG = S(a=1)\nG.a = 2",
    "seed": "import random\nrandom.seed(1)\nrandom.random()\nG = random.random()",
    "star import": "e = 1\nfrom math import *\nG = e",
    "submodule": "import xml\nfrom xml import dom\nG = xml.dom.__name__",
    "globals": "G = 1\nglobals()['G'] = 2",
    "globals in a loop": "for n in 'G':\n    globals()[n] = 2",
    "globals update": "globals().update(G=2)",
    "globals read": "a = 4\nn = 'a'\nG = globals()[n]",
    "main module": "import sys\nsetattr(sys.modules[__name__], 'G', 2)",
    "builtins": "import builtins\nbuiltins._made_up = 2\nG = _made_up\n",
    "exec": "a = 4\nexec('G = a')",
    "exec of a function": "a = 4\nexec('def f():\\n    return a')\na = 5\nG = f()",
    "eval": "a = 4\nG = eval('a' + '+ 1')",
    "file": "with open('n.txt', 'w') as f:\n    f.write('7')\nG = open('n.txt').read()",
    "try": "try:\n    import not_installed as G\nexcept ImportError:\n    G = None",
    "branch not taken": "G = 1\nif G > 1:\n    G = 2\n    b = 3",
    "condition changed in its block": "a = 1\nif a:\n    a = 0\n    G = 1\nelse:\n    G = 2",
    "match": "match [1, 2]:\n    case [G, _]: pass",
    "main guard": "G = 1\nif __name__ == '__main__':\n    G = 2\nelse:\n    G = 3",
}


@pytest.mark.filterwarnings("ignore::ResourceWarning")
@pytest.mark.parametrize("name", CHANGES)
def test_a_task_sees_what_running_everything_would_leave(name):
    script = f"{READS}{CHANGES[name]}\n"
    sliced = call(load({"hw.py": script}))
    with fresh_main({}) as names:
        exec(script, names)
        assert sliced == names["double"](3)


TRAINING = """
import torch, cv2
from torch import nn
import matplotlib.pyplot as plt
from torchvision import datasets
from dataclasses import dataclass

@dataclass
class Settings:
    rate: float = 0.1

device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
CONFIG = {"width": 8, "rate": 0.1, "epochs": 50}
settings = Settings()
MEAN = torch.tensor([0.3]).view(1, 1).to(device)
criterion = nn.CrossEntropyLoss()

def seed_everything(seed):
    torch.manual_seed(seed)
    torch.backends.cudnn.deterministic = True

class SmallCNN(nn.Module):
    def __init__(self, config=CONFIG):
        super().__init__()
        self.config = config
        self.layer = nn.Linear(config["width"], 10)
    def forward(self, x):
        return self.layer(x - MEAN)

def train_epoch(model, loader, optimizer):
    model.train()
    total = 0
    for x, y in loader:
        x, y = x.to(device), y.to(device)
        optimizer.zero_grad()
        loss = criterion(model(x), y) * settings.rate
        loss.backward()
        optimizer.step()
        total += loss
    return total

@torch.no_grad()
def evaluate(model, loader):
    model.eval()
    return sum(model(x.to(device)).argmax(1).eq(y).sum().item() for x, y in loader)
"""
LEFTOVERS = """
seed_everything(0)
data = datasets.FashionMNIST("data", download=True)
loader = torch.utils.data.DataLoader(data, 64, num_workers=2)
model = SmallCNN(CONFIG).to(device)
optimizer = torch.optim.SGD(model.parameters(), lr=CONFIG["rate"], momentum=settings.rate)
losses = []
for epoch in range(CONFIG["epochs"]):
    with torch.set_grad_enabled(True):
        losses.append(train_epoch(model, loader, optimizer))
    optimizer.param_groups[0]["lr"] *= 0.9
    print(epoch, evaluate(model, loader), CONFIG)
torch.save(model.state_dict(), "model.pt")
x = torch.zeros(3, dtype=torch.float32, device=device)
x[0] = 1
y = (x - MEAN) / 2
y[0] = 1
plt.plot(losses, MEAN); plt.show()
input()
breakpoint()
raise SystemExit
"""


@pytest.mark.parametrize("wrapper", ["", "if __name__ == '__main__':", "if device:", "def main():"])
def test_leftover_training_is_skipped_though_it_shares_names_with_the_tasks(wrapper):
    key = make_key("class SmallCNN: pass", "def train_epoch(model, loader, optimizer): pass", "def evaluate(): pass")
    leftovers = wrapper + textwrap.indent(LEFTOVERS, "    " * bool(wrapper)) + "main()\n" * ("def" in wrapper)
    program = load({"hw.py": TRAINING + leftovers}, key)
    assert max(statement.line for statement in program.statements) <= TRAINING.count("\n")
    assert [line for line in kept(program) if "import" in line] == [
        "import torch, cv2",
        "from torch import nn",
        "from dataclasses import dataclass",
    ]
    skipped = [excerpt.text for excerpt in program.skipped]
    assert "import matplotlib.pyplot as plt" in skipped
    assert ("main()" if "def" in wrapper else 'for epoch in range(CONFIG["epochs"]): …') in skipped


@pytest.mark.parametrize(
    "change",
    [
        "opt = torch.optim.SGD([G], 1); (G * 2).sum().backward(); opt.step()",
        "nn.init.zeros_(G)",
        "G.data.mul_(2)",
        "view = G.view(-1); view[0] = 1",
        "torch.add(G, 1, out=G)",
        "torch.set_default_dtype(torch.float64)",
        "torch.relu = abs",
        "import sys; sys.path.insert(0, 'lib')",
    ],
)
def test_changes_to_tensors_and_to_the_process_are_kept(change):
    reads = "def double(x):\n    return torch.relu(G)"
    program = load_cells("import torch\nfrom torch import nn\nG = torch.ones(2, requires_grad=True)", reads, change)
    assert sum(statement.file == "cell 3" for statement in program.statements) == change.count(";") + 1


RELU = """
import numpy as np, torch
from torch import nn
rng = np.random.default_rng(0)
class Cut(torch.autograd.Function):
    @staticmethod
    def forward(context, x): return x * SCALE
cut = Cut.apply
def double(x):
    x[x < 0] = rng.normal()
    return cut(x)
SCALE = 2
"""


@pytest.mark.parametrize(
    "demo",
    [
        "torch.autograd.gradcheck(double, (torch.ones(3),))",
        "for name, f, x in [('a', double, torch.ones(3))]:\n    x.grad = None\n    plt.plot(f(x), label=f.__name__)",
        "class Net(nn.Module):\n    def __init__(self, f): self.f = f\n    def forward(self, x): return self.f(x)\n"
        "net = nn.Sequential(Net(double))\nnet.apply(lambda m: nn.init.zeros_(m.weight))\nwhile True: net(data)",
        "import timeit\nfor n in range(9): timeit.timeit(lambda: double(np.ones(n)))",
        "results = {}\nfor f in (double, cut):\n    results[f] = [f(x) for x in data]",
    ],
    ids=range(5),
)
def test_using_a_task_is_not_changing_it(demo):
    program = load_cells(RELU, demo)
    assert {statement.file for statement in program.statements} == {"cell 1"}
    assert "SCALE = 2" in kept(program)


def test_a_constant_in_the_main_guard_is_kept_without_the_loop_beside_it():
    program = load({"hw.py": READS + "if __name__ == '__main__':\n    G = 2\n    while True:\n        double(1)\n"})
    assert kept(program) == ["def double(x):", "G = 2"]


def test_a_loop_variable_does_not_bring_in_an_earlier_loop():
    program = load_cells("for i in range(10**9): pass", "G = []\nfor i in range(2):\n    G.append(i)", READS)
    assert [statement.file for statement in program.statements] == ["cell 2", "cell 2", "cell 3"]


def test_each_task_needs_only_its_own_statements():
    program = load_cells("import not_installed, math", "def halve(x):\n    return not_installed.f(double(x))", DOUBLE)
    assert (program.answers["double"].needs, program.answers["halve"].needs) == ([2], [0, 1, 2])
    assert (program.answers["double"].uses, program.answers["halve"].uses) == ([], ["double"])


def test_the_last_definition_wins_and_an_earlier_one_serves_what_used_it():
    program = load_cells("def double(x): return 0", HALVE, "old = double", "def double(x): return old(x) + 1", HALVE)
    assert call(program) == 1
    assert "cell 2" not in [statement.file for statement in program.statements]
    assert program.answers["double"].code.file == "cell 4"


def test_a_definition_outlives_a_later_import_that_fails():
    assert call(load_cells(DOUBLE, "from not_installed import double")) == 6


def test_the_starters_own_cells_are_neither_run_nor_listed():
    counts = "calls = []\ndef double(x):\n    calls.append(x)\n    return 2 * x"
    program = load_cells(
        "%pip install tensorgrade", "import math\nimport tensorgrade", counts, "tensorgrade.check(double)"
    )
    assert (kept(program), program.skipped, program.notes) == (["calls = []", "def double(x):"], [], [])


def test_future_annotations_hold_for_later_cells():
    assert call(load_cells("from __future__ import annotations", "def double(x: Unknown): return 2 * x")) == 6


def test_a_long_chain_of_methods_is_still_sliced():
    steps = "".join(f"        x = x.step{n}() if n else x.t() + x\n" for n in range(60))
    program = load_cells(DOUBLE, f"def train(x):\n    for n in x:\n{steps}train(download())")
    assert (kept(program), program.notes) == (["def double(x):"], [])


BRANCHING = "".join(f"def f{n}(a):\n    return a or [f{n + 1}(a), f{n + 1}(a)]\n" for n in range(40))


def test_a_statement_too_involved_to_follow_is_needed_only_for_what_it_can_reach():
    program = load_cells(BRANCHING, "G = []", "if f0(1):\n    G.append(1)", "for i in f0(1): pass", READS, HALVE)
    assert call(program) == "[1]"
    assert [excerpt.file for excerpt in program.skipped] == ["cell 4"]
    assert len(program.answers["halve"].needs) == 1


def test_a_program_too_involved_to_slice_is_run_whole():
    program = load({"hw.py": BRANCHING + "G = f0(1)\n" * 20 + READS})
    assert call(program) == "1"
    assert "all of it was run" in program.notes[0]
