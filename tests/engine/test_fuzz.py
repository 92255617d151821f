"""No bytes from a worker crash or stall the judge. FUZZ_EXAMPLES sets a longer run."""

import contextlib
import os
import socket

import msgspec
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from tensorgrade.judge.channel import Stopped, Worker
from tensorgrade.judge.verdict import judge_public, judge_secret
from tensorgrade.outputs.pages import task_fragment
from tensorgrade.records.key import Close
from tensorgrade.records.result import TaskResult
from tensorgrade.records.values import TENSORS, Value
from tensorgrade.records.wire import LENGTH, Frame, Hello, Outcome, Raised, Reply, Run, Setup, Violation, frame

fuzz = settings(derandomize=True, deadline=None, database=None, max_examples=int(os.environ.get("FUZZ_EXAMPLES", 150)))


@contextlib.contextmanager
def worker_that_sent(data, *, then_ends=True, seconds=5):
    ours, theirs = socket.socketpair()
    with ours, theirs:
        theirs.sendall(frame(Hello(os.getpid(), [], "")) + data)
        if then_ends:
            theirs.shutdown(socket.SHUT_WR)
        worker = Worker(ours, lambda wait: 0, Setup([], [], 10**6, "cpu"))
        worker.send(Run("", [], 0, None), seconds=seconds)
        yield worker


def judge_bytes(task, data):
    with worker_that_sent(data) as worker, contextlib.suppress(Stopped):
        reply = worker.reply()
        result = judge_secret(task, judge_public(task, reply, {"a.py": "x\ny"}), reply)
        assert result.score is None or 0 <= result.score <= task.points
        assert msgspec.json.decode(msgspec.json.encode(result), type=TaskResult).status == result.status
        assert task.name in task_fragment(result)


def right_reply(task):
    return Reply([Outcome([c.value for c in case.checks if isinstance(c, Close)]) for case in task.public.expected])


@fuzz
@given(data=st.binary(max_size=200), framed=st.booleans())
def test_random_bytes(key, data, framed):
    judge_bytes(key.tasks[0], LENGTH.pack(len(data)) * framed + data)


@fuzz
@given(index=st.integers(0, 3), edits=st.lists(st.tuples(st.floats(0, 1), st.integers(0, 255)), max_size=4))
def test_a_right_reply_with_bytes_changed(key, index, edits):
    data = bytearray(frame(right_reply(key.tasks[index])))
    for place, byte in edits:
        data[int(place * (len(data) - 1))] = byte
    judge_bytes(key.tasks[index], bytes(data))


def values(shapes):
    tensors = arrays.arrays(st.sampled_from(TENSORS), shapes).map(lambda array: Value.of("result", array))
    return tensors | st.builds(Value, st.text(max_size=9), st.just("text"), st.just(()), st.binary(max_size=9))


frames = st.builds(Frame, st.sampled_from(["a.py", "other"]), st.integers(0, 9), st.text(max_size=9))
exceptions = st.builds(Raised, st.sampled_from(["Undefined", "OSError", ""]), st.text(), st.lists(frames, max_size=3))
any_shape = arrays.array_shapes(min_dims=0, min_side=0, max_side=4)


@fuzz
@given(index=st.sampled_from([0, 1, 3]), data=st.data())
def test_well_formed_replies_with_wild_contents(key, index, data):
    reply = right_reply(key.tasks[index])
    for outcome in reply.outcomes:
        outcome.values = [data.draw(st.just(v) | values(st.just(v.shape) | any_shape)) for v in outcome.values]
        outcome.again = data.draw(st.lists(values(any_shape), max_size=1))
        outcome.raised = data.draw(st.none() | st.none() | exceptions)
    if data.draw(st.integers(0, 9)) == 9:
        reply.violation, reply.raised = data.draw(
            st.tuples(st.builds(Violation, st.text(), frames), st.none() | exceptions)
        )
    judge_bytes(key.tasks[index], frame(reply))


@pytest.mark.parametrize("dtype", TENSORS)
@pytest.mark.parametrize("fill", [0, 1, np.nan, np.inf, 3e38])
def test_degenerate_samples(key, dtype, fill):
    with np.errstate(all="ignore"):
        value = Value.of("result", np.full((512, 512), fill).astype(dtype))
    result = judge_public(key.tasks[2], Reply([Outcome([value], [value])]), {})
    assert result.score == 0
    assert "noise" in task_fragment(msgspec.json.decode(msgspec.json.encode(result), type=TaskResult))


@pytest.mark.parametrize(
    "data", [LENGTH.pack(2**32 - 1), LENGTH.pack(50_000) + b"\x91" * 50_000, LENGTH.pack(5) + b"\xdd\xff\xff\xff\xff"]
)
def test_huge_or_deep_messages_are_refused(data):
    with worker_that_sent(data, then_ends=False) as worker, pytest.raises(Stopped, match="interfered"):
        worker.reply()


def test_half_a_message_times_out():
    sent = worker_that_sent(LENGTH.pack(9) + b"x", then_ends=False, seconds=0.01)
    with sent as worker, pytest.raises(Stopped, match="stopped after"):
        worker.reply()
