"""Failures among the demonstrations that nobody has marked."""

from types import SimpleNamespace

import pytest

from headway.errors import HeadwayError
from headway_export.heads.outliers import _unmarked_failures
from tests.export.hindsight.test_teacher import ending


def found(failures, marked=(), achieved=0.7, left_out=0):
    """Of 20 episodes, the first fail. `achieved` is what the heads make of those."""
    data = SimpleNamespace(
        demos=[SimpleNamespace(failed=False)] * (20 + left_out),
        recordings=[SimpleNamespace(name=f"take{n}", confirmed=n in marked) for n in range(20)],
    )
    scores = [
        SimpleNamespace(patches=ending(n, n < failures), achieved=achieved if n < failures else 0.9)
        for n in range(20)
    ]
    return _unmarked_failures(data, dict(enumerate(scores)))


@pytest.mark.parametrize("failures", [0, 3, 5])
def test_a_few_are_found(failures):
    assert found(failures) == list(range(failures))


def test_a_marked_success_stays_whatever_it_looks_like():
    assert not {0, 1} & set(found(5, marked=[0, 1]))


def test_those_that_the_heads_find_nearly_as_good_are_kept_and_named(caplog):
    assert found(3, achieved=0.85) == []
    assert "take0, take1, take2" in caplog.text


def test_many_need_marks_and_are_then_found():
    with pytest.raises(HeadwayError, match="Mark five or more successes"):
        found(10, achieved=0.01)
    assert found(10, range(15, 20), achieved=0.01) == list(range(10))


def test_a_second_search_takes_one_more_but_not_another_group():
    assert (found(1), found(1, left_out=4)) == ([], [0])
    with pytest.raises(HeadwayError, match="Mark five or more successes"):
        found(4, left_out=4)
