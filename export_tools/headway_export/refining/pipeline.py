"""From a bundle and labelled runs to a new bundle."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from rich.progress import Progress

from headway.core.arrays import Array
from headway.core.config import CALIBRATION
from headway.errors import BackendError, BundleError
from headway.evaluation.calibration.false_alarm_rate import require_enough
from headway.evaluation.replay import follow
from headway.runtime.backends.graphs import (
    FP16,
    INT8,
    MEMORY_BANK,
    MODEL,
    TEST_VECTORS,
    Graphs,
    checksum,
)
from headway.runtime.backends.network import Network
from headway.runtime.backends.onnx_runtime import as_written, on_cpu, open_session
from headway.runtime.backends.reference_outputs import ReferenceOutputs
from headway.runtime.bundle import Bundle, open_bundle
from headway.runtime.legacy.bank_search import BANK_ARRAYS, unpack_bank
from headway.runtime.legacy.looks import LOOKS_FILE
from headway.runtime.memory_bank import MemoryBank
from headway.runtime.packed_views import BANK_FRAMES, TRAINING_SET
from headway.runtime.start_view import START
from headway_export.config import HINDSIGHT, TrainingConfig
from headway_export.data.demonstration import Demonstration
from headway_export.export.bank_graph import bank_graph, bank_of_graph
from headway_export.export.onnx_graphs import encoder_of, with_values
from headway_export.features.feature_cache import encode
from headway_export.heads.memory_bank import (
    bank_files,
    bank_frames,
    fill_memory_bank,
)
from headway_export.hindsight.endings import Ending
from headway_export.hindsight.runs import Run
from headway_export.hindsight.teacher import CUT_SHORT, Known, RunLabel
from headway_export.models.finetune import read_heads, save_heads
from headway_export.parallel import run_all
from headway_export.refining.card import write_refined_card
from headway_export.refining.comparison import Comparison
from headway_export.refining.episodes import Split
from headway_export.refining.heads import add_examples, fine_tune
from headway_export.refining.held_out import replay_held_out
from headway_export.refining.thresholds import recalibrate
from headway_export.training_set import TrainingSet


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
    files, bank = _read_files(old)
    weights, encoder_digest = read_heads(old.folder)
    split = Split.of(labels, known, len(weights), old.profile)
    fewest = CALIBRATION.fewest_demonstrations
    require_enough(len(split.successes), f"With these runs, {old.folder}", fewest)

    training_set = add_examples(known.only(split.learned), split.fresh, old, bar)
    demos = {number: episode.demo for number, episode in training_set.episodes.items()}
    bank = _refilled(bank, split, demos, on_cpu(files[MODEL] + bank_graph(bank, old.size)), bar)
    encoder = open_session(encoder_of(files[MODEL]))
    features = run_all(lambda views: encode(encoder, views), training_set.views, bar, "Encoding")
    values, folds = fine_tune(
        weights, np.array(features), training_set.labels, training_set.episodes, bar
    )
    files |= {name: with_values(files[name], **values) for name in (MODEL, FP16, INT8)}
    files |= bank_files(bank, old.size)

    runs = replay_held_out(split, old, files[MODEL], bank, folds, bar)
    judged = split.judged(promised=bool(old.calibration.episodes))
    counted = [
        split.episodes[n] for n in judged if n in split.successes and old.calibration.episodes
    ]
    partial = len(old.trained_on) > len(known.episodes)
    partial |= any(each.abstention == CUT_SHORT for each in labels)
    successes = [runs[number] for number in split.successes]
    bundle = recalibrate(old, successes, rate, len(counted), partial=partial)
    by_model = min(sum(each.model_labelled for each in counted), bundle.calibration.episodes)
    after = {n: split.judged_anew(n, follow(bundle.profile, each[0])) for n, each in runs.items()}
    comparison = Comparison(
        *([(split.episodes[n], after[n]) for n in each] for each in (judged, split.unlabelled))
    )

    frames = ReferenceOutputs.unpack(files[TEST_VECTORS]).views
    # The float encoder is not stored, and half precision is far closer than the tolerance.
    reference = as_written(files[FP16] + files[MEMORY_BANK])
    files |= {
        TEST_VECTORS: ReferenceOutputs.of(reference, list(frames)).pack(),
        BANK_FRAMES: bank_frames(bank, demos),
        TRAINING_SET: replace(training_set, episodes={n: after[n] for n in demos}).pack(),
    }
    used = (each.run.stats.fingerprint for each in labels if not each.abstention)
    bundle = replace(
        bundle,
        calibration=replace(bundle.calibration, model_labelled=by_model),
        trained_on=tuple(dict.fromkeys((*old.trained_on, *used))),
        checksums={name: checksum(content) for name, content in files.items()},
    )
    folder.mkdir(parents=True)
    for name, content in files.items():
        (folder / name).write_bytes(content)
    save_heads(folder, [fold.weights for fold in folds], encoder_digest)
    bundle.save_manifest(folder)
    write_refined_card(folder, old.folder, bundle, comparison, labels)
    return bundle, comparison


def _read_files(bundle: Bundle) -> tuple[dict[str, bytes], MemoryBank]:
    """The files that the new bundle begins with, and the memory bank."""
    assert bundle.folder is not None
    try:
        graphs = Graphs(bundle.folder, bundle.checksums)
        kept = (MODEL, FP16, INT8, TEST_VECTORS, START, *([LOOKS_FILE] if bundle.looks else []))
        files = {name: graphs.read(name) for name in kept}
        if BANK_ARRAYS in graphs.checksums:
            return files, unpack_bank(graphs.read(BANK_ARRAYS))
        return files, bank_of_graph(graphs.read(MEMORY_BANK))
    except BackendError as error:
        raise BundleError(f"Cannot refine {bundle.folder}. {error}") from error


def _refilled(
    bank: MemoryBank,
    split: Split,
    demos: Mapping[int, Demonstration],
    network: Network,
    bar: Progress,
) -> MemoryBank:
    """The bank with the new successes, and without the episodes that are relabelled or dropped."""
    stored = np.unique(bank.episode).tolist()
    bank = bank.without([n for n in stored if n in split.labels or n not in split.learned])
    if added := [number for number in split.successes if number in split.fresh]:
        share = len(added) / len(split.learned.intersection(split.successes))
        size = int(share * TrainingConfig.memory_frames)
        bank = bank.joined(fill_memory_bank(demos, added, network, size, bar))
    return bank
