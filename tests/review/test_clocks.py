"""A log's curve, events and video keep one clock, however it begins and wherever it is cut."""

import json

import av
import pytest

from headway import Monitor, Session
from headway.shipped import DEMO_BUNDLE
from tests.review.browsing import data_of
from tests.scenes import clip, log_clips, noisy, shifted

WAIT = 10


def log_late(folder, *, paused, frames):
    """A success that begins after a wait. Gives the log, and when the monitor called it."""
    with Session(Monitor.load(DEMO_BUNDLE), log=folder) as session:
        session.start()
        if paused:
            session.pause()
        for t in range(WAIT):
            session.step(noisy(clip("success")[0][1], t) if frames else None, t)
        if paused:
            session.resume()
        readings = [session.step(image, t) for t, image in shifted(clip("success"), WAIT)]
        session.stop()
    return next(folder.glob("*.mcap")), next(each.t for each in readings if each.succeeded)


@pytest.fixture(scope="module", params=[(True, True), (True, False), (False, False)])
def late_log(request, tmp_path_factory):
    paused, frames = request.param
    return log_late(tmp_path_factory.mktemp("logs"), paused=paused, frames=frames)


@pytest.mark.slow
@pytest.mark.parametrize("bundle", [[], [DEMO_BUNDLE]])
def test_times_count_from_each_rows_start(headway, tmp_path, bundle, late_log, no_charts):
    log, succeeded = late_log
    logs = log.parent
    spans = [(0, 15.5), (5, 15.5), (0, 12)]
    rows = "".join(f"{log.name},{start},{end}\n" for start, end in spans)
    (logs / "episodes.csv").write_text(f"file,start,end\n{rows}")
    assert headway("review", *bundle, logs, "--out", tmp_path / "out").code == 0
    for (start, end), entry in zip(spans, data_of(tmp_path / "out")["episodes"], strict=True):
        called = [event["t"] for event in entry["events"] if event["kind"] == "success"]
        assert called == pytest.approx([succeeded - start] * (end > succeeded), abs=0.35)
        assert entry["verdict"] == ("success" if called else "failure")
        assert entry["seconds"] == pytest.approx(end - start, abs=0.15)
        with av.open(str(tmp_path / f"out/episodes/{entry['id']}.mp4")) as video:
            first, *_, last = (frame.time for frame in video.decode(video=0))
        assert (first, last) == pytest.approx((0, end - start), abs=0.15)


@pytest.mark.slow
def test_a_row_within_a_pause_has_no_verdict(headway, tmp_path):
    log, _ = log_late(tmp_path, paused=True, frames=True)
    rows = f"{log.name},2,8,ok\n{log.name},5,16,ok\n"
    (tmp_path / "episodes.csv").write_text(f"file,start,end,outcome\n{rows}")
    scored, judged = (headway(verb, DEMO_BUNDLE, tmp_path, "--json") for verb in ("score", "eval"))
    assert json.loads(scored.out)["outcome"] == "success"
    assert [each["outcome"] for each in json.loads(judged.out)["verdicts"]] == ["success"]
    assert all("has no frames" in " ".join(each.err.split()) for each in (scored, judged))


def test_a_log_without_video_names_the_setting(headway, tmp_path):
    log_clips(None, tmp_path, ["success"], log_rate=0)
    assert "log_rate above 0" in headway("score", DEMO_BUNDLE, tmp_path).refusal()
