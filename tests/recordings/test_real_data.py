import pytest

from headway.recordings.discovery import find_episodes
from headway.recordings.episode import read_each


@pytest.mark.parametrize(
    ("folder", "episodes"),
    [
        ("cube/demos", 34),
        ("cube/runs", 86),
        ("g1-can", 34),
        ("cr5-banana", 20),
        ("bags/spot", 2),  # The third bag holds only depth.
        ("bags/fiducials", 1),
        ("bags/humble-db3", 1),
    ],
)
def test_every_camera_of_every_real_episode_opens(real_data, folder, episodes):
    def first_images(episode):
        return [next(episode.frames([camera])).images[0] for camera in episode.source.cameras]

    # As a set, since training and the teachers look episodes up.
    read = list(read_each(set(find_episodes([real_data / folder])), first_images))
    assert len(read) == episodes
    assert {(image.dtype.name, image.shape[2]) for each in read for image in each} == {("uint8", 3)}


def test_real_outcomes_and_times_are_read(real_data):
    outcomes = [episode.outcome for episode in find_episodes([real_data / "cube/runs"])]
    assert (outcomes.count("success"), outcomes.count("failure")) == (41, 45)
    [episode] = find_episodes([real_data / "cr5-banana"], "0")
    times = [frame.t for frame in episode.frames(episode.source.cameras)]
    # At the nominal 10 frames a second it would end at 19.6 s.
    assert (len(times), round(times[-1], 1)) == (197, 20.5)
