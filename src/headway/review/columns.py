"""The columns by which the page filters and compares episodes."""

from collections.abc import Sequence
from typing import Any

from headway.evaluation.comparison.columns import Column, columns_of
from headway.evaluation.comparison.summary import UNNAMED, natural_order
from headway.recordings.episode import Episode
from headway.review.config import REVIEW


def page_columns(episodes: Sequence[Episode]) -> tuple[list[dict[str, Any]], list[list[str]]]:
    """The columns, with the likeliest name of a policy first, and each episode's cells in them."""
    own = {title.lower() for episode in episodes for title in episode.columns}

    def place(column: Column) -> tuple[bool, ...]:
        values, key = set(column.values), column.title.lower()
        named, sparse = key in ("policy", "tag"), "" in values or 2 * len(values) > len(episodes)
        note = sparse and not column.is_day
        return len(values) < 2, not named, note, key not in own, column.is_day

    columns = sorted(columns_of(episodes), key=place)
    cells = [[each.values[n] or UNNAMED for each in columns] for n in range(len(episodes))]
    return [_as_json(each, own=each.title.lower() in own) for each in columns], cells


def _as_json(column: Column, *, own: bool) -> dict[str, Any]:
    values = natural_order({value or UNNAMED for value in column.values})
    groups = len(values) <= REVIEW.most_groups
    notes = column.notes if groups or column.is_day else []
    return column._asdict() | {"values": values, "own": own, "groups": groups, "notes": notes}
