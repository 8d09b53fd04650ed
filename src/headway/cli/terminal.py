"""Tables and progress bars. Users' text is never read as markup."""

import sys
import time
from collections.abc import Iterable, Sequence
from datetime import timedelta
from threading import Event, Thread
from typing import Any

from rich import box
from rich.console import Console
from rich.progress import (
    BarColumn,
    Progress,
    Task,
    TaskID,
    TaskProgressColumn,
    TextColumn,
    TimeElapsedColumn,
)
from rich.table import Table

from headway.evaluation.subgoal_errors import HEADER, SubgoalErrors

LINE_INTERVAL = 1.0
"""The least seconds between plain lines, which come at each tenth of a task and at its end."""
SILENCE = 15.0
"""The most seconds without a plain line, which shows that a long step is alive."""


def print_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
    for title in header:
        table.add_column(title, overflow="fold")
    for row in rows:
        table.add_row(*row)
    width = None if sys.stdout.isatty() else 200
    Console(markup=False, emoji=False, highlight=False, width=width).print(table)


def print_subgoal_errors(errors: Sequence[SubgoalErrors]) -> None:
    if errors:
        print()
        print_table(HEADER, [each.row for each in errors])


class Bars(Progress):
    """Progress on standard error: bars on a terminal, and plain lines in a pipe or a file.

    With `stages`, the bars stay on the terminal afterwards.
    """

    def __init__(self, *, stages: bool = False) -> None:
        console = Console(stderr=True, markup=False, emoji=False, highlight=False, soft_wrap=True)
        # rich takes a pipe for a terminal if FORCE_COLOR is set, as it often is in CI.
        self._plain = not (sys.stderr.isatty() and console.is_interactive)
        self._began = self._last_line = time.monotonic()
        self._stopped = Event()
        self._heartbeat = Thread(target=self._show_life, name="progress", daemon=True)
        super().__init__(
            TextColumn("{task.description}", markup=False),
            BarColumn(),
            TaskProgressColumn(),
            TimeElapsedColumn(),
            console=console,
            auto_refresh=not self._plain,
            transient=not stages,
            redirect_stdout=sys.stdout.isatty(),
            disable=self._plain,
        )

    def start(self) -> None:
        (self._heartbeat.start if self._plain else super().start)()

    def stop(self) -> None:
        if self._plain:
            self._stopped.set()
            self._heartbeat.join()
        else:
            super().stop()

    def add_task(self, description: str, *args: Any, **kwargs: Any) -> TaskID:
        if self._plain:
            self._print_line(f"{description}...")
        return super().add_task(description, *args, **kwargs)

    def advance(self, task_id: TaskID, advance: float = 1) -> None:
        super().advance(task_id, advance)
        task = next(task for task in self.tasks if task.id == task_id)
        if self._plain and task.total and task.total > 1:
            before, now = (10 * n // task.total for n in (task.completed - advance, task.completed))
            if now > before and (now == 10 or time.monotonic() - self._last_line > LINE_INTERVAL):
                self._print_line(_in_words(task))

    def _show_life(self) -> None:
        while not self._stopped.wait(self._last_line + SILENCE - time.monotonic()):
            if (now := time.monotonic()) - self._last_line >= SILENCE:
                running = [_in_words(task) for task in self.tasks if not task.finished]
                elapsed = timedelta(seconds=round(now - self._began))
                self._print_line(f"{running[-1] if running else 'Still working'}, after {elapsed}")

    def _print_line(self, line: str) -> None:
        self._last_line = time.monotonic()
        print(f"{line}\n", end="", file=sys.stderr, flush=True)


def _in_words(task: Task) -> str:
    if not task.total or task.total == 1:
        return task.description
    return f"{task.description}: {task.percentage:.0f}% ({task.completed:.0f} of {task.total:.0f})"
