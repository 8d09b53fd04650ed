from pathlib import Path

import numpy as np
import pytest

from headway import Session
from headway.evaluation.pace import pace_of, warn_of_pace
from headway.recordings.episode import Episode
from headway.recordings.formats.log import Log
from headway.recordings.formats.video import Video
from headway.shipped import DEMO_BUNDLE, DEMO_CLIPS

BAND = tuple((t, t / 10, t / 10) for t in range(11))


def run(speed=1.0, until=1.0, idle=0.0, pause=0.0):
    progress = np.linspace(0, until, 50)
    times = idle + 10 * progress / speed + pause * (progress > 0.5)
    return pace_of(list(zip(times, progress, strict=True)), BAND)


@pytest.mark.parametrize(
    ("paces", "said"),
    [
        ([run(2)], "2"),
        ([run(10, idle=30)], "10"),
        ([run(1 / 3)] * 2, "0.33"),
        ([run(3), run(3, until=0.2), run(3, until=0.4), run(3, pause=20), run(3)], "3"),
        ([run(1.5)] * 5, None),
        ([run(pause=60)] * 5, None),
        ([run(3), run(1), run(0.3)], None),
        ([run(4, until=0.7)] * 5, None),
        ([[4.05, 2.29, 3.29], [4.7]], "3"),
        ([run(3, until=0.2)], None),
    ],
)
def test_only_a_steady_multiple_is_reported(caplog, paces, said):
    warn_of_pace((Episode("a", Video(Path("a"))), pace) for pace in paces)
    assert f"about {said} times" in caplog.text if said else not caplog.text


@pytest.mark.parametrize("rate", [10, 2])
def test_a_log_has_no_rate_to_correct_but_may_have_too_few_frames(caplog, tmp_path, rate):
    with Session(log=tmp_path, log_rate=rate) as session:
        path = tmp_path / f"{session.start()}.mcap"
    warn_of_pace([(Episode("a", Log(path)), run(3))])
    assert ["Raise log_rate" in each for each in caplog.messages] == [True] * (rate == 2)


@pytest.mark.slow
@pytest.mark.parametrize("command", ["score", "eval", "review"])
def test_each_command_that_replays_names_the_flag(headway, tmp_path, command):
    out = ["--out", tmp_path / "out"] * (command == "review")
    result = headway(command, DEMO_BUNDLE, DEMO_CLIPS / "success.mp4", "--fps", "60", *out)
    assert "give that rate with --fps" in result.err
