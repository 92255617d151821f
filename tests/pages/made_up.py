"""Made-up results for the tests of the pages."""

import math

from bs4 import BeautifulSoup

from tensorgrade.records.result import (
    Adjustment,
    CaseResult,
    Curve,
    Diagnosis,
    Excerpt,
    Failure,
    Gallery,
    HeatMap,
    Histogram,
    Result,
    Sample,
    TaskResult,
    Trail,
    total,
)

CODE = '''def softmax(x: Tensor, dim: int) -> Tensor:
    """Turn scores into probabilities.

    The result sums to 1 along `dim`.
    """
    powers = x.exp()  # may be large
    return powers / powers.sum(dim, keepdim=True)
'''


def passed(name="relu", **changes):
    fields = {"score": 2, "max_score": 2, "status": "passed", "code": Excerpt("cell 2", 1, CODE)}
    cases = [CaseResult(label, True) for label in ("a vector", "a matrix", "large values", "gradients")]
    return TaskResult(name=name, **fields | {"cases": cases} | changes)


def failed(name="softmax", **changes):
    fields = {
        "score": 1,
        "max_score": 2,
        "status": "failed",
        "message": "2 of 3 values are wrong.",
        "diagnosis": Diagnosis("no_shift", "`exp` overflows. Which shift leaves softmax unchanged?", named=True),
        "cases": [CaseResult("by hand", True, example=True), CaseResult("rows", True), CaseResult("large", False)],
        "failure": Failure(
            case="large",
            inputs={"x": "[1000., 1001., 0.]", "dim": "0"},
            label="result",
            expected="[0.2689, 0.7311, 0.]",
            actual="[nan, nan, 0.]",
        ),
        "code": Excerpt("cell 3", 10, CODE),
    }
    return TaskResult(name=name, **fields | changes)


def ungraded(name="explain", waiting_for="person"):
    return TaskResult(name=name, score=None, max_score=3, status="ungraded", waiting_for=waiting_for, message="Why?")


def result(*tasks, student="s1", **changes):
    fields = {"score": total(list(tasks)), "max_score": sum(task.max_score for task in tasks), "file": "work.ipynb"}
    fields |= {"assignment": "activations", "title": "Activations"}
    return Result(student=student, tasks=list(tasks), **fields | changes)


def pictures(title="A picture"):
    x = [step / 5 for step in range(-20, 21)]
    bell = [math.exp(-value * value) / 8.86 for value in x[1:]]
    return [
        Curve(title, x, [math.tanh(value) for value in x], [None if v > 3 else math.tanh(v / 2) for v in x]),
        Trail(
            title,
            [[3 * 0.85**step, 2 * (-0.6) ** step] for step in range(12)],
            [[3 * 0.9**step, 2 * (-0.9) ** step] for step in range(12)],
            (-4, 4, -4, 4),
            [[a * a + 5 * b * b + a * b for a in x[::2]] for b in x[::2]],
        ),
        Histogram(title, x, bell, [0.05 if abs(value) < 2 else 0 for value in x[1:]]),
        HeatMap(title, [[0.5, -1.25, 0.3, None], [0.2, 0, 0, -2], [1, 0, 0, 0.7]]),
        Gallery(title, [Sample(28, bytes(n * i % 256 for i in range(784)), title, "coat") for n in range(1, 9)]),
    ]


# Whatever it is put inside, this breaks out and leaves a sign, unless it is escaped.
MARKUP = "\"'></title></pre></style></svg><script>window.ran=1</script><img src=planted.png onerror=window.ran=1>"


def full_of(text):
    """A result with this text in every field that holds any."""
    excerpt = Excerpt(text, 1, text)
    task = failed(
        text,
        message=text,
        diagnosis=Diagnosis(text, f"`{text}`", named=True),
        cases=[CaseResult(text, False)],
        failure=Failure(case=text, inputs={text: text}, label=text, expected=text, actual=text),
        trace=[excerpt],
        code=excerpt,
        pictures=pictures(text),
        printed=text,
        notes=[text],
    )
    mark = Adjustment(kind="mark", task=text, before=0, after=1, comment=text, stale=True)
    tasks = task, passed(code=excerpt), failed(diagnosis=None, message=text), ungraded(text + "2")
    fields = dict.fromkeys(["student", "name", "title", "file", "device"], text)
    return result(
        *tasks, **fields, adjustments=[mark], notes=[text], flags=[text], skipped=[excerpt], versions={text: text}
    )


def text_of(html, selector="body"):
    return " ".join(" ".join(part.get_text() for part in select(html, selector)).split())


def select(html, selector):
    return BeautifulSoup(html, "html.parser").select(selector)
