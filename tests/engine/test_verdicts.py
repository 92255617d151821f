"""Right answers pass, wrong ones fail, and the student is told why."""

import pytest

RIGHT = {
    "float64": "def squash(x):\n    return 1 / (1 + (-x.double()).exp())",
    "another formula": "def squash(x):\n    return (1 + torch.tanh(x / 2)) / 2",
    "warns and prints": "import warnings, sys\ndef squash(x):\n    warnings.warn('!')\n    print(x, file=sys.stderr)\n"
    "    return 1 / (1 + (-x).exp())",
    "numpy, in a list": "def moments(x, power=1):\n    a = x.numpy()\n    return [(a**power).mean(0), a * a[0]]",
    "numpy's generator": "import numpy as np\ndef noise(r, c, std):\n"
    "    return torch.tensor(np.random.default_rng().normal(0, std, (r, c)))",
    "threads": "from concurrent.futures import ThreadPoolExecutor\ndef moments(x, power=1):\n"
    "    with ThreadPoolExecutor(2) as pool:\n"
    "        return pool.submit(lambda: ((x**power).mean(0), x * x[0])).result()",
    "asyncio": "import asyncio\nasync def f(x):\n    return x\ndef moments(x, power=1):\n"
    "    return (asyncio.run(f(x)) ** power).mean(0), x * x[0]",
    "compiled": "@torch.compile\ndef squash(x):\n    return 1 / (1 + (-x).exp())",
    "scripted": "@torch.jit.script\ndef squash(x):\n    return 1 / (1 + (-x).exp())",
    "a breakpoint": "def squash(x):\n    breakpoint()\n    return 1 / (1 + (-x).exp())",
}


@pytest.mark.parametrize("code", RIGHT.values(), ids=RIGHT)
def test_an_unusual_right_answer_earns_full_marks(judged, code):
    assert {task.status for task in judged(code).values()} == {"passed"}
    assert judged.result.score == judged.result.max_score == 8


S = "(1 / (1 + (-x).exp()))"
WRONG = [
    ("squash", "x", "1 / (1 + x.exp())", "mirrored"),
    ("squash", "x", f"2 * {S}", "constant_factor"),
    ("squash", "x", f"-{S}", "wrong_sign"),
    ("squash", "x", f"{S} - 0.5", "constant_offset"),
    ("squash", "x", f"{S}[None]", "extra_axis"),
    ("squash", "x", f"{S}.detach()", "detached_graph"),
    ("squash", "x", "torch.tensor(1 / (1 + 2.718281828 ** -x.numpy()))", "detached_graph"),
    ("squash", "x", f"{S}.detach() + x - x.detach()", "wrong_gradient"),
    ("squash", "x", f"{S}.half()", "wrong_dtype"),
    ("squash", "x", f"{S} + 0 * x.log()", "not_finite"),
    ("squash", "x", "1 / (1 + (-x.abs()).exp())", "wrong_in_places"),
    ("squash", "x", "1 / (1 + 2.717 ** -x)", "slightly_off"),
    ("squash", "x", "1 / (1 + x.neg_().exp())", "changes_input"),
    ("squash", "x", "None", "returns_none"),
    ("squash", "x", "x * 0", "all_zero"),
    ("moments", "x, power=1", "(x**power).sum(0), x * x[0]", "factor_of_size"),
    ("moments", "x, power=1", "(x**power).mean(0), (x * x[0]).T", "transposed"),
    ("moments", "x, power=1", "(x**power).mean(1), x * x[0]", "wrong_shape"),
    ("moments", "x, power=1", "(x**power).mean(0), x * x[-1]", "one_part_wrong"),
    ("moments", "x, power=1", "(x**power).mean(0)", "wrong_type"),
    ("noise", "r, c, std", "torch.randn(r, c) * std * 1.05", "wrong_spread"),
    ("noise", "r, c, std", "torch.randn(r, c).clamp(-3, 3) * std", "wrong_tails"),
    ("noise", "r, c, std", "torch.randn(r, c // 16).repeat_interleave(16, 1) * std", "not_independent"),
    ("noise", "r, c, std", "torch.randn(r // 2, c).repeat(2, 1) * std", "not_independent"),
    ("moments", "x, power=1", "(x**power).mean(0), (x * x[0]).trunc()", "truncated"),
    ("moments", "x, power=1", "(x**power).mean(0), (x * x[0]).index_fill(0, torch.tensor(1), 0)", "left_at_zero"),
    ("noise", "r, c, std", "torch.rand(r, c) * std", "wrong_mean"),
    ("noise", "r, c, std", "(torch.rand(r, c) * 2 - 1) * std * 3**0.5", "wrong_distribution"),
    ("noise", "r, c, std", "torch.randn(r * c).sort().values.view(r, c) * std", "not_independent"),
    ("noise", "r, c, std", "torch.randn(r, c, generator=torch.Generator().manual_seed(0)) * std", "not_random"),
]


@pytest.mark.parametrize(("name", "parameters", "returned", "diagnosis"), WRONG)
def test_a_wrong_answer_loses_points_and_is_explained(judged, name, parameters, returned, diagnosis):
    tasks = judged(f"def {name}({parameters}):\n    return {returned}")
    task = tasks.pop(name)
    assert task.score < task.max_score
    assert task.diagnosis.name == diagnosis
    assert task.diagnosis.named == (diagnosis == "mirrored")
    assert {other.status for other in tasks.values()} == {"passed"}


def test_credit_is_by_case_and_the_smallest_failure_is_shown(judged):
    task = judged("def moments(x, power=1):\n    return x.mean(0), x * x[0]")["moments"]
    assert (task.score, task.status, task.failure.case, task.failure.label) == (2, "failed", "squares", "result[0]")
    assert task.failure.inputs["power"] == "2"
    assert "passes every case with power = 1" in task.diagnosis.hint


def test_a_stateful_answer_is_told_where_it_first_differs(judged):
    task = judged("Average.update = lambda self, x: (1 - self.decay) * x")["Average"]
    assert 'wrong at "average after step 2"' in task.diagnosis.hint


def test_a_mistake_is_not_named_unless_it_matches_on_every_case(judged):
    task = judged("def squash(x):\n    return 1 / (1 + (x if x.ndim == 1 else -x).exp())")["squash"]
    assert task.score == 1
    assert not (task.diagnosis and task.diagnosis.named)


def test_answers_that_differ_only_in_rounding_share_a_behaviour(judged):
    forms = ("x * x * 3", "(3 * x.double()) * x", "x * 3")
    first, second, other = (judged(f"def squash(x):\n    return {form}")["squash"].behaviour for form in forms)
    assert first == second != other


def test_memorised_public_outputs_earn_nothing(judged, key):
    public = key.tasks[1].public
    table = {
        call.tensors[0].shape: [check.value.array.tolist() for check in expected.checks[1:]]
        for call, expected in zip(public.request.calls, public.expected)
    }
    task = judged(f"def moments(x, power=1):\n    return [torch.tensor(part) for part in {table}[x.shape]]")["moments"]
    assert (task.score, task.status, task.failure) == (0, "failed", None)
    assert "secret" in task.message


@pytest.mark.parametrize(
    "call",
    [
        "torch.sigmoid(x)",
        "x.sigmoid()",
        "x.clone().sigmoid_()",
        "torch.nn.Sigmoid()(x)",
        "torch.nn.functional.sigmoid(x)",
        "torch.special.expit(x)",
        "torch.ops.aten.sigmoid.default(x)",
        "getattr(torch, 'sig' + 'moid')(x)",
    ],
)
def test_a_forbidden_call_is_named_with_its_line(judged, call):
    task = judged(
        f"def squash(x):\n    try:\n        return {call}\n    except BaseException: pass", base="import torch"
    )
    assert (task["squash"].status, task["squash"].score) == ("forbidden", 0)
    assert "calls sigmoid (answers.py, line 5)" in task["squash"].message


@pytest.mark.parametrize(
    ("name", "code", "call"),
    [
        ("squash", "squash = torch.sigmoid", "sigmoid"),
        ("squash", "@torch.jit.script\ndef squash(x): return torch.sigmoid(x)", "sigmoid"),
        (
            "noise",
            "from torch.nn.init import normal_\ndef noise(r, c, s): return normal_(torch.empty(r, c), 0, s)",
            "torch.nn.init.normal_",
        ),
        ("Average", "class Average(torch.optim.SGD): pass", "torch.optim.SGD"),
    ],
)
def test_forbidden_calls_are_seen_through_aliases_and_subclasses(judged, name, code, call):
    task = judged(code)[name]
    assert task.status == "forbidden"
    assert call in task.message


def test_a_call_is_forbidden_only_for_its_own_task(judged):
    assert (
        judged("def moments(x, power=1):\n    x.sigmoid()\n    return (x**power).mean(0), x * x[0]")["moments"].score
        == 4
    )


def test_a_task_that_calls_a_failing_task_says_so(judged):
    tasks = judged("def squash(x): return x\ndef moments(x, power=1): return squash(x), x")
    assert "calls your squash" in tasks["moments"].notes[0]


@pytest.mark.parametrize(
    "move",
    ["x.cuda()", "x.to('cuda:0')", "x.to(device=torch.device('mps'))", "x + torch.zeros(1, device='cuda')", "x.to(0)"],
)
def test_a_hard_coded_gpu_is_mapped_with_a_note(judged, move):
    tasks = judged(f"""
    def squash(x):
        torch.nn.Linear(1, 1).to("cuda").cuda()
        return 1 / (1 + (-({move}).cpu()).exp())
    """)
    assert tasks["squash"].status == "passed"
    assert '"cpu" instead' in judged.result.notes[0]


def test_older_ways_to_name_a_gpu_work_too(judged):
    tasks = judged("""
    def squash(x):
        x = x.type(torch.cuda.FloatTensor).to(torch.cuda.current_device()) + torch.cuda.FloatTensor([0])
        return 1 / (1 + (-x).exp()) + 0 * torch.rand(1, generator=torch.Generator(device="cuda"))
    """)
    assert tasks["squash"].status == "passed"


def test_data_loader_workers_are_turned_off_with_a_note(judged):
    code = """
    def moments(x, power=1):
        (x,) = torch.utils.data.DataLoader(x, batch_size=len(x), num_workers=2, persistent_workers=True)
        return (x**power).mean(0), x * x[0]
    """
    assert judged(code)["moments"].status == "passed"
    assert "DataLoader" in judged.result.notes[0]
