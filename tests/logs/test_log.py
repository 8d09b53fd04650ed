import errno
import json
import logging
import os
import re
import shutil
import subprocess
import sys
from collections import Counter
from dataclasses import replace
from functools import partial
from itertools import combinations
from pathlib import Path
from threading import current_thread
from types import SimpleNamespace

import numpy as np
import pytest
from mcap.reader import NonSeekingReader

from headway import HeadwayError, Monitor, Session
from headway.logs.log_format import STATE
from headway.recordings.discovery import find_episodes
from headway.recordings.formats.log import Log, read_topics
from headway.runtime.backends.graphs import checksum
from headway.runtime.bundle import Bundle, read_bundle
from headway.runtime.packed_views import BANK_FRAMES, pack_views
from headway.shipped import DEMO_BUNDLE
from tests.logs.reading import topics_in, wait_for
from tests.scenes import clip, demo_bank, log_clips, number_of, numbered, toy_episode


@pytest.fixture(scope="module")
def dropped(tmp_path_factory):
    """The log of a failure, with its monitor and what that said at each step."""
    folder, copy = tmp_path_factory.mktemp("logs"), tmp_path_factory.mktemp("bundle")
    bundle = read_bundle(shutil.copytree(DEMO_BUNDLE, copy, dirs_exist_ok=True))
    shades = (np.full((1, 8, 8, 3), n % 25 * 10, np.uint8) for n in range(len(demo_bank().episode)))
    np.savez(copy / BANK_FRAMES, **pack_views(shades, ".png", []))
    pictures = {BANK_FRAMES: checksum((copy / BANK_FRAMES).read_bytes())}
    deaf = replace(bundle.profile, thresholds=replace(bundle.profile.thresholds, alarm=99))
    replace(bundle, profile=deaf, checksums={**bundle.checksums, **pictures}).save_manifest(copy)
    monitor = Monitor.load(copy, false_alarm_rate=0.2)
    signals, alarms, readers = [], [], []
    with pytest.MonkeyPatch.context() as patch:
        read = Bundle.bank_frame
        patch.setattr(Bundle, "bank_frame", lambda *a: readers.append(current_thread()) or read(*a))
        with Session(monitor, log=folder, log_rate=2, tag="Zoë") as session:
            session.start()
            for t, image in clip("dropped_object")[:46]:
                if any(e.kind in ("stall", "failure") for e in session.step(image, t).events):
                    alarms.append((t, monitor.heat_maps, monitor.nearest_demonstration_later()))
                signals.append((t, monitor.signals))
    assert {thread.name for thread in readers} == {"log"}
    return SimpleNamespace(
        log=Log(next(folder.iterdir())), monitor=monitor, signals=signals, alarms=alarms
    )


def test_it_holds_readings_events_keyframes_video_and_the_clip(dropped):
    found, frames = topics_in(dropped.log.path), len(dropped.signals)
    counts = Counter(topic for topic, _ in found)
    assert (counts[STATE], counts["/headway/keyframes"]) == (frames, 1)
    assert counts["/camera/compressed"] == pytest.approx(frames / 5, abs=1)
    events = [message for topic, message in found if topic == "/headway/events"]
    alarm = next(event for event in events if event.kind == "failure")
    assert counts["/headway/clip"] >= round(alarm.elapsed * 10)
    assert (events[0].detail, events[-1].kind, events[-1].detail) == ("Zoë", "stop", "unknown")
    assert dropped.log.cameras == ("/camera",)


def test_it_holds_the_signals_and_what_each_alarm_rests_on(dropped):
    times, shares = zip(*dropped.log.signals(), strict=True)
    assert list(shares) == [each for _, each in dropped.signals]
    assert times == pytest.approx([t for t, _ in dropped.signals])
    assert dropped.alarms
    for alarm, (t, maps, nearest) in zip(dropped.log.alarms(), dropped.alarms, strict=True):
        [(name, logged)] = alarm.heat_maps.items()
        assert (alarm.t, logged.crop) == (pytest.approx(t), maps[name].crop)
        assert logged.values == pytest.approx(maps[name].values, abs=1e-3)
        assert np.abs(alarm.nearest - nearest()[0].astype(int)).mean() < 4


def test_it_names_its_bundle_with_the_thresholds_in_use(dropped):
    [logged], [used] = dropped.log.about["bundles"], dropped.monitor.bundles
    stored = json.loads((used.folder / "bundle.json").read_text())
    assert dropped.log.about["identity"] == dropped.monitor.identity
    assert (logged["model"], logged["false_alarm_rate"]) == (stored["checksums"]["model.onnx"], 0.2)
    thresholds = stored["profile"]["thresholds"]
    assert (
        logged["thresholds"] == thresholds | {"alarm": used.profile.thresholds.alarm} != thresholds
    )
    assert logged["identity"] == used.identity != read_bundle(used.folder).identity


@pytest.mark.parametrize(
    "names",
    [
        ("top view", "top_view", "Top-View", "/top_view", "top_view_2"),
        ("/a/image_raw", "/a/image_raw/compressed", "/a/image_raw/theora"),
        ("joint states", "/headway/state", "/headway/clip"),
        ("左", "右", "", "?", "1", "/1//b c"),
    ],
)
def test_each_camera_has_a_valid_compressed_topic_and_is_found_by_its_name(tmp_path, names):
    with Session(log=tmp_path) as session:
        session.start()
        session.step({name: numbered(n) for n, name in enumerate(names)}, 0, {"elbow": 1})
    [episode] = find_episodes([tmp_path])
    topics = {t for t, message in topics_in(episode.source.path) if hasattr(message, "format")}
    assert len(topics) == len(names)
    assert all(re.fullmatch(r"(/[A-Za-z]\w*)+/compressed", topic, re.ASCII) for topic in topics)
    [frame] = episode.frames(episode.find_cameras(names), joints=True)
    assert [number_of(image) for image in frame.whole] == list(range(len(names)))
    assert frame.joints == {"elbow": 1}


def test_a_false_start_is_marked_and_is_no_training_data(monitor, tmp_path):
    with Session(monitor, log=tmp_path) as session:
        for cause in ("false_start", "requested"):
            session.start()
            session.step(clip("success")[0][1], 0)
            session.stop(cause=cause)
    marks = [(each.source.false_start, each.outcome) for each in find_episodes([tmp_path])]
    assert marks == [(True, "unknown"), (False, "failure")]


def test_real_ros_reads_its_messages(dropped):
    msgs = pytest.importorskip("headway_msgs.msg", reason="headway_msgs is not built: make test")
    from rclpy.serialization import deserialize_message

    with dropped.log.path.open("rb") as file:
        *_, (_, _, last) = NonSeekingReader(file).iter_messages([STATE])
    state, done = deserialize_message(last.data, msgs.State), topics_in(dropped.log.path)
    done = [message for topic, message in done if topic == STATE][-1].completed
    assert (state.failing, state.completed, state.attempt) == (True, list(done), 1)


@pytest.mark.slow
def test_a_log_is_an_episode_with_its_labels_and_replays_alike(monitor, tmp_path, headway):
    log_clips(monitor, tmp_path, ["success", "stall"])
    good, bad = find_episodes([tmp_path])
    assert (good.outcome, bad.outcome, good.task) == ("success", "failure", monitor.task)
    assert [name for name, _ in good.subgoals] == list(monitor.subgoals)
    lines = headway("score", DEMO_BUNDLE, tmp_path, "--json").out.splitlines()
    assert [json.loads(line)["outcome"] for line in lines] == ["success", "failure"]
    assert "a monitor's own" in headway("eval", DEMO_BUNDLE, good.source.path).err


def test_format_1_opens():
    [episode] = find_episodes([Path(__file__).with_name("format1.mcap")])
    assert (episode.outcome, episode.labelled_by) == ("failure", "person")
    assert len(list(episode.frames(episode.source.cameras))) == 3
    log = episode.source
    assert (log.about["bundles"], log.signals(), log.alarms(), log.false_start) == (
        [],
        [],
        [],
        False,
    )


@pytest.mark.slow
def test_day_one_records_without_a_bundle_what_train_takes(tmp_path, caplog, headway, hastiest):
    caplog.set_level(logging.INFO, "headway")
    with Session(log=tmp_path / "logs") as session:
        for seed in range(6):
            session.start()
            for n, image in enumerate(toy_episode(seed)):
                session.step({"top view": image}, n / 10, {"lift": n / 30})
            assert session.stop("failure" if seed == 5 else None) in ("unknown", "failure")
    assert "needs 2 more to begin and 18 more for a false-alarm rate" in caplog.text
    assert headway("train", tmp_path / "logs", "--out", tmp_path / "bundle").code == 0
    manifest = json.loads((tmp_path / "bundle/bundle.json").read_text())
    assert (manifest["calibration"]["episodes"], manifest["joints"][0]["name"]) == (5, "lift")
    assert manifest["profile"]["band"]
    assert (tmp_path / "bundle/start.png").is_file()


def test_a_session_without_a_monitor_logs_its_task_and_starts_nothing_once_closed(tmp_path):
    with Session(task="Stack", log=tmp_path) as session:
        session.start()
        session.step(np.ones((9, 9, 3), np.uint8), 0)
    with pytest.raises(HeadwayError, match="closed"):
        session.start()
    assert [each.task for each in find_episodes([tmp_path])] == ["Stack"]


@pytest.mark.slow
@pytest.mark.parametrize("period", [0.1, 1 / 7, 1 / 3])
def test_the_frames_of_a_pause_are_not_replayed_and_a_reused_buffer_does_no_harm(tmp_path, period):
    buffer, pauses = np.zeros((32, 32, 3), np.uint8), list(combinations(range(9), 2))
    with Session(log=tmp_path) as session:
        for since, until in pauses:
            session.start()
            for n in range(10):
                buffer[:] = 20 * n
                session.step(buffer, n * period)
                {since: session.pause, until: session.resume}.get(n, lambda: None)()
    for episode, (since, until) in zip(find_episodes([tmp_path]), pauses, strict=True):
        shown = [round(frame.whole[0].mean() / 20) for frame in episode.frames(["/camera"])]
        assert shown == [n for n in range(10) if not since < n <= until]


@pytest.mark.slow
def test_it_rotates_within_its_budget_and_deletes_only_its_own(monitor, tmp_path):
    (tmp_path / "mine.mcap").write_bytes(b"x" * 10)
    noise = np.random.default_rng(0).integers(0, 255, (120, 160, 3), np.uint8)
    with Session(monitor, log=tmp_path, log_budget=0.002) as session:
        names = []
        for _ in range(3):
            names.append(session.start())
            for n in range(80):
                session.step(noise, n / 10)
    files = list(tmp_path.glob("2*.mcap"))
    assert 1e6 < sum(file.stat().st_size for file in files) <= 2e6
    assert not list(tmp_path.glob(f"{names[0]}*"))
    parts = [topics_in(path) for path in tmp_path.glob(f"{names[2]}*")]
    assert len(parts) > 2
    assert sum(topic == "/camera/compressed" for part in parts for topic, _ in part) == 80
    assert (tmp_path / "mine.mcap").exists()


def test_the_file_opens_after_every_write(tmp_path, monkeypatch):
    copies, pwrite = [], os.pwrite

    def write(descriptor, data, at):
        done = pwrite(descriptor, data, at)
        for path in (tmp_path / "logs").glob("2*.mcap"):
            copies.append(shutil.copy(path, tmp_path / f"{len(copies)}.mcap"))
        return done

    monkeypatch.setattr(os, "pwrite", write)
    monkeypatch.setattr("headway.logs.episode_log.COMMIT_EVERY", 0.002)
    with Session(log=tmp_path / "logs") as session:
        session.start()
        for n in range(4):
            session.step(numbered(n), n)
            wait_for(lambda n=n: len(copies) > n)
    counts = [len(topics_in(path)) for path in copies]
    assert counts == sorted(counts)
    assert counts[0] < counts[-1]


def test_a_kill_leaves_what_came_before_it(tmp_path):
    code = (
        "import sys, time, numpy; from headway import Session\n"
        "session = Session(log=sys.argv[1]); session.start()\n"
        "for n in range(20): session.step(numpy.full((9, 9, 3), n, 'uint8'), n / 10)\n"
        "time.sleep(600)"
    )
    with subprocess.Popen([sys.executable, "-c", code, tmp_path]) as process:
        logs = partial(tmp_path.glob, "2*.mcap")
        wait_for(lambda: sum(len(list(read_topics(path, STATE))) for path in logs()) == 21)
        process.kill()
    [episode] = find_episodes([tmp_path])
    assert (episode.outcome, len(list(episode.frames(["/camera"])))) == ("unknown", 20)


def test_a_full_disk_stops_the_log_and_not_the_monitor(monitor, tmp_path, monkeypatch, caplog):
    pwrite = os.pwrite

    def write(descriptor, data, at):
        if at >= 3000:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        return pwrite(descriptor, data[: 3000 - at], at)

    monkeypatch.setattr(os, "pwrite", write)
    with Session(monitor, log=tmp_path) as session:
        session.start()
        readings = [session.step(image, t) for t, image in clip("success")]
    assert readings[-1].succeeded
    assert "No space left on device" in session.log_error
    assert caplog.text.count("has stopped") == 1
    assert [bool(topics_in(path)) for path in tmp_path.iterdir()] == [True]


def test_a_damaged_or_newer_log_is_refused_by_name(monitor, tmp_path, headway, monkeypatch):
    [path] = log_clips(monitor, tmp_path / "cut", [clip("stall")[:3]])
    path.write_bytes(path.read_bytes()[:400])
    assert f"{path} is cut off" in headway("review", path, "--out", tmp_path / "a").refusal()
    monkeypatch.setattr("headway.logs.log_format.FORMAT_VERSION", 3)
    [path] = log_clips(monitor, tmp_path / "new", [clip("stall")[:3]])
    assert "Upgrade Headway" in headway("score", DEMO_BUNDLE, path).refusal()
