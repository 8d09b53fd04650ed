import json
import shutil
from dataclasses import replace
from itertools import count
from pathlib import Path

import numpy as np
import pytest
from rich.progress import Progress

from headway import Monitor, Session
from headway.files.arrays import pack_arrays
from headway.parallel.pool import Parallel
from headway.recordings.discovery import find_episodes
from headway.recordings.episode import Episode
from headway.recordings.formats.video import write_video
from headway.recordings.truth import is_confirmed
from headway.runtime.backends.graphs import FP16, MEMORY_BANK, MODEL, TEST_VECTORS, Graphs, checksum
from headway.runtime.backends.onnx_runtime import as_written, on_cpu
from headway.runtime.backends.reference_outputs import ReferenceOutputs
from headway.runtime.bundle import read_bundle
from headway.runtime.legacy.bank_search import BANK_ARRAYS
from headway.runtime.legacy.looks import LOOKS_FILE, Look, pack_looks
from headway.runtime.start_view import VARIATION
from headway.shipped import DEMO_BUNDLE, DEMO_CLIPS
from headway_export.config import CHECKS, REFINING
from headway_export.data.demonstration import Demonstration, failure_labels
from headway_export.export.bank_graph import bank_of_graph
from headway_export.hindsight.runs import RunReader, read_runs
from headway_export.hindsight.teacher import RunLabel
from headway_export.labelling.load_labels import open_label_source, teachers_outcomes
from headway_export.refining.comparison import Comparison
from headway_export.refining.episodes import as_episode, within_budget
from headway_export.refining.selection import learnable_runs
from headway_export.training_set import Judgement, StoredEpisode, read_training_set
from tests.export.conftest import TASK, TRUTH
from tests.scenes import clip, log_clips, toy_episode, write_toy
from tests.toy_bundle import Adapting


def spoiled(seed):
    """A run that only a person knows for a failure: the block ends in the tray, but darkened."""
    images = toy_episode(seed, idle=8)
    for image in images[28:]:
        image[(image[..., 0] > 180) & (image[..., 1] < 80)] = (200, 60, 60)
    return images


def outcome(bundle, images):
    monitor = Monitor.load(bundle)
    return [monitor.step(image, n / 10) for n, image in enumerate(images)][-1].outcome


def bank_of(bundle):
    return bank_of_graph((bundle.folder / MEMORY_BANK).read_bytes())


def as_format_4(source, folder):
    """A copy of the bundle with that format's files and alarm signals."""
    bundle = read_bundle(shutil.copytree(source, folder))
    (folder / BANK_ARRAYS).write_bytes(data := pack_arrays(bank_of(bundle).arrays))
    kept = {n: each for n, each in bundle.checksums.items() if n not in (MEMORY_BANK, VARIATION)}
    scales = {**bundle.profile.scales, "learned_anomaly": (0.2,), "anomaly_level": (0.1,)}
    del scales["anomaly_odds"]
    checksums, profile = (
        kept | {BANK_ARRAYS: checksum(data)},
        replace(bundle.profile, scales=scales),
    )
    replace(bundle, profile=profile, checksums=checksums).save_manifest(folder)
    return folder


def with_a_look(source, folder):
    """A copy of the bundle, whose first subgoal has a look that no frame shows."""
    bundle = read_bundle(shutil.copytree(source, folder))
    first, *others = bundle.profile.subgoals
    profile = replace(bundle.profile, subgoals=(replace(first, kind="moment"), *others))
    examples = np.zeros((2, 1, 9 * bank_of(bundle).patches.shape[-1]))
    look = Look(np.ones(bundle.variation.overall.shape, bool), *examples, limit=0.1)
    (folder / LOOKS_FILE).write_bytes(data := pack_looks({0: look}))
    checksums = {**bundle.checksums, LOOKS_FILE: checksum(data)}
    replace(bundle, profile=profile, checksums=checksums).save_manifest(folder)
    return folder


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


@pytest.mark.slow
def test_corrections_alone_teach_a_new_bundle_and_leave_the_old_one_untouched(
    headway, trained, tmp_path, monkeypatch
):
    old, data = with_a_look(trained[0], tmp_path / "old"), tmp_path / "runs"
    before = contents(old)
    write_toy(data, [20, 21], idle=8)
    for seed in range(22, 26):
        write_video(data / f"take{seed}.mp4", spoiled(seed), 10, quality=12)
    rows = [
        "take20,success,,",
        "take21,failure,,monitor",
        *(f"take{n},0,2.8," for n in range(22, 26)),
    ]
    (data / "episodes.csv").write_text("\n".join(["episode,outcome,onset,labelled_by", *rows]))
    assert outcome(old, spoiled(40)) == "success"

    result = headway("refine", old, data, "--out", tmp_path / "new")
    assert result.code == 0, result.err
    assert "1 success(es) and 0 failure(s) are model-labelled" in result.out
    assert "5 run(s) came with a label" in result.out
    assert "Before" in result.out
    assert "worse" not in result.err
    assert contents(old) == before
    assert outcome(tmp_path / "new", spoiled(40)) == "failure"
    assert outcome(tmp_path / "new", toy_episode(41, idle=8)) == "success"
    new = read_bundle(tmp_path / "new")
    assert (new.calibration.episodes, new.calibration.model_labelled, len(new.trained_on)) == (
        8,
        1,
        12,
    )
    assert "rate is estimated at" in result.out
    assert "| False successes | 4 of 4 | 0 of 4 | 4 | 0 |" in (new.folder / "card.md").read_text()
    assert list(new.looks) == [0]
    graphs = Graphs(new.folder, new.checksums)
    reference = ReferenceOutputs.unpack(graphs.read(TEST_VECTORS))
    reference.verify(as_written(graphs.whole(FP16)))
    # The CPU's graph is int8, which is not held to a GPU's tolerance in training either.
    assert reference.gaps(on_cpu(graphs.whole(MODEL))).mean(axis=0).max() < CHECKS.int8_tolerance
    assert new.bank_frame(len(bank_of(new).patches) - 1).shape == (1, new.size, new.size, 3)

    # A second round knows its episodes again, and a changed label replaces the old one.
    monkeypatch.setattr("headway_export.refining.heads.REFINING", replace(REFINING, steps=10))
    (data / "episodes.csv").write_text("episode,outcome\ntake20,failure\ntake22,failure\ntake23,?")
    result = headway("refine", new.folder, data, "--out", tmp_path / "newer", "--allow-worse")
    assert (result.code, result.err.count("has learned take23.mp4")) == (0, 1)
    newer = read_bundle(tmp_path / "newer")
    episodes = read_training_set(newer).episodes
    assert (len(episodes), newer.calibration.episodes) == (12, 7)
    assert set(bank_of(newer).episode) == {n for n, e in episodes.items() if not e.demo.failed}


@pytest.mark.slow
def test_a_refined_bundle_of_format_4_has_todays_graph_and_signals(
    headway, trained, tmp_path, monkeypatch
):
    monkeypatch.setattr("headway_export.refining.heads.REFINING", replace(REFINING, steps=10))
    old, data = (
        as_format_4(trained[0], tmp_path / "old"),
        write_toy(tmp_path / "runs", [20], idle=8),
    )
    (data / "episodes.csv").write_text("episode,outcome\ntake20,success")
    assert headway("refine", old, data, "--out", tmp_path / "new").code == 0
    new, todays = read_bundle(tmp_path / "new"), read_bundle(trained[0])
    assert new.checksums.keys() == todays.checksums.keys()
    assert new.profile.scales.keys() == todays.profile.scales.keys()
    assert outcome(new.folder, toy_episode(41, idle=8)) == "success"
    assert outcome(new.folder, toy_episode(41, idle=8, misses=True)) == "failure"


@pytest.mark.slow
def test_what_cannot_be_learned_from_is_refused_with_a_remedy(headway, trained, tmp_path):
    old, out = shutil.copytree(trained[0], tmp_path / "old"), tmp_path / "new"
    data = write_toy(tmp_path / "runs", [20])
    (data / "episodes.csv").write_text("episode,outcome\ntake20,unknown")
    assert "no run to learn from" in headway("refine", old, data, "--out", out).refusal()
    assert "inside the old" in headway("refine", old, data, "--out", old / "new").refusal()
    other = shutil.copytree(DEMO_CLIPS, tmp_path / "other")
    (other / "episodes.csv").write_text("episode,outcome\nstall,failure")
    assert "give 3 from there that succeed" in headway("refine", old, other, "--out", out).refusal()
    (old / "training_set.npz").write_bytes(b"cut")
    assert "Copy it again" in headway("refine", old, data, "--out", out).refusal()
    assert not out.exists()


@pytest.mark.slow
def test_blind_logs_from_another_table_teach_a_setup_and_leave_the_first_as_it_was(
    headway, trained, tmp_path, monkeypatch, accurate
):
    there = {"idle": 8, "flip": True, "table": (30, 130, 60)}
    takes = [list(zip(count(0, 0.1), toy_episode(seed, **there))) for seed in range(3)]
    log_clips(Monitor.load(trained[0]), logs := tmp_path / "logs", takes)
    assert {each.outcome for each in find_episodes([logs])} == {"unknown"}
    monkeypatch.setattr("headway.cli.commands.refine.TrainingConfig", Adapting)
    result = headway("refine", trained[0], logs, "--out", new := tmp_path / "new")
    assert (result.code, "taken for successes" in result.err) == (0, True), result.err
    assert "estimated at 25%" in result.out
    assert outcome(new, toy_episode(9, **there)) == "success"
    assert outcome(new, toy_episode(9, **there, misses=True)) == "failure"
    assert outcome(new, toy_episode(9, idle=8)) == "success"
    assert read_bundle(new).checksums == read_bundle(trained[0]).checksums
    again = headway("refine", new, logs, "--out", tmp_path / "newer")
    assert "learned from all of these runs" in again.refusal()
    assert "taken back" not in again.err


@pytest.mark.slow
def test_another_teacher_votes_only_if_it_passes_its_audit(unlabelled):
    episodes, bar = find_episodes([unlabelled]), Progress(disable=True)
    for name, expected in (("red", TRUTH), ("dice", dict.fromkeys(TRUTH))):
        votes = teachers_outcomes([open_label_source(name)], episodes, TASK, [], bar)
        assert {e.name: v if v != "unknown" else None for e, v in votes.items()} == expected


@pytest.mark.parametrize("old", [DEMO_BUNDLE, Path(__file__).parents[2] / "runtime/format3"])
def test_a_bundle_without_its_training_set_is_refused(headway, old, tmp_path):
    assert (
        "headway train" in headway("refine", old, DEMO_CLIPS, "--out", tmp_path / "new").refusal()
    )


@pytest.mark.slow
def test_what_a_camera_did_not_see_is_not_learned_as_a_success(tmp_path, caplog):
    images = [image for _, image in clip("success")[::4]]
    dark = [np.zeros_like(images[0])] * 3
    with Session(Monitor.load(DEMO_BUNDLE), log=tmp_path) as session:
        for ending in (dark, [images[9]] * 3, [None] * 3, dark + images[13:]):
            session.start()
            for n, image in enumerate(images[:10] + ending):
                session.step(image, 0.4 * n)
            session.stop("success")
    [kept] = read_runs(find_episodes([tmp_path]), RunReader(DEMO_BUNDLE), Parallel(1), Progress())
    assert all(views.any() for views in kept.samples.views)
    for fault in ("dark", "frozen", "absent"):
        assert f"blind ({fault}) at the end" in caplog.text


def test_every_run_is_read_but_those_that_are_given_as_unknown():
    def episode(outcome, by, **marks):
        return Episode(
            json.dumps([outcome, by, marks]), None, outcome=outcome, labelled_by=by, **marks
        )

    sure = [
        episode("success", "person"),
        episode("failure", ""),
        episode("failure", "monitor", onset=1.0),
        episode("success", "monitor", false_alarms=(1.0,)),
    ]
    unsure = [
        episode("success", "monitor"),
        episode("failure", "monitor", false_alarms=(1.0,)),
        episode("unknown", "monitor"),
        episode(None, ""),
    ]
    unknown = [episode("unknown", "person"), episode("unknown", "")]
    assert learnable_runs([*unknown, *unsure, *sure], []) == sure + unsure
    assert list(map(is_confirmed, sure + unsure)) == [True] * 4 + [False] * 4


def test_a_dismissed_alarm_makes_its_moment_normal_but_never_what_follows_the_onset():
    t = np.arange(100) / 10
    failed = Episode("run", None, outcome="failure", onset=6.0, false_alarms=(5.75,))
    _, marked = failure_labels(t, failed)
    assert (marked == (t >= 6)).all()
    _, unmarked = failure_labels(t, replace(failed, onset=None))
    assert (unmarked[48:63] == 0).all()
    assert np.isnan(unmarked[63:]).all()


def stored(failed, called, alarmed, name="", frames=0, model_labelled=False):
    views = np.zeros((frames, 1, 0))
    demo = Demonstration(views, *[np.zeros(0)] * 2, 1.0, failed=failed)
    return StoredEpisode(name, "", demo, None, 0, Judgement(called, alarmed), model_labelled)


FOUND, MISSED, FALSE_SUCCESS = (stored(True, *j) for j in ((0, 1), (0, 0), (1, 1)))
CLEAN, ALARMED = stored(False, True, False), stored(False, True, True)


@pytest.mark.parametrize(
    ("labelled", "unlabelled", "worse"),
    [
        ([(MISSED, FOUND), (MISSED, MISSED)], [], ""),
        ([(FOUND, FOUND), (FOUND, MISSED)], [], "1 failures missed, from 0"),
        ([(MISSED, FALSE_SUCCESS), (MISSED, FOUND)], [], "1 false successes, from 0"),
        ([(ALARMED, CLEAN)], [(FOUND, MISSED)] * 2, "2 likely failures no longer alarmed"),
        ([(ALARMED, CLEAN), (FOUND, MISSED)] * 2, [], "2 failures missed, from 0"),
        ([(CLEAN, ALARMED)] + [(CLEAN, CLEAN)] * 19, [], ""),
        ([(CLEAN, ALARMED)] + [(CLEAN, CLEAN)] * 18, [], "1 successes alarmed, from 0"),
    ],
)
def test_more_mistakes_or_more_false_successes_make_a_bundle_worse(labelled, unlabelled, worse):
    assert Comparison(labelled, unlabelled).worse == worse


@pytest.mark.slow
def test_a_worse_bundle_is_not_written_and_its_losses_are_named(
    headway, trained, tmp_path, monkeypatch
):
    ruinous = replace(REFINING, steps=10, schedule=replace(REFINING.schedule, learning_rate=3))
    monkeypatch.setattr("headway_export.refining.heads.REFINING", ruinous)
    data = write_toy(tmp_path / "runs", [20], idle=8)
    result = headway("refine", trained[0], data, "--out", tmp_path / "new")
    assert "worse, so it was not written" in result.err
    assert "--serve --episodes=take20.mp4" in result.err
    assert (result.code, (tmp_path / "new").exists()) == (2, False)


def test_a_bundle_stores_every_persons_label_and_only_so_many_of_the_models():
    frames = REFINING.model_labelled_images // 4 - REFINING.new_examples
    kinds = [(True, 0, 0)] + [(True, 0, 1)] * 5 + [(False, 1, 0)] * 3
    episodes = {n: stored(*kind, "", frames, True) for n, kind in enumerate(kinds)}
    episodes[9] = stored(True, 0, 1, "", 10 * frames)
    assert within_budget(episodes) == {0, 5, 7, 8, 9}


@pytest.mark.slow
def test_a_marked_subgoal_holds_a_successs_progress_even_if_no_other_is_marked():
    bundle, [episode] = read_bundle(DEMO_BUNDLE), find_episodes([DEMO_CLIPS], "success*")
    first = bundle.profile.subgoals[0]
    run = RunReader(DEMO_BUNDLE)(replace(episode, outcome="success", subgoals=()))
    for t in (1.2, 2.8):
        marked = replace(
            run.episode, subgoals=((first.name, t),), marked_by="person", partly_marked=True
        )
        label = RunLabel(replace(run, stats=replace(run.stats, episode=marked)), "success", 0.0)
        demo = as_episode(label, bundle.profile).demo
        assert np.interp(t, demo.times, demo.progress) == pytest.approx(first.progress, abs=0.03)
