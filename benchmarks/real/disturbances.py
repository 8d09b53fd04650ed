"""What cameras do to their pictures, as changes to a recording's frames."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import cv2
import numpy as np

from headway.core.arrays import Array, Image
from headway.recordings.episode import Frame

Edit = Callable[[Image, float, np.random.Generator], Image]
"""An image, with the seconds since the disturbance began."""


def moved(
    image: Image, shift: tuple[float, float] = (0, 0), turn: float = 0, zoom: float = 1
) -> Image:
    """`shift` is in shares of the image. What comes into view is a mirror of the edge."""
    height, width = image.shape[:2]
    matrix = cv2.getRotationMatrix2D((width / 2, height / 2), turn, zoom)
    matrix[:, 2] += np.multiply(shift, (width, height))
    return cv2.warpAffine(image, matrix, (width, height), borderMode=cv2.BORDER_REFLECT)


def gained(image: Image, gains: float | Sequence[float], gamma: float = 1) -> Image:
    table = 255 * np.outer(np.linspace(0, 1, 256) ** gamma, np.resize(gains, 3))
    return cv2.LUT(image, table.clip(0, 255).round().astype(np.uint8)[None])


def wider(image: Image) -> Image:
    """As in 16:9 where it was 4:3, with more at the sides."""
    more = image.shape[1] // 6
    return cv2.copyMakeBorder(image, 0, 0, more, more, cv2.BORDER_REFLECT)


def lower(image: Image) -> Image:
    """As in 16:9 where it was 4:3, without the top and the bottom."""
    return image[len(image) // 8 : -(len(image) // 8)]


def half_covered(image: Image) -> Image:
    covered = image.copy()
    covered[len(image) // 4 :] = (70, 55, 45)
    return covered


def green_below(image: Image) -> Image:
    """As a decoder leaves a frame whose end was lost."""
    return np.vstack(
        [image[: -len(image) // 3], np.full_like(image[-len(image) // 3 :], (0, 135, 0))]
    )


def blended(image: Image, other: Array | Sequence[int], x: float, y: float, radius: float) -> Image:
    """`other` shows in a round spot with a soft edge. The place is in shares of the image."""
    rows, columns = np.ix_(*(np.linspace(0, 1, side) for side in image.shape[:2]))
    weights = (4 - 4 * np.hypot(columns - x, rows - y) / radius).clip(0, 1)[..., None]
    return np.asarray(image + weights * (np.asarray(other, float) - image), np.uint8)


def tilted(image: Image) -> Image:
    """As after a real knock, which no shift, turn and zoom undo."""
    size = np.array(image.shape[1::-1], np.float32)
    corners = np.array([[0, 0], [1, 0], [1, 1], [0, 1]], np.float32)
    moves = np.array([[0.05, 0.02], [-0.03, 0.03], [0.02, 0], [-0.02, 0]], np.float32)
    matrix = cv2.getPerspectiveTransform(corners * size, (corners + moves) * size)
    return cv2.warpPerspective(image, matrix, image.shape[1::-1], borderMode=cv2.BORDER_REFLECT)


def _torn(image: Image, _: float, rng: np.random.Generator) -> Image:
    """As when a packet is lost: the rows after it begin in the wrong column."""
    row, columns = (rng.uniform(0.2, 0.8, 2) * image.shape[:2]).astype(int)
    return np.vstack([image[:row], np.roll(image[row:], columns, axis=1)])


def _noisy(image: Image, _: float, rng: np.random.Generator) -> Image:
    return np.asarray((image + rng.normal(0, 10, image.shape)).clip(0, 255), np.uint8)


def _jpeg(image: Image) -> Image:
    data = cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, 25])[1]
    return np.asarray(cv2.imdecode(data, cv2.IMREAD_COLOR))


def _steady(change: Callable[[Image], Image]) -> Edit:
    return lambda image, *_: change(image)


@dataclass(frozen=True)
class Disturbance:
    """An edit of the frames from one share of the episode on."""

    edit: Edit
    begins: float = 0.3
    seconds: float = np.inf

    def __call__(self, frames: Sequence[Frame], rng: np.random.Generator) -> Iterator[Frame]:
        since = self.begins * frames[-1].t
        for frame in frames:
            if frame.whole and 0 <= frame.t - since < self.seconds:
                images = tuple(self.edit(each, frame.t - since, rng) for each in frame.whole)
                frame = frame._replace(images=images)
            yield frame


def frozen(frames: Sequence[Frame], _: np.random.Generator, buffers: int = 2) -> Iterator[Frame]:
    first = len(frames) // 3
    for number, frame in enumerate(frames):
        yield frame._replace(images=frames[min(number, first + number % buffers)].images)


def slowed(frames: Sequence[Frame], _: np.random.Generator, rate: float = 2) -> Iterator[Frame]:
    """The last frame stays, so that the episode ends as it did."""
    last = -np.inf
    for frame in frames:
        if frame.t < frames[-1].t / 4 or frame.t - last >= 1 / rate - 1e-3 or frame is frames[-1]:
            last = frame.t
            yield frame


def idle_start(frames: Sequence[Frame], rng: np.random.Generator) -> Iterator[Frame]:
    """The first 3 s, before time 0, show the first frame with a sensor's noise."""
    first = frames[0]
    for t in np.arange(-3, 0, 0.1):
        noisy = ((each + rng.normal(0, 1.5, each.shape)).clip(0, 255) for each in first.whole)
        yield first._replace(t=t, images=tuple(each.astype(np.uint8) for each in noisy))
    yield from frames


Change = Callable[[Sequence[Frame], np.random.Generator], Iterator[Frame]]
_CAST = np.array([0.08, -0.08, 0.08])
UNDONE: dict[str, Change] = {
    "Slips by 1.5%": Disturbance(_steady(partial(moved, shift=(0.012, -0.009)))),
    "Knocked by 5% and 3 degrees": Disturbance(
        _steady(partial(moved, shift=(0.04, -0.03), turn=3))
    ),
    "Nudged before the start": Disturbance(_steady(partial(moved, shift=(0.03, 0.02), turn=1)), 0),
    "Creeps": Disturbance(lambda image, t, _: moved(image, (min(t / 100, 0.04), 0)), 0),
    "Shakes": Disturbance(lambda image, _, rng: moved(image, tuple(rng.normal(0, 0.006, 2)))),
    "Zooms by 8%": Disturbance(_steady(partial(moved, zoom=1.08))),
    "Wider from the start": Disturbance(_steady(wider), 0),
    "Wider": Disturbance(_steady(wider)),
    "Upside down": Disturbance(_steady(partial(cv2.flip, flipCode=-1))),
    "White balance drifts": Disturbance(lambda image, t, _: gained(image, 1 + min(t, 1) * _CAST)),
    "Warm light from the start": Disturbance(_steady(partial(gained, gains=(1.1, 1, 0.75))), 0),
    "Half the exposure": Disturbance(_steady(partial(gained, gains=0.5))),
    "Gamma 0.7": Disturbance(_steady(partial(gained, gains=1, gamma=0.7))),
    "Less contrast": Disturbance(_steady(partial(cv2.convertScaleAbs, alpha=0.6, beta=70))),
    "Noise": Disturbance(_noisy),
    "Strong JPEG": Disturbance(_steady(_jpeg)),
    "Dark for 0.5 s": Disturbance(_steady(np.zeros_like), seconds=0.5),
    "Waits 3 s to start": idle_start,
    "Falls to 2 Hz": slowed,
    "Falls to 1 Hz": partial(slowed, rate=1),
}
CROPPING: dict[str, Change] = {
    "Loses its top and bottom": Disturbance(_steady(lower)),
    "Knocked by 25%": Disturbance(_steady(partial(moved, shift=(0.2, 0.15)))),
}
"""These are undone where the task stays in view, and blind the monitor elsewhere."""
PARTIAL: dict[str, Change] = {
    "Tilted": Disturbance(_steady(tilted)),
    "A finger": Disturbance(_steady(lambda i: blended(i, (90, 55, 45), 0.7, 0.9, 0.4))),
    "Glare": Disturbance(_steady(lambda i: blended(i, 0.4 * i + 150, 0.7, 0.3, 0.35))),
    "A smudge": Disturbance(
        _steady(lambda i: blended(i, cv2.blur(i, (len(i) // 10,) * 2), 0.55, 0.5, 0.3))
    ),
    "A shadow": Disturbance(_steady(lambda i: blended(i, 0.5 * i, 1, 0.7, 0.6))),
    "Torn frames": Disturbance(_torn),
}
"""These blind the monitor, unless the network sees through them."""
BLINDING: dict[str, Change] = {
    "Knocked by 45%": Disturbance(_steady(partial(moved, shift=(0.4, 0.2)))),
    "Grey": Disturbance(_steady(lambda i: np.dstack([cv2.cvtColor(i, cv2.COLOR_RGB2GRAY)] * 3))),
    "Red and blue swapped": Disturbance(_steady(lambda image: image[..., ::-1].copy()), 0),
    "Swapped midway": Disturbance(_steady(lambda image: image[..., ::-1].copy())),
    "Three times the exposure": Disturbance(_steady(partial(gained, gains=3))),
    "Out of focus": Disturbance(_steady(lambda i: cv2.GaussianBlur(i, (0, 0), len(i) / 70))),
    "Mostly covered": Disturbance(_steady(half_covered)),
    "Green in its lowest third": Disturbance(_steady(green_below)),
    "Frozen on two buffers": frozen,
}
