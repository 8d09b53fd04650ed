"""An episode's pictures, curves and events in the page."""

import numpy as np

from headway import Reading
from headway.evaluation.record import Record
from headway.review.entries import _curves, _event, _Media


def test_no_alarm_takes_the_pictures_of_alarms_that_came_together(tmp_path):
    pictures = _Media(tmp_path / "0")
    for t, shade in ((1.0, 50), (1.0, 50), (2.0, 200), (2.0, 200), (3.0, 120)):
        pictures.add_alarm(t, seen=np.full((32, 32, 3), shade, np.uint8))
    files = [tmp_path / each["seen"] for each in pictures.alarms.values()]
    assert len({file.read_bytes() for file in files}) == 3


def test_a_long_episodes_curve_keeps_the_peak_of_a_single_frame():
    record = Record()
    for n in range(5000):
        record.add(n / 30, Reading(), {"regressed": 1.5 * (n == 2)})
    shares = _curves(record)["signals"]["regressed"]
    assert (len(shares), max(shares)) == (1200, 1.5)


def test_an_alarm_after_a_retry_is_charted_at_its_own_attempts_progress(tmp_path):
    stall = {"t": 3, "kind": "stall"}
    record = Record(events=[{"t": 1, "kind": "retry"}, stall])
    for t, progress in ((0, 0), (1, 0.8), (1.2, 0.7), (2, 0.3), (3, 0.2), (4, 1)):
        record.add(t, Reading(progress=progress))
    assert _event(record, stall, _Media(tmp_path / "0"))["progress"] == 0.3
