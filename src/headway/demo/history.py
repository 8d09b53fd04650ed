"""What the monitor said while one clip played."""

from dataclasses import dataclass, field
from typing import Any

from headway.recordings.episode import Episode


@dataclass
class History:
    clip: Episode
    t: float = 0.0
    """The time of the frame that was played last."""
    topics: dict[str, Any] = field(default_factory=dict)
    curve: list[tuple[float, float]] = field(default_factory=list)
    rose: dict[str, float] = field(default_factory=dict)
    """When each level first became true."""
    outcome: str | None = None

    @property
    def title(self) -> str:
        return self.clip.source.path.stem.replace("_", " ")

    def hear(self, topic: str, value: Any) -> None:
        if value is True and self.curve and not self.topics.get(topic):
            self.rose.setdefault(topic, self.t)
        if topic == "progress":
            self.curve.append((self.t, value))
        self.topics[topic] = value

    def summary(self) -> str:
        edges = "".join(f", {topic} at {t:.1f} s" for topic, t in self.rose.items())
        return f"{self.title}: outcome {self.outcome}{edges}"
