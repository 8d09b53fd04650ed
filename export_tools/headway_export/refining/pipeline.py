"""From a bundle and corrected episodes to a new bundle."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from rich.progress import Progress

from headway.core.calibration import Versions
from headway.core.config import CALIBRATION
from headway.errors import BackendError, BundleError
from headway.evaluation.calibration.false_alarm_rate import require_enough
from headway.evaluation.replay import follow
from headway.recordings.episode import Episode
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
from headway.runtime.bundle import Bundle
from headway.runtime.legacy.bank_search import BANK_ARRAYS, unpack_bank
from headway.runtime.memory_bank import MemoryBank
from headway.runtime.packed_views import BANK_FRAMES, TRAINING_SET
from headway.runtime.start_view import START
from headway.runtime.subgoal_looks import LOOKS_FILE
from headway_export.config import TrainingConfig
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
from headway_export.models.finetune import read_heads, save_heads
from headway_export.parallel import run_all
from headway_export.refining.card import write_refined_card
from headway_export.refining.comparison import Comparison
from headway_export.refining.corrections import judge, read_corrections, trace_of
from headway_export.refining.heads import add_examples, fine_tune
from headway_export.refining.thresholds import recalibrate
from headway_export.refining.training_set import StoredEpisode, TrainingSet


def refine(
    old: Bundle,
    known: TrainingSet,
    corrected: Sequence[Episode],
    cameras: Sequence[str],
    folder: Path,
    rate: float,
    bar: Progress,
) -> tuple[Bundle, Comparison]:
    """Learn from the `corrected` episodes, calibrate for `rate`, and write to `folder`."""
    assert old.folder is not None
    try:
        graphs = Graphs(old.folder, old.checksums)
        kept = (MODEL, FP16, INT8, TEST_VECTORS, START, *([LOOKS_FILE] if old.looks else []))
        files, bank = {name: graphs.read(name) for name in kept}, _read_bank(graphs)
    except BackendError as error:
        raise BundleError(f"Cannot refine {old.folder}. {error}") from error
    weights, encoder_digest = read_heads(old.folder)
    network = on_cpu(files[MODEL] + bank_graph(bank, old.size))

    read = read_corrections(corrected, cameras, old, network, bar)
    new = _placed([stored for stored, _ in read.values()], known, len(weights))
    sources = {number: read[each.fingerprint][1] for number, each in new.items()}
    training_set = add_examples(known, new, old, bar)
    before = training_set.episodes
    demos = {number: episode.demo for number, episode in before.items()}
    successes = [number for number, demo in demos.items() if not demo.failed]
    require_enough(
        len(successes), f"With these corrections, {old.folder}", CALIBRATION.fewest_demonstrations
    )

    encoder = open_session(encoder_of(files[MODEL]))
    features = run_all(lambda views: encode(encoder, views), training_set.views, bar, "Encoding")
    values, folds = fine_tune(weights, np.array(features), training_set.labels, before, bar)
    files |= {name: with_values(files[name], **values) for name in (MODEL, FP16, INT8)}

    bank = bank.without(list(new))
    if added := sorted(new.keys() & successes):
        size = TrainingConfig.memory_frames * len(added) // len(successes)
        bank = bank.joined(fill_memory_bank(demos, added, network, size, bar))
    files |= bank_files(bank, old.size)
    runs = _replay_held_out(before, old, files[MODEL], bank, folds, bar)
    adapted = len(old.trained_on) > len(known.episodes)
    # No figure rests on a monitor's word, which the old bundle's episodes may be too.
    judged = [
        number
        for number in before
        if (not is_monitors_word(sources[number]) if number in new else old.calibration.episodes)
    ]
    count = len(set(judged) & set(successes)) if old.calibration.episodes else 0
    bundle = recalibrate(old, [runs[n] for n in successes], rate, count, adapted=adapted)
    marked = {number: each.false_alarms for number, each in sources.items()}
    after = {n: _judged(each, runs[n], bundle, marked.get(n, ())) for n, each in before.items()}

    frames = ReferenceOutputs.unpack(files[TEST_VECTORS]).views
    # The float encoder is not stored, and half precision is far closer than the tolerance.
    reference = as_written(files[FP16] + files[MEMORY_BANK])
    files |= {
        TEST_VECTORS: ReferenceOutputs.of(reference, list(frames)).pack(),
        BANK_FRAMES: bank_frames(bank, demos),
        TRAINING_SET: replace(training_set, episodes=after).pack(),
    }
    bundle = replace(
        bundle,
        trained_on=tuple(dict.fromkeys((*old.trained_on, *(e.fingerprint for e in new.values())))),
        checksums={name: checksum(content) for name, content in files.items()},
    )
    comparison = Comparison([before[n] for n in judged], [after[n] for n in judged], len(new))
    folder.mkdir(parents=True)
    for name, content in files.items():
        (folder / name).write_bytes(content)
    save_heads(folder, [fold.weights for fold in folds], encoder_digest)
    bundle.save_manifest(folder)
    counts = len(successes), len(demos) - len(successes)
    write_refined_card(folder, old.folder, bundle, comparison, *counts)
    return bundle, comparison


def _read_bank(graphs: Graphs) -> MemoryBank:
    if BANK_ARRAYS in graphs.checksums:
        return unpack_bank(graphs.read(BANK_ARRAYS))
    return bank_of_graph(graphs.read(MEMORY_BANK))


def _placed(
    corrections: Sequence[StoredEpisode], known: TrainingSet, folds: int
) -> dict[int, StoredEpisode]:
    """Number the corrections, and give each a fold. A known episode keeps both."""
    numbers = {episode.fingerprint: number for number, episode in known.episodes.items()}
    sizes = Counter((episode.demo.failed, episode.fold) for episode in known.episodes.values())
    placed: dict[int, StoredEpisode] = {}
    for each in corrections:
        if (number := numbers.get(each.fingerprint)) is not None:
            # The old bundle has seen it, so only its held-out judgement is fair.
            twin = known.episodes[number]
            judgement = twin.judgement if twin.demo.failed == each.demo.failed else each.judgement
            placed[number] = replace(each, fold=twin.fold, judgement=judgement)
        else:
            _, fold = min((sizes[each.demo.failed, fold], fold) for fold in range(folds))
            sizes[each.demo.failed, fold] += 1
            placed[max([*known.episodes, *placed]) + 1] = replace(each, fold=fold)
    return placed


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
