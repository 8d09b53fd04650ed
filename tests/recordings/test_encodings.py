import sys
from types import SimpleNamespace

import cv2
import numpy as np
import pytest

from headway import HeadwayError
from headway.errors import RecordingError
from headway.recordings.encodings import decode, decode_compressed
from headway.recordings.timeline import Timeline

R, G, B = COLOUR = (200, 120, 40)
# That colour in BT.601's studio range.
Y, U, V = 132, 81, 169
HEIGHT, WIDTH = 8, 12


def tiled(*rows, samples=1):
    return np.tile(np.array(rows, np.uint8), (HEIGHT // len(rows), WIDTH * samples // len(rows[0])))


def planar(*chroma):
    return np.vstack([tiled([Y]), tiled(chroma)[: HEIGHT // 2]])


ROWS = {
    "rgb8": tiled([R, G, B], samples=3),
    "bgr8": tiled([B, G, R], samples=3),
    "8UC3": tiled([B, G, R], samples=3),
    "rgba8": tiled([R, G, B, 9], samples=4),
    "bgra8": tiled([B, G, R, 9], samples=4),
    "yuv422": tiled([U, Y, V, Y], samples=2),
    "uyvy": tiled([U, Y, V, Y], samples=2),
    "yuv422_yuy2": tiled([Y, U, Y, V], samples=2),
    "yuyv": tiled([Y, U, Y, V], samples=2),
    "nv12": planar(U, V),
    "nv21": planar(V, U),
    "bayer_rggb8": tiled([R, G], [G, B]),
    "bayer_bggr8": tiled([B, G], [G, R]),
    "bayer_gbrg8": tiled([G, B], [R, G]),
    "bayer_grbg8": tiled([G, R], [B, G]),
}


def message(encoding, rows, padding=0, **fields):
    rows = np.pad(rows, ((0, 0), (0, padding)))
    whole = {"height": HEIGHT, "width": WIDTH, "step": rows.shape[1], "is_bigendian": 0}
    return SimpleNamespace(**{**whole, "encoding": encoding, "data": rows.tobytes(), **fields})


@pytest.mark.parametrize("padding", [0, 5])
@pytest.mark.parametrize("encoding", ROWS)
def test_every_encoding_gives_the_same_colour(encoding, padding):
    image = decode(message(encoding, ROWS[encoding], padding), "/camera")
    assert image.shape == (HEIGHT, WIDTH, 3)
    assert np.abs(image.astype(int) - COLOUR).max() <= 2


@pytest.mark.parametrize(
    ("encoding", "pixel", "big"),
    [("mono8", [90], 0), ("mono16", [7, 90], 0), ("mono16", [90, 7], 1)],
)
def test_grey_honours_depth_and_byte_order(encoding, pixel, big):
    image = decode(
        message(encoding, tiled(pixel, samples=len(pixel)), 3, is_bigendian=big), "/camera"
    )
    assert np.array_equal(image, np.full((HEIGHT, WIDTH, 3), 90))


@pytest.mark.parametrize("suffix", [".jpg", ".png"])
@pytest.mark.parametrize("stated", ["jpeg", "jpg", "png", "rgb8; jpeg compressed bgr8", ""])
def test_compressed_images_go_by_their_bytes(suffix, stated):
    data = cv2.imencode(suffix, np.full((HEIGHT, WIDTH, 3), (B, G, R), np.uint8))[1].tobytes()
    image = decode(SimpleNamespace(format=stated, data=data), "/camera")
    assert np.abs(image.astype(int) - COLOUR).max() <= 2


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        (message("16UC1", tiled([0, 0], samples=2)), "depth.*16UC1"),
        (message("32FC1", tiled([0], samples=4)), "depth.*32FC1"),
        (SimpleNamespace(format="16UC1; compressedDepth png", data=b"x"), "depth"),
        (SimpleNamespace(format="jpeg", data=b""), "damaged"),
        (SimpleNamespace(format="jpeg", data=b"\xff\xd8 not really"), "damaged"),
        (message("hsv8", ROWS["rgb8"]), "hsv8"),
        (message("rgb8", ROWS["rgb8"][:-1]), "do not make"),
        (message("rgb8", ROWS["rgb8"], step=4), "do not make"),
        (message("rgb8", ROWS["rgb8"], height=0), "do not make"),
        (message("nv12", ROWS["nv12"], width=11), "do not make"),
    ],
)
def test_what_cannot_be_decoded_names_the_topic_and_the_cause(bad, cause):
    with pytest.raises(HeadwayError, match=f"/camera.*{cause}"):
        decode(bad, "/camera")


@pytest.mark.parametrize(
    ("stamps", "expected"),
    [
        ([1e9, 1e9 + 0.08, 1e9 + 0.21, 1e9 + 0.3], [0, 0.08, 0.21, 0.3]),
        ([0, 0, 0, 0], [0, 0.1, 0.2, 0.3]),
        ([7, 7, 7, 7], [0, 0.1, 0.2, 0.3]),
        ([7, 7.15, 7.1, 7.3], [0, 0.15, 0.25, 0.3]),
        ([7, 7.1, 1e9, 1e9 + 0.05], [0, 0.1, 0.2, 0.25]),
        ([100, 100.1, 1, 1.05], [0, 0.1, 0.2, 0.25]),
    ],
    ids=["sound", "zero", "repeated", "out of order", "clock set", "looped"],
)
def test_time_rises_whatever_the_stamps_do(stamps, expected):
    timeline = Timeline()
    times = [timeline.place(stamp, n / 10) for n, stamp in enumerate(stamps)]
    assert times == pytest.approx(expected, abs=1e-5)


def test_a_jpeg_that_is_cut_off_anywhere_is_refused_and_padding_is_not():
    picture = np.random.default_rng(0).integers(0, 255, (48, 64, 3), np.uint8)
    for options in ([], [cv2.IMWRITE_JPEG_PROGRESSIVE, 1], [cv2.IMWRITE_JPEG_RST_INTERVAL, 1]):
        data = cv2.imencode(".jpg", picture, options)[1].ravel()
        assert decode_compressed(np.pad(data, (0, 99)), "it").shape == picture.shape
        for length in range(0, len(data), 37):
            with pytest.raises(RecordingError, match="damaged"):
                decode_compressed(data[:length], "it")


@pytest.mark.parametrize("suffix", [".jpg", ".png"])
def test_an_outsized_picture_is_refused_by_its_header(suffix):
    data = cv2.imencode(suffix, np.zeros((2, 9000, 3), np.uint8))[1].ravel()
    with pytest.raises(RecordingError, match="9000x2"):
        decode_compressed(data[:-9], "it")


def test_cv_bridge_takes_the_encodings_that_we_do_not(monkeypatch):
    message = SimpleNamespace(encoding="nv24", width=2, height=1, data=bytes(6))
    bridge = SimpleNamespace(imgmsg_to_cv2=lambda m, wanted: {"rgb8": np.ones((1, 2, 3))}[wanted])
    monkeypatch.setitem(sys.modules, "cv_bridge", SimpleNamespace(CvBridge=lambda: bridge))
    assert decode(message, "it").all()
    monkeypatch.setitem(sys.modules, "cv_bridge", None)
    with pytest.raises(RecordingError, match="nv24"):
        decode(message, "it")
