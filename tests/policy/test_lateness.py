from datetime import datetime, timezone

import pytest

from lms.made_up import result
from tensorgrade.errors import UserError
from tensorgrade.policy import Policy, read_policy
from tensorgrade.policy.lateness import Settings, parse_settings
from tensorgrade.policy.rules import NO_TIME

DEADLINE = "2026-03-07 23:59 America/New_York"  # the clocks there go forward on the next night


@pytest.fixture
def graded(tmp_path):
    def graded(submitted, extensions="", **typed):
        (tmp_path / "extensions.csv").write_text(extensions)
        work = result("mina", submitted=submitted and datetime.fromisoformat(submitted))
        settings = Settings(**{"deadline": DEADLINE, "penalty": "10%"} | typed)
        policy = read_policy(tmp_path, {"softmax": 10}, [work], [], settings)
        adjusted = policy.apply(work)
        assert policy.apply(adjusted) == adjusted
        assert Policy().apply(adjusted) == work
        return adjusted

    return graded


@pytest.mark.parametrize(
    "submitted, settings, score",
    [
        ("2026-03-08 04:59:00+00:00", {}, 6),
        ("2026-03-08 04:59:01+00:00", {}, 5),
        ("2026-03-08 05:14:00+00:00", {"grace": "15m"}, 6),
        ("2026-03-08 05:14:01+00:00", {"grace": "15 minutes"}, 5),
        ("2026-03-08 23:59:00-04:00", {}, 5),
        ("2026-03-09 00:00:00-04:00", {}, 4),
        ("2026-03-09 00:00:00-04:00", {"penalty": "0,5 points"}, 5),
        ("2026-03-07 23:58:00", {}, 6),
        ("2026-03-08 00:00:00", {}, 5),
        ("2026-06-01 00:00:00", {}, 0),
    ],
)
def test_each_day_begun_costs_the_penalty(graded, submitted, settings, score):
    assert graded(submitted, **settings).score == score


def test_the_student_is_told_both_times(graded):
    assert graded("2026-03-08 05:30:00+00:00").adjustments[0].comment == (
        "1 day late, at 10% of the maximum a day. Handed in 2026-03-08 00:30:00 EST; due 2026-03-07 23:59:00 EST."
    )


def test_work_without_a_time_is_flagged_and_not_penalised(graded):
    assert (graded(None).score, graded(None).flags) == (6, [NO_TIME])


@pytest.mark.parametrize(
    "row, score",
    [
        ("3,", 6),
        ("2,", 5),
        (",2026-03-10", 6),
        (",10 March 2026 11:00", 5),
        (",2026-03-10 16:00Z", 6),
        (",2026-01-01", 3),
    ],
)
def test_extensions(graded, row, score):
    assert graded("2026-03-10 12:00:00-04:00", f"student,days,deadline\nmina,{row}\n").score == score


@pytest.mark.parametrize(
    "rows, cause",
    [
        ("wei,1,", "row 2: there is no student wei"),
        ("mina,1,\nmina,2,", "row 3: mina already has an extension in row 2"),
        ("mina,1,2026-03-10", "row 2: fill in either"),
        ("mina,-1,", "row 2: -1 is out of range"),
        ("mina,,03/10/2026", "row 2: .*day first or month first"),
    ],
)
def test_a_bad_extension_is_named(graded, rows, cause):
    with pytest.raises(UserError, match=cause):
        graded(None, f"student,days,deadline\n{rows}\n")


@pytest.mark.parametrize(
    "text",
    [
        "2026-03-01T22:59Z",
        "2026-03-01T23:59:00+01:00",
        "2026-03-01 23:59 UTC+1",
        "2026-03-01 17:59 -0500",
        "2026-03-01 23.59 Europe/Paris",
        "1 March 2026, 11:59 pm Europe/Paris",
        "March 1, 2026 22:59 utc",
        "01.03.2026 23:59 Europe/Berlin",
    ],
)
def test_spellings_of_one_deadline(text):
    assert parse_settings(Settings(text)).deadline == datetime(2026, 3, 1, 22, 59, tzinfo=timezone.utc)


@pytest.mark.parametrize(
    "typed, cause",
    [
        ({"deadline": "2026-03-01 23:59"}, "no time zone. Write it like .*America/New_York"),
        ({"deadline": "2026-03-01 23:59 CST"}, "CST stands for different"),
        ({"deadline": "2026-03-01 23:59 Europe/Pariss"}, "Did you mean Europe/Paris"),
        ({"deadline": "01/03/2026 23:59 UTC"}, "day first or month first"),
        ({"deadline": "March 1 23:59 UTC"}, "needs a year"),
        ({"deadline": "soon"}, "not a date"),
        ({"grace": "15"}, "with a unit"),
        ({"penalty": "0.1"}, "like 10%"),
        ({"penalty": "110%"}, "at most 100%"),
    ],
)
def test_an_unclear_setting_is_refused(typed, cause):
    with pytest.raises(UserError, match=cause):
        parse_settings(Settings(**typed))
