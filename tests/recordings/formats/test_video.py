from fractions import Fraction

import av
import numpy as np
import pytest

from headway import HeadwayError
from headway.recordings.discovery import find_episodes
from headway.recordings.formats.video import write_video
from tests.scenes import noisy, number_of, numbered, toy_episode


def write(path, times, tracks=1, options=None, title="take"):
    with av.open(str(path), "w", options=options) as container:
        container.metadata["title"] = title
        streams = [
            container.add_stream("libx264", rate=10, options={"crf": "5"}) for _ in range(tracks)
        ]
        for stream in streams:
            stream.codec_context.width, stream.codec_context.height = 64, 48
            stream.codec_context.time_base = Fraction(1, 1000)
        for n, t in enumerate(times):
            for offset, stream in enumerate(streams):
                frame = av.VideoFrame.from_ndarray(noisy(numbered(n + offset), n), format="rgb24")
                frame.pts, frame.time_base = round(1000 * t), Fraction(1, 1000)
                container.mux(stream.encode(frame))
        for stream in streams:
            container.mux(stream.encode())
    return path


def frames_of(path):
    [episode] = find_episodes([path])
    return list(episode.frames(episode.source.cameras))


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.avi"])
def test_tags_that_are_not_utf8_are_no_obstacle(tmp_path, name):
    path = write(tmp_path / name, np.arange(10) / 10, title="caf##")
    assert b"caf##" in path.read_bytes()
    path.write_bytes(path.read_bytes().replace(b"caf##", "caféé".encode("latin-1")))
    assert len(frames_of(path)) == 10


@pytest.mark.parametrize("name", ["a.mp4", "12:30.mkv"])
def test_uneven_frames_keep_their_times_from_zero(tmp_path, name):
    frames = frames_of(write(tmp_path / name, [2, 2.1, 2.45, 2.5]))
    assert [frame.t for frame in frames] == pytest.approx([0, 0.1, 0.45, 0.5], abs=2e-3)


def test_each_track_is_a_camera(tmp_path):
    frames = frames_of(write(tmp_path / "a.mkv", [0, 0.1], tracks=2))
    assert [tuple(map(number_of, frame.images)) for frame in frames] == [(0, 1), (1, 2)]


@pytest.mark.parametrize(
    ("name", "options"), [("a.mp4", None), ("a.mp4", {"movflags": "faststart"}), ("a.mkv", None)]
)
@pytest.mark.parametrize("kept", [0, 0.5])
def test_a_cut_off_video_says_so(tmp_path, name, options, kept):
    path = write(tmp_path / name, np.arange(40) / 10, options=options)
    path.write_bytes(path.read_bytes()[: int(kept * path.stat().st_size)])
    with pytest.raises(HeadwayError, match=f"{name} is cut off"):
        frames_of(path)


@pytest.mark.slow
def test_the_same_frames_are_always_written_as_the_same_file(tmp_path):
    frames = toy_episode(0, idle=4)
    for number in range(8):
        write_video(tmp_path / f"{number}.mp4", frames, 10, quality=12)
    assert len({path.read_bytes() for path in tmp_path.iterdir()}) == 1


@pytest.mark.parametrize(
    ("content", "remedy"),
    [
        (b"version https://git-lfs.github.com/spec/v1", "git lfs pull"),
        (b"<!DOCTYPE html>", "web page"),
    ],
)
def test_a_file_that_only_stands_for_a_video_gets_its_own_remedy(tmp_path, content, remedy):
    (tmp_path / "a.mp4").write_bytes(content)
    with pytest.raises(HeadwayError, match=remedy):
        frames_of(tmp_path / "a.mp4")


def test_a_video_past_the_limit_is_refused(tmp_path):
    write_video(tmp_path / "a.mp4", [np.zeros((16, 9000, 3), np.uint8)], 10, preset="ultrafast")
    with pytest.raises(HeadwayError, match="9000x16"):
        frames_of(tmp_path / "a.mp4")
