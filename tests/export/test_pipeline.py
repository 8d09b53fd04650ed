from functools import partial

import pytest

from benchmarks.suite.cache import StageCache
from headway.runtime.bundle import open_bundle
from headway_export.export.onnx_graphs import export_encoder
from headway_export.pipeline import train
from tests.scenes import write_toy

pytestmark = pytest.mark.slow


@pytest.mark.usefixtures("hastiest")
def test_each_task_gets_a_bundle_that_its_seed_or_its_cached_stages_give_again(
    headway, tmp_path, monkeypatch
):
    data = write_toy(tmp_path / "data", range(1, 4), frames=15)
    write_toy(data, range(4, 8), frames=15, flip=True)
    write_toy(data, [0], frames=15, misses=True)
    rows = [
        f"take{n},{'Put it down.' if n < 4 else 'Lift it'},{int(n > 0)},0.6,1.2" for n in range(8)
    ]
    rows[-1] = "take7,Wave,1,,"
    header = "episode,task,outcome,subgoal:fetch,subgoal:place"
    (data / "episodes.csv").write_text("\n".join([header, *rows]))
    result = headway("train", data, "--out", tmp_path / "all")
    assert "Skipping 'Wave'" in result.err
    assert sorted(path.name for path in (tmp_path / "all").iterdir()) == ["lift-it", "put-it-down"]
    bundle, _ = open_bundle(tmp_path / "all/put-it-down")
    assert len(bundle.trained_on) == 4
    assert [(s.name, round(s.progress, 1)) for s in bundle.profile.subgoals] == [
        ("fetch", 0.5),
        ("place", 1),
    ]
    assert bundle.profile.subgoals[0].kind in ("carried", "held")
    assert "a failure undoes it" in (bundle.folder / "card.md").read_text()

    assert "'Lift it'" in headway("train", data, "--out", tmp_path / "no", "--task", "x").refusal()

    cache, ran = StageCache(tmp_path / "stages", "toy"), []

    def recording(name, kind, run):
        return cache(name, kind, lambda: ran.append(name) or run())

    def train_one(out):
        ran.clear()
        headway("train", data, "--out", out, "--task", "put it down")
        return open_bundle(out)[0]

    monkeypatch.setattr("headway_export.pipeline.train", partial(train, stage=recording))
    # The encoder is exported afresh, since that too must give the same bytes.
    monkeypatch.setattr("headway_export.features.feature_cache.export_encoder", export_encoder)
    alone = train_one(tmp_path / "alone")
    assert (alone.checksums, alone.profile) == (bundle.checksums, bundle.profile)
    for stage in ("heads", "export"):
        next(cache.folder.glob(f"{stage}-*")).unlink()
    assert train_one(tmp_path / "resumed") == alone
    assert ran == ["heads", "export"]
