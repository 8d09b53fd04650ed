import sys
from types import SimpleNamespace

import cv2
import numpy as np
import pytest

from headway import HeadwayError
from headway.errors import RecordingError
from headway.recordings.encodings import colour_warning, decode, decode_compressed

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


def test_a_jpeg_that_is_cut_off_anywhere_is_refused_and_padding_is_not():
    picture = np.random.default_rng(0).integers(0, 255, (48, 64, 3), np.uint8)
    for options in ([], [cv2.IMWRITE_JPEG_PROGRESSIVE, 1], [cv2.IMWRITE_JPEG_RST_INTERVAL, 1]):
        data = cv2.imencode(".jpg", picture, options)[1].ravel()
        assert decode_compressed(np.pad(data, (0, 99)), "it").shape == picture.shape
        for length in range(0, len(data), 37):
            with pytest.raises(RecordingError, match="damaged"):
                decode_compressed(data[:length], "it")


def test_cv_bridge_takes_the_encodings_that_we_do_not(monkeypatch):
    message = SimpleNamespace(encoding="nv24", width=2, height=1, data=bytes(6))
    bridge = SimpleNamespace(imgmsg_to_cv2=lambda m, wanted: {"rgb8": np.ones((1, 2, 3))}[wanted])
    monkeypatch.setitem(sys.modules, "cv_bridge", SimpleNamespace(CvBridge=lambda: bridge))
    assert decode(message, "it").all()
    monkeypatch.setitem(sys.modules, "cv_bridge", None)
    with pytest.raises(RecordingError, match="nv24"):
        decode(message, "it")


FLAT = np.full((HEIGHT, WIDTH, 3), COLOUR, np.uint8)


@pytest.mark.parametrize(
    ("stated", "suffix", "stored"),
    [
        ("rgb8; jpeg compressed rgb8", ".jpg", FLAT),
        ("bgr8; jpeg compressed rgb8", ".jpg", FLAT),
        ("RGB8; png compressed ", ".png", FLAT),
        ("rgba8; png compressed bgr8", ".png", FLAT[..., ::-1]),
        ("rgb16; png compressed bgr16", ".png", FLAT[..., ::-1].astype(np.uint16) << 8),
        ("rgb8; tiff compressed ", ".tiff", FLAT),
        ("bgr8; tiff compressed ", ".tiff", FLAT[..., ::-1]),
        ("yuv422; jpeg compressed bgr8", ".jpg", FLAT[..., ::-1]),
        ("8UC3; jpeg compressed ", ".jpg", FLAT[..., ::-1]),
        ("bayer_rggb8; jpeg compressed bgr8", ".jpg", FLAT[..., ::-1]),
        *((f"{name}; png compressed ", ".png", ROWS[name]) for name in ROWS if "bayer" in name),
        ("bayer_bggr8; png compressed bayer_bggr8", ".png", ROWS["bayer_bggr8"]),
        ("bayer_grbg16; png compressed ", ".png", ROWS["bayer_grbg8"].astype(np.uint16) << 8),
    ],
)
def test_the_format_says_what_a_picture_holds(stated, suffix, stored):
    data = cv2.imencode(suffix, stored)[1].tobytes()
    image = decode(SimpleNamespace(format=stated, data=data), "/camera")
    assert np.abs(image.astype(int) - COLOUR).max() <= 2


@pytest.mark.parametrize(
    ("encoding", "shape"),
    [
        ("mjpg", (48, 64)),
        ("MJPEG", (0, 0)),
        ("odd", (48, 64)),
        ("bgr8", (48, 64)),
        ("8UC1", (1, 9000)),
    ],
)
def test_an_image_message_may_hold_a_jpeg_with_bytes_after_it(encoding, shape):
    data = cv2.imencode(".jpg", np.full((48, 64, 3), (B, G, R), np.uint8))[1].tobytes() + bytes(40)
    holder = SimpleNamespace(encoding=encoding, height=shape[0], width=shape[1], data=data)
    assert np.abs(decode(holder, "/camera").astype(int) - COLOUR).max() <= 2


@pytest.mark.parametrize("encoding", ["yuv422", "yuv422_yuy2", "rgb8", "mono8"])
def test_a_jpeg_may_be_padded_to_the_size_of_the_raw_image_that_it_is_called(encoding):
    data = cv2.imencode(".jpg", np.full((48, 64, 3), (B, G, R), np.uint8))[1].tobytes()
    fields = {"encoding": encoding, "height": 48, "width": 64}
    whole = SimpleNamespace(**fields, data=data.ljust(48 * 64 * 3, b"\0"))
    assert np.abs(decode(whole, "/camera").astype(int) - COLOUR).max() <= 2
    with pytest.raises(RecordingError, match="damaged"):
        decode(SimpleNamespace(**fields, data=data[:-9].ljust(48 * 64 * 3, b"\0")), "/camera")


@pytest.mark.parametrize("camera", ["bayer_rggb8", "bayer_grbg16", "yuv422_yuy2", "yuv422", "nv21"])
def test_a_colour_camera_that_was_compressed_to_grey_stays_grey_and_says_so(camera):
    grey = np.random.default_rng(0).integers(0, 256, (48, 64), np.uint8)
    data = cv2.imencode(".jpg", grey)[1].tobytes()
    sent = SimpleNamespace(format=f"{camera}; jpeg compressed mono8", data=data)
    assert not np.ptp(decode(sent, "/camera"), axis=2).any()
    assert "raw topic" in colour_warning(sent, "/camera")
    assert not colour_warning(SimpleNamespace(format="mono8; jpeg compressed mono8"), "/camera")


def test_a_video_stream_is_not_called_a_damaged_picture():
    with pytest.raises(RecordingError, match=r"video stream \(h264\).*raw topic"):
        decode(SimpleNamespace(format="h264", data=b"\0\0\0\1\x67"), "/camera")


def test_raw_pixels_that_begin_as_a_jpeg_does_stay_raw():
    image = decode(message("rgb8", tiled([255, 216, 255], samples=3)), "/camera")
    assert (image == (255, 216, 255)).all()
