"""The numbers that tune how frames become evidence. Training uses the same ones."""

from dataclasses import dataclass


@dataclass(frozen=True)
class FrameConfig:
    """How a camera's frames are checked and shrunk."""

    frozen_after: float = 0.5
    """The seconds of identical pixels that a new bundle takes for a frozen camera."""
    dark: int = 24
    """The grey level that some part of a lit scene reaches."""
    thumbnail: int = 24
    """The side in pixels of the picture that shows movement. Its averages remove sensor noise."""
    sampled_up_to: int = 640
    """The side of a crop up to which it is first sampled, which is quicker than averaging."""
    likely_intervals: tuple[float, float] = (-1.0, 10.0)
    """The seconds between two steps outside which the caller's clock is probably wrong."""
    float_slack: float = 0.1
    """How far a caller's floats may pass 0 and 1, as bicubic resizing makes them do at edges."""


@dataclass(frozen=True)
class MemoryBankConfig:
    """How a frame is compared with the memory bank."""

    neighbours: int = 24
    """The stored frames that a frame is compared with."""
    reach: int = 2
    """The patches by which an object may lie aside from where a demonstration has it."""
    brightness: int = 115
    """The mean grey level to which a view is scaled before its colours are looked up."""
    clutter_share: float = 0.1
    """The share of a patch's pixels, in colours that the task lacks, that makes it clutter."""
    most_clutter: float = 0.3
    """If more of the view looks like clutter, the light has changed, and colour tells nothing."""
    look_sharpness: int = 4
    """The power by which a subgoal's likeness falls as its distance passes the limit."""


@dataclass(frozen=True)
class RegistrationConfig:
    """How a nudged camera is registered to the start view."""

    corners: int = 120
    """The most corners that are tracked."""
    fewest_corners: int = 20
    """A view with fewer is too plain to register."""
    tolerance: float = 0.6
    """The pixels by which a corner may miss the fit, and still be an inlier."""
    inliers: float = 1 / 3
    """The least share of inliers. A wrist or head camera, which moves in depth, has fewer."""
    over_unmoved: float = 3.0
    """The factor by which inliers must outnumber the corners that have not moved."""


@dataclass(frozen=True)
class EngineConfig:
    """How a TensorRT engine is built."""

    workspace: int = 256 << 20
    """The most bytes of scratch memory. A Jetson's GPU shares its memory with the whole robot."""


@dataclass(frozen=True)
class SyntheticVectorConfig:
    """How a shared bundle's test vectors are searched for, once for each end of each score."""

    frames: int = 3
    """Those that a search yields, which makes as many in all as a trained bundle has."""
    steps: int = 150
    """The frames that a search tries."""
    starts: int = 20
    """The first of those, which are drawn anew. Each later one adds shapes to the best so far."""
    free_error: float = 0.5
    """The share of a tolerance that int8 may use up at no cost."""
    error_cost: float = 0.7
    """What each whole tolerance beyond that takes off the logarithm of a frame's score."""
    shortlist: int = 8
    """The best frames, which are tried again with noise."""
    dithers: int = 4
    """The noisy copies of each. Each is rounded in another way."""


@dataclass(frozen=True)
class ViewpointConfig:
    """How a knocked camera is told from a nudged one, and from a scene that has changed."""

    max_shift: float = 0.08
    """The largest shift, as a share of the view, that is a nudge, which registration undoes."""
    max_rotation: float = 6
    """The same for a rotation, in degrees."""
    max_zoom: float = 0.1
    """The same for a change of scale, as a share."""
    rotations: tuple[float, ...] = (-4, 4, -9, 9, -15, 15, -22, 22, 180)
    """The degrees that are tried beside 0: within the limit, past it, and upside down."""
    zooms: tuple[float, ...] = (0.93, 1.07, 0.84, 1.18)
    """The scales that are tried beside 1: within the limit, and past it."""
    side: int = 64
    """The pixels of the side at which views are compared. One is well below `max_shift`."""
    search_margin: int = 22
    """The largest shift that is searched, in those pixels. Past it, few fixtures are in view."""
    blur: float = 0.8
    """In those pixels. It keeps noise out of the edges, and bridges the poses that are tried."""
    faint_edge: float = 0.01
    """The gradient, in mean brightness a pixel, below which an edge counts for less."""
    fixture_variance: tuple[float, float] = (0.15, 0.5)
    """The shares of all variance up to which a place is a fixture, and from which it is none."""
    least_fixtures: float = 0.02
    """The share of the view that fixtures, and their edges, must cover for it to be checked."""
    least_in_view: float = 0.4
    """A match with less of the fixtures in view is scaled up no further, as it may be chance."""
    min_similarity: float = 0.4
    """An alignment that is less similar tells nothing, as the fixtures are hidden or gone."""
    plainly_in_place: float = 0.7
    """The similarity at which no other rotation or zoom is tried, which saves most of the time."""
    knock_over_nudge: float = 1.15
    """The factor by which a knock must be more similar than any nudge."""
    period: float = 0.5
    """The seconds between two checks, which take a few milliseconds each."""


ENGINE, SYNTHETIC = EngineConfig(), SyntheticVectorConfig()
FRAMES, BANK, REGISTRATION = FrameConfig(), MemoryBankConfig(), RegistrationConfig()
VIEWPOINT = ViewpointConfig()
