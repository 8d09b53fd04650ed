"""The numbers that tune the camera check. Pixels are those of its shrunken canvas."""

from dataclasses import dataclass


@dataclass(frozen=True)
class AlignmentConfig:
    """How a live image is laid on a reference."""

    side: int = 128
    """The longer side of the crop on the canvas."""
    longest: int = 256
    """The longer side of the whole canvas, at most."""
    corners: int = 100
    """The most corners that are tracked."""
    fewest_corners: int = 12
    """With fewer in view, a picture is too plain to align."""
    fewest_fixtures: int = 40
    """With fewer on the fixtures, an episode's start is aligned by the whole view."""
    tolerance: float = 0.6
    """The pixels by which a corner may miss the fit, and still be an inlier."""
    support: float = 1 / 3
    """The least share of inliers. A camera that has moved in depth has fewer."""
    plain: float = 0.75
    """The share from which no better pose is looked for."""
    margin: float = 0.15
    """The share by which another pose must be better."""
    over_unmoved: float = 3.0
    """The factor on the share of unmoved corners from which a moved start is plain too."""
    nudge: float = 1.5
    """The pixels beside training's pose at which an episode's view is left as it is."""
    most_polish: float = 3.0
    """The most pixels by which the exact fit of a camera at rest may move the crop."""
    resemblance: float = 0.7
    """The correlation from which a view that cannot be aligned still shows the same scene."""
    unexplained: tuple[float, float] = (0.8, 0.5)
    """The share of the difference from that view that a stretch may leave, and any other guess."""
    doubt: float = 0.02
    """The correlation that a plain fit may cost, as the arm and the objects begin elsewhere."""
    stretches: tuple[float, ...] = (3 / 4, 4 / 3, 9 / 16, 16 / 9)
    """What a change between 16:9, 4:3 and a square does to one side, for an older bundle."""
    turns: tuple[float, ...] = (-14, 14)
    zooms: tuple[float, ...] = (0.9, 1.1, 0.8, 1.25)
    """These are tried too, as optical flow finds only a part of them."""
    period: float = 0.5
    """The seconds between two such searches, which take some milliseconds."""


@dataclass(frozen=True)
class EdgeConfig:
    """How a far shift is found, by matching edges."""

    reach: float = 0.45
    """The largest shift, as a share of the crop. Past it, few fixtures are in view."""
    blur: float = 0.6
    """It keeps noise out of the edges, and bridges the turns and zooms that are tried."""
    faint: float = 0.01
    """The gradient, in mean brightness a pixel, below which an edge counts for less."""
    least_in_view: float = 0.4
    """A match with less of the edges in view is scaled up no further, as it may be chance."""


@dataclass(frozen=True)
class KnockConfig:
    """How far a fixed camera may lie from its place in training, and the scene still be ready."""

    shift: float = 0.08
    """As a share of the view."""
    rotation: float = 6
    """In degrees."""
    zoom: float = 0.1
    turns: tuple[float, ...] = (-4, 4, -9, 9, -15, 15, -22, 22)
    zooms: tuple[float, ...] = (0.93, 1.07, 0.84, 1.18)
    """These are tried, within the limits and past them."""
    fixture_variation: tuple[float, float] = (0.15, 0.5)
    """How much a place varies in the demonstrations if it is a fixture, and if it is none."""
    least_detail: float = 0.02
    """The share of the view that the fixtures' edges must cover, for it to be checked."""
    similarities: tuple[float, float] = (0.4, 0.7)
    """Under the first, the fixtures are hidden. From the second, no other pose is tried."""
    over_nudge: float = 1.15
    """The factor by which a knock must be more similar than any nudge."""


@dataclass(frozen=True)
class ToneConfig:
    """How another exposure or white balance is undone."""

    bands: int = 3
    """The ranges of brightness that each get their own gain, so that another gamma is undone."""
    agreement: float = 0.06
    """The median deviation of a band's log gains, past which it shows other things instead."""
    drift: float = 0.025
    """The change of colour within an episode that is left alone."""
    cast: float = 0.08
    """The difference from training's colours that is left alone. The student has learned it."""
    black_level: float = 15
    over_scatter: float = 10
    """Another black level must differ by that many levels, and this many times the fit's error."""
    least_varied: float = 0.2
    """The share of the pairs of pixels that must differ. On a plain table, only moved things do."""
    contrasts: tuple[float, float] = (0.6, 2.5)
    """The gains that may undo it. A lower one would wipe out what has merely moved."""
    most_cast: float = 0.45
    """The most that is undone, as a log gain between colours. Past it, the hues are lost."""


@dataclass(frozen=True)
class ObstructionConfig:
    """When a sudden change in a part of the view is the camera's doing."""

    period: float = 0.09
    """The least seconds between two frames in which movement is looked for."""
    rest: float = 0.15
    """The seconds for which a patch and its neighbours must have been still."""
    release: float = 0.3
    """The seconds for which the view must be clear again, if the fault has lasted as long."""
    changes: tuple[float, float] = (4, 8)
    """The grey levels from which a patch has changed, and something moves in it."""
    rise: float = 0.04
    """The rise in its distance from the memory bank that makes it unfamiliar."""
    most_sudden: tuple[tuple[float, float], tuple[float, float]] = ((0.15, 1.0), (0.08, 0.2))
    """Two intervals in seconds, and the shares of the patches that a failure may take in them."""
    most_edges_lost: float = 2.5
    """The share of the edges' energy that it may take, as a multiple of that share."""


@dataclass(frozen=True)
class CheckConfig:
    """When the view is looked at closely, and what makes it unfit to judge."""

    steady: float = 0.15
    """A place that varies less than this in the demonstrations shows no part of the task."""
    least_steady: float = 0.2
    """The share of the crop that must be steady. A wrist camera has less, even on a dark table."""
    least_shared: float = 0.25
    """The share of one demonstration's steady places that all have, if the camera had one pose."""
    probes: int = 200
    """The steady pixels that are watched in each frame, at edges and again anywhere."""
    probe_change: tuple[float, float] = (14, 0.12)
    """The grey levels and the share of the probes whose change calls for a close look."""
    probe_drift: float = 2.0
    """The change in their median that does."""
    cut: float = 0.6
    """The correlation of a moving camera's successive frames under which it may have flipped."""
    most_unseen: float = 0.18
    """The share of the crop, and of the task's movement, that may lie out of view."""
    differs: int = 24
    """The grey levels by which a steady place must differ to show something else."""
    most_hidden: float = 0.5
    """The share of the steady places that may."""
    least_sharpness: tuple[float, float] = (0.74, 0.82)
    """The share of the edges' strength under which the view is blurred, and stays so."""
    start_slack: int = 4
    """The pixels by which an edge may miss the start view's, which may blend several poses."""
    widest_band: int = 2
    """The rows or columns of the thumbnail that may be blank, as in a damaged frame."""
    least_light: float = 0.2
    """The share of training's brightness under which it is dark."""
    most_clipped: tuple[float, float] = (0.25, 0.6)
    """The share that may be burnt out beyond training's: of a fixed view, and of a moving one."""
    chroma: tuple[float, float] = (1.0, 4.0)
    """The mean spread of the colours in a grey picture, and in a plainly coloured one."""
    least_hue_agreement: tuple[float, float] = (-0.5, 0.0)
    """The slope of red less blue on the reference's under which they are swapped, and stay so."""
    buffers: int = 4
    """A frozen driver may go round this many frames."""
    coded_change: tuple[float, float] = (5, 10)
    """The most that a codec changes a thumbnail, and the least that movement does, in percent."""
    abrupt: float = 0.12
    """The most seconds between the last plain movement and a freeze. A robot slows for longer."""
    coded_settling: float = 0.3
    """The seconds in which a codec still sharpens a picture that has stopped."""
    coded_noise: float = 0.05
    """The mean grey levels by which a codec changes a repeated image. A sensor's noise is more."""
    coded_share: float = 0.85
    """The share of the frames that must be such. A slow camera in a faster video has fewer."""
    thawing_change: float = 12
    """The grey levels that end a freeze at once. A codec changes a frozen picture by less."""


ALIGNMENT, EDGES, KNOCK = AlignmentConfig(), EdgeConfig(), KnockConfig()
TONE, OBSTRUCTION, CHECK = ToneConfig(), ObstructionConfig(), CheckConfig()
