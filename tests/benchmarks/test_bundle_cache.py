import pytest

from benchmarks.suite.bundle_cache import CachedBundle
from headway.core.observation import Evidence
from headway.recordings.discovery import find_episodes
from headway.runtime.observer import Observer
from headway.shipped import DEMO_BUNDLE, DEMO_CLIPS
from headway_export.config import TrainingConfig


@pytest.mark.slow
def test_a_frame_that_is_refused_after_the_network_has_no_features(tmp_path, monkeypatch):
    cached = CachedBundle.of(tmp_path, "demo", [], TrainingConfig())
    cached.folder.parent.mkdir()
    cached.folder.symlink_to(DEMO_BUNDLE)
    monkeypatch.setattr(
        Observer, "obstruction", lambda _, frame, seen: "unrecognised" if frame.t > 2 else None
    )
    seen = cached.observe(*find_episodes([DEMO_CLIPS / "success.mp4"]))
    judged = sum(isinstance(each, Evidence) for _, each in seen.trace)
    assert len(seen.features) == judged < len(seen.trace) / 2
