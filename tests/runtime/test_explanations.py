"""What the monitor says of its alarms: signals, heat maps, and the rate that sets their limits."""

from dataclasses import replace

import numpy as np
import pytest

from headway import HeadwayError, Monitor
from headway.runtime.backends.graphs import checksum
from headway.runtime.bundle import read_bundle
from headway.runtime.packed_views import BANK_FRAMES, pack_views
from headway.shipped import DEMO_BUNDLE
from tests.runtime.test_released import BUNDLES, HERE
from tests.scenes import clip, demo_bank


def until_alarm(monitor, frames):
    return next(r for r in (monitor.step(image, t) for t, image in frames) if r.cause)


def threshold(monitor):
    return monitor.bundles[0].profile.thresholds.alarm


def test_an_alarm_is_explained_for_as_long_as_the_monitor_sees(monitor):
    assert (max(monitor.signals.values()), monitor.heat_maps) == (0, {})
    reading = until_alarm(monitor, clip("dropped_object")[::2])
    shares, [(camera, heat)] = monitor.signals, monitor.heat_maps.items()
    assert shares[reading.cause] > 1
    assert (camera, heat.crop) == (*monitor.cameras, monitor.bundles[0].cameras[0].crop)
    assert heat.values.ndim == 2
    assert heat.values.max() > 5 * np.median(heat.values)
    monitor.pause()
    monitor.step(clip("success")[0][1], reading.t + 0.1)
    assert (monitor.signals, monitor.heat_maps) == (shares, {})
    monitor.resume()
    assert monitor.step(None, reading.t + 1).blind
    assert (monitor.signals, monitor.heat_maps, monitor.nearest_demonstration) == (shares, {}, None)
    monitor.reset()
    assert (max(monitor.signals.values()), monitor.nearest_demonstration) == (0, None)


def test_the_nearest_demonstration_is_at_the_same_stage(bundle):
    stored = read_bundle(bundle)
    # Each stored frame's picture is a shade of grey that tells its progress.
    shades = (np.full((1, 8, 8, 3), 250 * each, np.uint8) for each in demo_bank().progress)
    np.savez(bundle / BANK_FRAMES, **pack_views(shades, ".png", ()))
    digest = checksum((bundle / BANK_FRAMES).read_bytes())
    replace(stored, checksums={**stored.checksums, BANK_FRAMES: digest}).save_manifest(bundle)
    monitor = Monitor.load(bundle)
    errors = []
    for t, image in clip("success")[:45:2]:
        progress = monitor.step(image, t).progress
        errors.append(abs(monitor.nearest_demonstration.mean() / 250 - progress))
    assert np.quantile(errors, 0.8) < 0.2  # An arm that rises can look like one that descends.
    assert progress > 0.7
    assert monitor.step(None, t + 1).blind
    assert monitor.nearest_demonstration is None


@pytest.mark.parametrize("name", ["format1", "format2", "format3"])
def test_a_released_bundle_has_signals_and_no_pictures(name, tmp_path):
    monitor = Monitor.load(BUNDLES[name](tmp_path / name), frozen_after=0)
    image = clip("success", HERE / "released_clips")[0][1]
    reading = until_alarm(monitor, [(n / 2, image) for n in range(30)])
    assert monitor.signals[reading.cause] > 1
    assert (monitor.heat_maps, monitor.nearest_demonstration) == ({}, None)
    with pytest.raises(HeadwayError, match=r"no scores.*headway calibrate"):
        monitor.set_false_alarm_rate(0.5)


PEAKS = read_bundle(DEMO_BUNDLE).profile.peaks
"""The scores of the demo's 40 demonstrations. A rate r lets the highest 41 r - 1 raise an alarm."""


def test_a_rate_picks_a_stored_score_from_the_next_episode_on(bundle):
    before = (bundle / "bundle.json").read_bytes()
    monitor = Monitor.load(bundle, false_alarm_rate=0.025)
    identity = monitor.identity
    monitor.set_false_alarm_rate(0.25)
    both = threshold(monitor), threshold(monitor.fork())
    assert both == pytest.approx((PEAKS[-1], PEAKS[-10]), rel=1e-3)
    monitor.reset()
    assert threshold(monitor) == pytest.approx(PEAKS[-10], rel=1e-3)
    assert monitor.identity != identity
    monitor.set_false_alarm_rate(None)
    monitor.reset()
    assert (monitor.identity, (bundle / "bundle.json").read_bytes()) == (identity, before)
    for rate in (0.024, 1e-300):
        with pytest.raises(HeadwayError, match=r"0\.0244 or more.*headway calibrate"):
            monitor.set_false_alarm_rate(rate)
    for rate in (0, 1, 5, -0.1, float("nan"), "0.1", True):
        with pytest.raises(HeadwayError, match="between 0 and 1"):
            monitor.set_false_alarm_rate(rate)


def test_a_plan_takes_the_rate_for_each_step(bundle, tmp_path):
    (plan := tmp_path / "plan.yaml").write_text("repeat: bundle\ntimes: 2")
    image, waits = clip("success")[0][1], []
    for rate in (0.025, 0.5):
        monitor = Monitor.load(plan, frozen_after=0, false_alarm_rate=rate)
        for n in range(24):
            monitor.step(image, n / 2)
        waits.append(monitor.signals["no_headway"])
    assert waits[1] / waits[0] == pytest.approx(PEAKS[-1] / PEAKS[-20], rel=1e-2)


def test_forks_step_in_a_batch_as_they_would_alone(tmp_path):
    (plan := tmp_path / "plan.yaml").write_text(f"- {DEMO_BUNDLE}\n- {HERE / 'format3'}")
    monitor = Monitor.load(plan)
    alone, batched = ([monitor.fork() for _ in range(3)] for _ in range(2))
    for t, image in clip("success")[:20:5]:
        images = [image, None, clip("success")[0][1]]
        expected = [each.step(rgb, t) for each, rgb in zip(alone, images, strict=True)]
        assert Monitor.step_batch(batched, images, [t] * 3) == expected
    assert [reading.cause for reading in expected] == [None, "absent", "frozen"]
    alone[0].close()
    assert not alone[1].step(image, 2).blind
    monitor.close()
    with pytest.raises(HeadwayError, match="closed"):
        alone[1].step(image, 3)


def test_a_back_end_that_fails_in_a_batch_blinds_every_fork():
    monitor = Monitor.load(DEMO_BUNDLE, "cpu")
    monitor._plan.skills[0][1]._network.close()
    images = [clip("success")[0][1]] * 2
    readings = Monitor.step_batch([monitor, monitor.fork()], images, [0, 0])
    assert [reading.cause for reading in readings] == ["backend_error"] * 2
    assert "closed" in monitor.backend_error
