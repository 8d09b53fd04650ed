from fractions import Fraction

import av
import numpy as np
import pytest

from headway import HeadwayError
from headway.recordings.discovery import find_episodes
from tests.recordings.writers import (
    EPOCH,
    camera,
    frames_of,
    joint_state,
    numbers_of,
    png,
    raw,
    write_bag,
)
from tests.scenes import number_of, numbered

STORAGES = pytest.mark.parametrize("storage", ["ros1", "sqlite3", "mcap"])
DEPTH = raw(np.zeros((4, 4), np.uint16), "16UC1")


@STORAGES
def test_a_bag_gives_its_frames_at_their_stamps_and_ignores_depth(tmp_path, storage):
    stamps = [0.0, 0.08, 0.21, 0.3]
    messages = [("/colour", n / 10, stamp, raw(numbered(n))) for n, stamp in enumerate(stamps)]
    frames = frames_of(write_bag(tmp_path / "a.bag", storage, [*messages, ("/depth", 0, 0, DEPTH)]))
    assert [frame.t for frame in frames] == pytest.approx(stamps, abs=1e-5)
    assert [number_of(frame.images[0]) for frame in frames] == [0, 1, 2, 3]


def test_cameras_are_paired_by_time_until_one_dies(tmp_path):
    slow = [("/wrist/compressed", n / 5, n / 5, png(numbered(n))) for n in range(3)]
    frames = frames_of(write_bag(tmp_path / "a", "mcap", camera("/front") + slow), "front", "wrist")
    assert [tuple(map(number_of, f.images)) for f in frames[:4]] == [(0, 0), (1, 0), (2, 1), (3, 1)]
    assert (frames[-1].images[1], frames[-1].whole) == (None, [])


@pytest.mark.parametrize(
    ("names", "cause"), [((), "several"), (("cam",), "several"), (("top",), "no colour or grey")]
)
def test_an_ambiguous_or_unknown_camera_lists_the_choices(tmp_path, names, cause):
    bag = write_bag(tmp_path / "a", "mcap", camera("/cam_a") + camera("/cam_b"))
    with pytest.raises(HeadwayError, match=f"{cause} camera.*/cam_a, /cam_b"):
        frames_of(bag, *names)


def test_a_bag_of_depth_is_refused(tmp_path):
    with pytest.raises(HeadwayError, match=r"/depth carries depth images \(16UC1\)"):
        frames_of(write_bag(tmp_path / "a", "mcap", [("/depth", 0, 0, DEPTH)]))


def test_one_corrupt_frame_is_left_out(tmp_path, caplog):
    corrupt = (
        "/camera",
        0.55,
        0.55,
        ("sensor_msgs/msg/CompressedImage", {"format": "", "data": b"?"}),
    )
    assert len(frames_of(write_bag(tmp_path / "a", "mcap", [*camera(wrap=png), corrupt]))) == 20
    assert "1 unreadable frame" in caplog.text


@STORAGES
def test_a_long_bag_splits_into_episodes(tmp_path, storage):
    write_bag(tmp_path / "day.bag", storage, camera())
    (tmp_path / "episodes.csv").write_text("episode,start,end\nday.bag,0,0.5\nday.bag,1.2,1.5\n")
    split = [list(episode.frames(["/camera"])) for episode in find_episodes([tmp_path])]
    assert [[number_of(f.images[0]) for f in each] for each in split] == [
        [0, 1, 2, 3, 4],
        [12, 13, 14],
    ]
    assert split[1][0].t == 0


def foxglove(data, codec):
    name = {"libx264": "h264", "libx265": "h265"}[codec]
    return "foxglove_msgs/msg/CompressedVideo", {"format": name, "data": data}


def ffmpeg(data, codec):
    fields = {"width": 64, "height": 48, "pts": 0, "flags": 0, "is_bigendian": False}
    return "ffmpeg_image_transport_msgs/msg/FFMPEGPacket", {
        **fields,
        "encoding": codec,
        "data": data,
    }


def isaac(data, codec):
    return "sensor_msgs/msg/CompressedImage", foxglove(data, codec)[1]


@pytest.mark.parametrize("wrap", [foxglove, ffmpeg, isaac])
@pytest.mark.parametrize("codec", ["libx264", "libx265"])
@pytest.mark.parametrize("missed", [0, 3])
def test_video_in_a_bag_decodes_from_its_first_keyframe(tmp_path, wrap, codec, missed):
    encoder = av.CodecContext.create(codec, "w")
    encoder.width, encoder.height, encoder.pix_fmt = 64, 48, "yuv420p"
    encoder.time_base = Fraction(1, 10)
    terms = "keyint=10:min-keyint=10:scenecut=0:repeat-headers=1:open-gop=0"
    encoder.options = {"crf": "5", "tune": "zerolatency", f"{codec[3:]}-params": terms}
    frames = [av.VideoFrame.from_ndarray(numbered(n), format="rgb24") for n in range(20)]
    packets = [bytes(packet) for frame in (*frames, None) for packet in encoder.encode(frame)]
    messages = [("/video", n / 10, n / 10, wrap(data, codec)) for n, data in enumerate(packets)]
    decoded = frames_of(write_bag(tmp_path / "a", "mcap", messages[missed:]))
    first = 10 if missed else 0
    assert [number_of(frame.images[0]) for frame in decoded] == list(range(first, 20))
    assert decoded[-1].t == pytest.approx((19 - first) / 10, abs=1e-5)


@pytest.mark.parametrize("storage", ["ros1", "mcap"])
def test_joints_from_separate_messages_are_merged_until_they_go_stale(tmp_path, storage):
    messages = [("/camera", t, t, raw(numbered(0))) for t in (0.1, 0.3, 2.0)]
    messages += [
        ("/joint_states", 0, 0, joint_state(elbow=1)),
        ("/joint_states", 0.2, 0.2, joint_state(finger=2)),
    ]
    messages += [("/commands", 0, 0, joint_state(elbow=9))]
    [episode] = find_episodes([write_bag(tmp_path / "a.bag", storage, messages)])
    states = [frame.joints for frame in episode.frames(["/camera"], joints=True)]
    assert states == [{"elbow": 1}, {"elbow": 1, "finger": 2}, None]


def joints_at_the_end(tmp_path, topics):
    messages = [(topic, 0, 0, joint_state(**joints)) for topic, joints in topics.items()]
    return frames_of(write_bag(tmp_path / "a", "mcap", camera(count=2) + messages))[-1].joints


@pytest.mark.parametrize(
    ("topics", "expected"),
    [
        ({"/arm/joint_states": {"a": 1}, "/hand/state": {"b": 2}}, {"a": 1, "b": 2}),
        ({"/right/joint_states": {"a": 1}, "/left/joint_states": {"a": 2}}, {"a": 2, "a_2": 1}),
        ({"/arm/joint_states": {"a": 1}, "/joint_states": {"a": 1, "b": 2}}, {"a": 1, "b": 2}),
        ({"/joint_states": {}}, None),
    ],
    ids=["an arm and a hand", "two arms of one make", "a topic that repeats another", "no names"],
)
def test_joints_come_from_every_topic(tmp_path, topics, expected):
    assert joints_at_the_end(tmp_path, topics) == expected


def test_a_name_that_one_message_repeats_is_made_unique(tmp_path):
    kind, fields = joint_state(a=1, b=2, c=3)
    state = ("/joint_states", 0, 0, (kind, {**fields, "name": ["tip", "tip", "tip_2"]}))
    frames = frames_of(write_bag(tmp_path / "a", "mcap", [*camera(count=1), state]))
    assert frames[0].joints == {"tip": 1, "tip_3": 2, "tip_2": 3}


def step(seconds, at=8):
    return lambda n: n / 10 + seconds * (n >= at)


STEADY = step(0)
CLOCKS = {
    "stamps leap a little": (STEADY, step(0.6)),
    "stamps leap": (STEADY, step(3)),
    "stamps leap back": (STEADY, step(-3)),
    "one stamp is wrong": (STEADY, lambda n: n / 10 + 2 * (n == 8)),
    "stamps begin before /clock": (STEADY, lambda n: n / 10 if n > 2 else None),
    "the recorder begins before /clock": (lambda n: n / 10 if n > 2 else -EPOCH, STEADY),
    "both begin before /clock": (
        lambda n: n / 10 if n > 2 else -EPOCH,
        lambda n: n / 10 if n > 2 else None,
    ),
    "the recorder's clock is set": (step(60), STEADY),
    "the recorder's clock is set back": (step(-60), STEADY),
    "one clock is set from 1970": (step(-1e9, at=0), STEADY),
    "both clocks are set by years": (step(1e8), step(1e8)),
    "both clocks are set back": (step(-1.5), step(-1.5)),
}


@pytest.mark.parametrize("case", CLOCKS)
def test_no_fault_of_a_clock_moves_a_frame_a_second_camera_or_a_joint(tmp_path, case):
    logged, stamped = CLOCKS[case]
    messages = []
    for n in range(20):
        messages += [
            ("/front", logged(n), stamped(n), raw(numbered(n))),
            ("/wrist", logged(n), n / 10 - 700, raw(numbered(n))),
            ("/joint_states", logged(n), stamped(n), joint_state(left=n)),
            ("/joint_states", logged(n), n / 10 + 2, joint_state(right=n)),
        ]
    frames = frames_of(write_bag(tmp_path / "a", "mcap", messages, by_time=False), "front", "wrist")
    assert [frame.t for frame in frames] == pytest.approx(np.arange(20) / 10, abs=1e-3)
    assert [(*map(number_of, f.images), *f.joints.values()) for f in frames] == [
        (n,) * 4 for n in range(20)
    ]


def test_a_true_gap_keeps_its_length_and_the_order_of_writing_does_not_matter(tmp_path):
    times = [n / 2 + 20 * (n >= 8) for n in range(16)]
    messages = [("/camera", t, t, raw(numbered(n))) for n, t in enumerate(times)]
    for number, order in enumerate([messages, [messages[n * 5 % 16] for n in range(16)]]):
        frames = frames_of(write_bag(tmp_path / str(number), "sqlite3", order, by_time=False))
        assert numbers_of(frames) == list(range(16))
        assert [frame.t for frame in frames] == pytest.approx(times, abs=1e-4)


def test_a_viewers_depth_is_known_by_its_topic(tmp_path):
    depth = ("/device_0/Depth_0/image/data", 0, 0, raw(np.zeros((4, 4), np.uint16), "mono16"))
    [episode] = find_episodes([write_bag(tmp_path / "a.bag", "ros1", [*camera(count=1), depth])])
    assert episode.source.cameras == ("/camera",)


def test_fps_overrides_the_times_and_keeps_the_joints_in_step(tmp_path):
    joints = [("/joint_states", n / 10, n / 10, joint_state(a=n)) for n in range(5)]
    frames = frames_of(write_bag(tmp_path / "a", "mcap", camera(count=5) + joints), fps=2)
    assert [(frame.t, frame.joints["a"]) for frame in frames] == [(n / 2, n) for n in range(5)]
