"""Where a bundle sees the task's objects, for the review page."""

from collections.abc import Sequence

from headway.core.camera import HeatMap
from headway.core.observation import Evidence, Observation
from headway.core.reading import Reading
from headway.runtime.monitor import Monitor


class ObjectMapMonitor(Monitor):
    """A monitor that keeps the objects' masks of its last frame."""

    object_maps: dict[str, HeatMap]
    """For each camera, the probability of an object in each patch. Formats 1 to 4 give none."""

    def next_episode(self) -> None:
        super().next_episode()
        self.object_maps = {}

    def _track(self, seen: Sequence[Observation], t: float) -> Reading:
        reading = super()._track(seen, t)
        lead, bundle = seen[self._lead_skill], self.setups[self._lead_skill]
        if isinstance(lead, Evidence) and lead.masks:
            parts = zip(self._names_for(bundle), bundle.cameras, lead.masks.object, strict=True)
            self.object_maps = {name: HeatMap(camera.crop, mask) for name, camera, mask in parts}
        elif lead != "repeated":
            self.object_maps = {}
        return reading
