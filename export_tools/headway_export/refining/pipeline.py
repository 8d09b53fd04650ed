"""From a bundle and labelled runs to a new bundle."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from rich.progress import Progress

from headway.core.arrays import Array
from headway.core.calibration import Versions
from headway.core.config import CALIBRATION
from headway.errors import BackendError, BundleError
from headway.evaluation.calibration.false_alarm_rate import require_enough
from headway.evaluation.replay import follow
from headway.recordings.truth import is_monitors_word
from headway.runtime.backends.graphs import (
    FP16,
    INT8,
    MEMORY_BANK,
    MODEL,
    TEST_VECTORS,
    Graphs,
    checksum,
)
from headway.runtime.backends.onnx_runtime import as_written, on_cpu, open_session
from headway.runtime.backends.reference_outputs import ReferenceOutputs
from headway.runtime.bundle import Bundle, open_bundle
from headway.runtime.legacy.bank_search import BANK_ARRAYS, unpack_bank
from headway.runtime.memory_bank import MemoryBank
from headway.runtime.packed_views import BANK_FRAMES, TRAINING_SET
from headway.runtime.start_view import START
from headway.runtime.subgoal_looks import LOOKS_FILE
from headway_export.config import HINDSIGHT, TrainingConfig
from headway_export.data.demonstration import joints_of
from headway_export.export.bank_graph import bank_graph, bank_of_graph
from headway_export.export.onnx_graphs import encoder_of, with_values
from headway_export.features.feature_cache import encode
from headway_export.heads.cross_validation import Fold
from headway_export.heads.memory_bank import (
    bank_files,
    bank_frames,
    fill_memory_bank,
    held_out_bank,
)
from headway_export.hindsight.endings import Ending
from headway_export.hindsight.runs import Run
from headway_export.hindsight.teacher import CUT_SHORT, Known, RunLabel
from headway_export.models.finetune import read_heads, save_heads
from headway_export.parallel import run_all
from headway_export.refining.card import write_refined_card
from headway_export.refining.comparison import Comparison
from headway_export.refining.episodes import as_episode, judge, placed, trace_of, within_budget
from headway_export.refining.heads import add_examples, fine_tune
from headway_export.refining.thresholds import recalibrate
from headway_export.refining.training_set import StoredEpisode, TrainingSet


def known_endings(bundle: Bundle, known: TrainingSet, runs: Sequence[Run]) -> list[Known]:
    """How the stored episodes end, but for those that are among the `runs` again."""
    assert bundle.folder is not None
    network, again = open_bundle(bundle.folder)[1], {run.stats.fingerprint for run in runs}

    def ending(views: Array) -> Ending:
        return Ending.of(network(views[0]), list(map(network, views[-HINDSIGHT.last_frames :])))

    stored = (each for each in known.episodes.values() if each.fingerprint not in again)
    return [Known(ending(e.demo.views), e.demo.failed, e.model_labelled) for e in stored]


def refine(
    old: Bundle,
    known: TrainingSet,
    labels: Sequence[RunLabel],
    folder: Path,
    rate: float,
    bar: Progress,
) -> tuple[Bundle, Comparison]:
    """Learn from the labelled runs, calibrate for `rate`, and write to `folder`."""
    assert old.folder is not None
    try:
        graphs = Graphs(old.folder, old.checksums)
        kept = (MODEL, FP16, INT8, TEST_VECTORS, START, *([LOOKS_FILE] if old.looks else []))
        files, bank = {name: graphs.read(name) for name in kept}, _read_bank(graphs)
    except BackendError as error:
        raise BundleError(f"Cannot refine {old.folder}. {error}") from error
    weights, encoder_digest = read_heads(old.folder)
    network = on_cpu(files[MODEL] + bank_graph(bank, old.size))

    replayed = [each for each in labels if not each.abstention or each.failed > 0.5]
    new = placed([as_episode(each, old.profile) for each in replayed], known, len(weights))
    sources = dict(zip(new, replayed, strict=True))
    before = {**known.episodes, **new}
    unlabelled = {number for number, label in sources.items() if label.abstention}
    learned = within_budget({n: each for n, each in before.items() if n not in unlabelled})
    before = {n: each for n, each in before.items() if n in learned or n in new}
    fresh = {number: each for number, each in new.items() if number in learned}
    training_set = add_examples(known.only(learned), fresh, old, bar)
    demos = {number: episode.demo for number, episode in training_set.episodes.items()}
    successes = [number for number, each in before.items() if not each.demo.failed]
    require_enough(
        len(successes), f"With these runs, {old.folder}", CALIBRATION.fewest_demonstrations
    )

    encoder = open_session(encoder_of(files[MODEL]))
    features = run_all(lambda views: encode(encoder, views), training_set.views, bar, "Encoding")
    values, folds = fine_tune(
        weights, np.array(features), training_set.labels, training_set.episodes, bar
    )
    files |= {name: with_values(files[name], **values) for name in (MODEL, FP16, INT8)}

    bank = bank.without([n for n in known.episodes if n in new or n not in learned])
    if added := sorted(fresh.keys() & successes):
        size = TrainingConfig.memory_frames * len(added) // len(learned.intersection(successes))
        bank = bank.joined(fill_memory_bank(demos, added, network, size, bar))
    files |= bank_files(bank, old.size)
    runs = _replay_held_out(before, old, files[MODEL], bank, folds, bar)
    # No figure rests on a monitor's word, which the old bundle's episodes may be too.
    judged = [
        n
        for n in before.keys() - unlabelled
        if (not is_monitors_word(sources[n].episode) if n in new else old.calibration.episodes)
    ]
    counted = [n for n in judged if n in successes and old.calibration.episodes]
    partial = len(old.trained_on) > len(known.episodes)
    partial |= any(each.abstention == CUT_SHORT for each in labels)
    bundle = recalibrate(old, [runs[n] for n in successes], rate, len(counted), partial=partial)
    by_model = min(sum(before[n].model_labelled for n in counted), bundle.calibration.episodes)
    marked = {number: each.episode.false_alarms for number, each in sources.items()}
    after = {n: _judged(each, runs[n], bundle, marked.get(n, ())) for n, each in before.items()}

    frames = ReferenceOutputs.unpack(files[TEST_VECTORS]).views
    # The float encoder is not stored, and half precision is far closer than the tolerance.
    reference = as_written(files[FP16] + files[MEMORY_BANK])
    files |= {
        TEST_VECTORS: ReferenceOutputs.of(reference, list(frames)).pack(),
        BANK_FRAMES: bank_frames(bank, demos),
        TRAINING_SET: replace(training_set, episodes={n: after[n] for n in demos}).pack(),
    }
    used = (each.fingerprint for number, each in new.items() if number not in unlabelled)
    bundle = replace(
        bundle,
        calibration=replace(bundle.calibration, model_labelled=by_model),
        trained_on=tuple(dict.fromkeys((*old.trained_on, *used))),
        checksums={name: checksum(content) for name, content in files.items()},
    )
    pairs, doubtful = ([(before[n], after[n]) for n in sorted(e)] for e in (judged, unlabelled))
    comparison = Comparison(pairs, doubtful)
    folder.mkdir(parents=True)
    for name, content in files.items():
        (folder / name).write_bytes(content)
    save_heads(folder, [fold.weights for fold in folds], encoder_digest)
    bundle.save_manifest(folder)
    write_refined_card(folder, old.folder, bundle, comparison, labels)
    return bundle, comparison


def _read_bank(graphs: Graphs) -> MemoryBank:
    if BANK_ARRAYS in graphs.checksums:
        return unpack_bank(graphs.read(BANK_ARRAYS))
    return bank_of_graph(graphs.read(MEMORY_BANK))


def _replay_held_out(
    episodes: Mapping[int, StoredEpisode],
    bundle: Bundle,
    graph: bytes,
    bank: MemoryBank,
    folds: Sequence[Fold],
    bar: Progress,
) -> dict[int, Versions]:
    graphs = [
        with_values(graph, shares=np.eye(len(folds))[[number]], scenes=fold.scenes)
        for number, fold in enumerate(folds)
    ]
    spares = [[number] for number, camera in enumerate(bundle.cameras) if camera.spare]

    def replay(number: int) -> Versions:
        own, others = episodes[number], [e.demo for n, e in episodes.items() if n != number]
        joints = bundle.joints and (joints_of(others) or bundle.joints)
        network = on_cpu(graphs[own.fold] + held_out_bank(bank, number, bundle.size))
        held_out = replace(bundle, joints=joints)
        losses = [[], *([] if own.demo.failed else spares)]
        return [trace_of(own.demo, held_out, network, lost) for lost in losses]

    return dict(zip(episodes, run_all(replay, list(episodes), bar, "Replaying"), strict=True))


def _judged(
    episode: StoredEpisode, runs: Versions, bundle: Bundle, false_alarms: Sequence[float]
) -> StoredEpisode:
    readings = follow(bundle.profile, runs[0])
    judgement = judge(episode.name, episode.demo, readings, episode.onset, false_alarms)
    return replace(episode, judgement=judgement)
