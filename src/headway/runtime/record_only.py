"""What stands in for the monitor when there is no bundle yet."""

from collections.abc import Mapping, Sequence

from headway.core.camera import HeatMap
from headway.core.clock import EpisodeClock
from headway.core.config import BLINDNESS
from headway.core.estimation.scene import Scene
from headway.core.profile import Profile
from headway.core.reading import Reading
from headway.errors import HeadwayError
from headway.runtime import inputs
from headway.runtime.camera_check.knocks import Alignment


class RecordOnly:
    """A monitor that says only whether frames arrive, for recording demonstrations."""

    backend, backend_reason, backend_error = "nothing", "There is no bundle: it only records.", None
    joints = subgoals = milestones = alarm_clip = band = bundles = setups = fixed_cameras = ()
    signals: Mapping[str, float] = {}
    heat_maps: Mapping[str, HeatMap] = {}
    moved_cameras: Mapping[str, Alignment] = {}
    ready, strictest_rate = False, 1.0

    def __init__(self, task: str = "", cameras: Sequence[str] = ()) -> None:
        self.task, self.cameras = task, tuple(cameras)
        self.scene = Scene(Profile(1.0, (), {}))
        self.next_episode()

    def next_episode(self) -> None:
        self.clock = EpisodeClock()
        self.reading: Reading | None = None
        self._seen: float | None = None

    reset = next_episode

    def step(self, rgb: inputs.Images, t: float, state: inputs.State = None) -> Reading:
        t = inputs.seconds(t, "t")
        if not self.cameras and rgb is not None:
            self.cameras = tuple(map(str, rgb)) if isinstance(rgb, Mapping) else ("camera",)
        if self.cameras and len(inputs.images_by_camera(rgb, self.cameras)) == len(self.cameras):
            self._seen = t
        if self.reading is None or t > self.reading.t:
            self.clock.advance(t)
            blind = self._seen is None or t - self._seen >= BLINDNESS.grace
            self.reading = Reading(t, blind=blind, cause="absent" if blind else None)
        return self.reading

    def pause(self) -> None:
        self.clock.pause()

    def resume(self) -> None:
        self.clock.resume()

    def retry(self) -> None:
        raise HeadwayError("There is no bundle, and so nothing to retry. Start another episode.")

    def _nothing(self) -> None:
        """There is no state to clear or release."""

    dismiss = drop_alarm_clip = check_cameras = close = _nothing
