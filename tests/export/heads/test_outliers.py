"""Which episodes are left out of training, given what the held-out heads make of each."""

from dataclasses import replace
from types import SimpleNamespace

import pytest
from rich.progress import Progress

from headway_export.heads import outliers

USUAL = outliers._Scores(1.0, ending=1.0, novelty=0.01, result=0.1, patches=None, achieved=1.0)


@pytest.fixture
def left_out(monkeypatch):
    def find(count, failed=False, **change):
        """Of 12 episodes with known outcomes, the first `count` have the changed scores."""
        scores = [replace(USUAL, **change)] * count + [USUAL] * (12 - count)
        monkeypatch.setattr(outliers, "_scores", lambda _, number, __: scores[number])
        data = SimpleNamespace(
            demos=[SimpleNamespace(failed=failed and n < count) for n in range(12)],
            recordings=[SimpleNamespace(name=str(n), confirmed=True) for n in range(12)],
            bundle=SimpleNamespace(size=64),
        )
        return outliers.find_outliers(data, range(12), lambda *_: None, Progress(disable=True))

    return find


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"novelty": 0.2}, "another scene"),
        ({"ending": 0.05}, "does not end like"),
        ({"order": 0.1}, "in their order"),
        ({"failed": True}, "labelled a failure"),
    ],
)
def test_one_plain_outlier_is_left_out_but_many_are_the_networks_fault(left_out, change, reason):
    [(number, said)] = left_out(1, **change).items()
    assert (number, reason in said) == (0, True)
    assert left_out(4, **change) == {}


@pytest.mark.parametrize(
    "change", [{"novelty": 0.04}, {"ending": 0.3}, {"order": 0.5}, {"failed": True, "result": 0.3}]
)
def test_an_episode_that_is_merely_hard_stays(left_out, change):
    assert left_out(1, **change) == {}
