"""What the monitor publishes while a demo clip plays, kept and shown live in the terminal."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Table

from headway.recordings.episode import Episode

COLOURS = {"succeeded": "#1a7f37", "stalled": "#b26a00", "failing": "#cf222e", "blind": "#8250df"}


@dataclass
class ClipHistory:
    """The topics' newest values, the progress curve and the outcome of one clip."""

    clip: Episode
    t: float = 0.0
    """The time of the frame that was played last."""
    topics: dict[str, Any] = field(default_factory=dict)
    curve: list[tuple[float, float]] = field(default_factory=list)
    first_true: dict[str, float] = field(default_factory=dict)
    """When each flag first became true."""
    outcome: str | None = None

    @property
    def title(self) -> str:
        return self.clip.source.path.stem.replace("_", " ")

    def add(self, topic: str, value: Any) -> None:
        if value is True and self.curve and not self.topics.get(topic):
            self.first_true.setdefault(topic, self.t)
        if topic == "progress":
            self.curve.append((self.t, value))
        self.topics[topic] = value

    @contextmanager
    def shown(self) -> Iterator[None]:
        """Show the topics while the block runs, and then leave one line of results."""
        with Live(get_renderable=self._table, transient=True):
            yield
        edges = "".join(f", {topic} at {t:.1f} s" for topic, t in self.first_true.items())
        print(f"{self.title}: outcome {self.outcome}{edges}")

    def _table(self) -> Table:
        title = f"{self.title}, {self.t:.1f} s"
        table = Table(title=title, title_justify="left", box=None, show_header=False)
        for topic in ("progress", "success_probability"):
            value = self.topics.get(topic, 0.0)
            table.add_row(f"/headway/{topic}", f"{value:.2f}", ProgressBar(1, value, width=30))
        table.add_row("/headway/reward", f"{self.topics.get('reward', 0.0):+.3f}")
        for topic, colour in COLOURS.items():
            flag = f"[bold {colour}]true" if self.topics.get(topic) else "[dim]false"
            table.add_row(f"/headway/{topic}", flag)
        return table
