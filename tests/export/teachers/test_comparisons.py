from itertools import product
from pathlib import Path

import numpy as np
import pytest

from headway import HeadwayError
from headway_export.teachers import Moment, Preference
from headway_export.teachers.pearl import transfer
from headway_export.teachers.preferences import read_preferences
from tests.export.conftest import TRUTH, outcomes
from tests.scenes import write_toy

LENGTHS = {"a.mp4": 5.0, "b.mp4": 5.0}


@pytest.fixture(autouse=True)
def small_frames(monkeypatch):
    monkeypatch.setattr("headway_export.teachers.ranking.SIDE", 128)


def write_preferences(better, worse):
    rows = [f"take{one},take{other}" for one, other in product(better, worse)]
    Path("preferences.csv").write_text("\n".join(["better,worse", *rows]))


@pytest.mark.slow
def test_preferences_among_a_few_episodes_sort_the_rest(ask_teachers):
    write_preferences(range(5), range(8, 12))
    assert outcomes(ask_teachers("preferences:file=preferences.csv")) == TRUTH


@pytest.mark.slow
def test_a_third_partys_preferences_become_progress_unless_they_are_random(ask_teachers):
    audits = ask_teachers("chooser", "chooser:seed=0")
    assert outcomes(audits) == TRUTH
    assert "do not predict one another" in audits[1].problem


@pytest.mark.slow
def test_rank2reward_follows_the_experts_and_damps_what_they_never_do(ask_teachers, tmp_path):
    audits = ask_teachers(f"rank2reward:experts={write_toy(tmp_path / 'experts', range(20, 25))}")
    assert audits[0].progress_weight > 0.8
    assert outcomes(audits) == TRUTH


@pytest.mark.slow
def test_pearl_carries_preferences_over_from_another_task(ask_teachers, tmp_path):
    other = {"table": (40, 150, 60), "flip": True}
    source = write_toy(tmp_path / "source", range(20, 26), **other)
    write_toy(source, range(26, 29), misses=True, **other)
    write_preferences(range(20, 26), range(26, 29))
    assert outcomes(ask_teachers(f"pearl:source={source},file=preferences.csv")) == TRUTH


def test_transport_needs_no_shared_space():
    quality = np.array([0.0, 1, 3, 7, 15])
    shuffled = quality[[3, 0, 4, 2, 1]]
    chances = transfer(quality[:, None], quality[:, None] > quality, np.outer(shuffled, [2, -5, 1]))
    apart = ~np.eye(5, dtype=bool)
    assert chances[apart] == pytest.approx((shuffled[:, None] > shuffled)[apart].astype(float))


@pytest.mark.parametrize(
    "text",
    [
        "better,worse,better_t,worse_t\na.mp4,b.mp4,1.5,2",
        "\ufeffMy notes\r\n\r\nWorse;Better;Worse t;Better t\r\nB; A ;2;1,5\r\nc;a;1;1\r\n;;;\r\n",
    ],
)
def test_preferences_are_read_as_spreadsheets_save_them(text):
    Path("p.csv").write_bytes(text.encode())
    expected = Preference(Moment("a.mp4", 1.5), Moment("b.mp4", 2))
    assert read_preferences(Path("p.csv"), LENGTHS) == [expected]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a,b", "columns better and worse"),
        ("better,worse,better_time\na,b,1", "column better_time"),
        ("better,worse\na", "line 2 has no worse"),
        ("better,worse\na,a", "one with itself"),
        ("better,worse\nc,d", "such as a.mp4"),
        ("better,worse,better_t\na,b,1", "for both or for neither"),
        ("better,worse,better_t,worse_t\na,b,1,90", "in seconds"),
    ],
)
def test_wrong_preferences_are_refused(text, cause):
    Path("p.csv").write_text(text)
    with pytest.raises(HeadwayError, match=cause):
        read_preferences(Path("p.csv"), LENGTHS)
