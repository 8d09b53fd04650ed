"""The pictures that an episode's entry names."""

import numpy as np

from headway.review.entries import _Media


def test_no_alarm_takes_the_pictures_of_alarms_that_came_together(tmp_path):
    pictures = _Media(tmp_path / "0")
    for t, shade in ((1.0, 50), (1.0, 50), (2.0, 200), (2.0, 200), (3.0, 120)):
        pictures.add_alarm(t, seen=np.full((32, 32, 3), shade, np.uint8))
    files = [tmp_path / each["seen"] for each in pictures.alarms.values()]
    assert len({file.read_bytes() for file in files}) == 3
