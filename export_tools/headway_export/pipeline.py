"""From one task's demonstrations to a bundle, in stages."""

import logging
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Protocol, TypeVar

from rich.progress import Progress

from headway.runtime.backends.graphs import MEMORY_BANK, MODEL, checksum
from headway.runtime.backends.onnx_runtime import on_cpu
from headway.runtime.bundle import Bundle
from headway.runtime.packed_views import BANK_FRAMES, TRAINING_SET
from headway.runtime.start_view import START, median_view, pack_start
from headway_export.calibration.held_out import HeldOut, replay_held_out
from headway_export.calibration.subgoals import fit_subgoals, replays_of
from headway_export.calibration.thresholds import calibrate
from headway_export.card import network_section, write_card
from headway_export.config import REFINING, TrainingConfig
from headway_export.data.dataset import Dataset, load_dataset
from headway_export.data.demonstration import joints_of
from headway_export.data.subgoals import choose_subgoals
from headway_export.features.feature_cache import FeatureCache, extract_features
from headway_export.graph_files import check_fidelity, graph_files
from headway_export.heads.memory_bank import bank_frames
from headway_export.heads.model import Model, train_model
from headway_export.labelling.pseudo_labels import PseudoLabels
from headway_export.models.encoder import load_encoder
from headway_export.models.finetune import open_base_bundle, save_heads
from headway_export.objects.outline import Outline
from headway_export.objects.subgoals import subgoals_to_teach
from headway_export.objects.teacher import outline_objects
from headway_export.objects_card import write_objects_section
from headway_export.training_set import Judgement, StoredEpisode, TrainingSet, sparse
from headway_export.validation import ValidationReport

log = logging.getLogger(__name__)

Result = TypeVar("Result")


class StageRunner(Protocol):
    """Runs a stage, or gives the result that it kept from an earlier run."""

    def __call__(self, name: str, kind: type[Result], run: Callable[[], Result]) -> Result: ...


def uncached(name: str, kind: type[Result], run: Callable[[], Result]) -> Result:
    return run()


def train(
    pseudo_labels: PseudoLabels,
    task: str,
    folder: Path,
    config: TrainingConfig,
    bar: Progress | None = None,
    stage: StageRunner = uncached,
) -> tuple[Bundle, ValidationReport]:
    """Train a bundle and write it to `folder`."""
    bar = Progress(disable=True) if bar is None else bar
    base = open_base_bundle(config.base, config) if config.base else None
    config = base.config if base else config
    encoder, base_heads = load_encoder(config.encoder), base.heads if base else ()

    data = stage(
        "data", Dataset, lambda: load_dataset(pseudo_labels, task, base, encoder, config, bar)
    )
    outlines = stage(
        "objects", list[Outline], lambda: outline_objects(data, pseudo_labels.episodes, config, bar)
    )
    taught = subgoals_to_teach(
        data, outlines, named=bool(config.subgoals or pseudo_labels.subgoals)
    )
    cache = stage(
        "features",
        FeatureCache,
        lambda: extract_features(data, outlines, taught, encoder, config, bar),
    )
    model = stage(
        "heads", Model, lambda: train_model(data, cache, encoder.widths, base_heads, config, bar)
    )
    held_out = stage(
        "calibration",
        list[HeldOut],
        lambda: replay_held_out(data, pseudo_labels.episodes, model, bar, adapted=bool(base)),
    )
    files = stage("export", dict[str, bytes], lambda: graph_files(model, cache))

    demos = [data.demos[number] for number in model.episodes if not data.demos[number].failed]
    start = median_view([demo.views[0] for demo in demos])
    files[START] = pack_start(start)
    bundle = replace(
        calibrate(
            data.bundle,
            [(each.case.name, each.versions) for each in held_out if each.versions],
            config.false_alarm_rate,
            base,
            outlined=bool(outlines),
        ),
        trained_on=(
            *data.bundle.trained_on,
            *(data.recordings[n].fingerprint for n in model.episodes),
        ),
        joints=data.bundle.joints if base else joints_of(demos),
        start_view=start,
    )
    if any(each.monitors_word and each.versions for each in held_out):
        bundle = replace(bundle, calibration=replace(bundle.calibration, episodes=0))
    shipped = on_cpu(files[MODEL] + files[MEMORY_BANK])
    if cache.subgoals:
        bundle = replace(bundle, profile=replace(bundle.profile, subgoals=cache.subgoals))
    subgoals, source = choose_subgoals(
        bundle, shipped, model.memory_bank, config, pseudo_labels.subgoals, data.teacher_subgoals
    )
    traces = {n: each.case.trace for n, each in zip(model.episodes, held_out, strict=True)}
    replays = replays_of(traces, subgoals, data, pseudo_labels.episodes)
    profile, checks = fit_subgoals(replace(bundle.profile, subgoals=subgoals), replays)
    bundle = replace(bundle, profile=profile)
    report = ValidationReport.of(profile, held_out, model.outliers, checks)
    report = replace(report, lacks_objects=bool(config.segmenter) and not outlines)
    if report.atypical:
        log.warning(
            "These demonstrations are unlike the rest, and may make the alarms less sensitive: %s. "
            "Watch them, and leave any bad ones out.",
            ", ".join(verdict.episode for verdict in report.atypical),
        )
    if not report.sees_the_result:
        log.warning(report.result_check)
    network = network_section(bundle, check_fidelity(files), cache.counterfactuals, config)

    files[BANK_FRAMES] = bank_frames(model.memory_bank, dict(enumerate(data.demos)))
    files[TRAINING_SET] = _training_set(data, cache, model, report).pack()
    bundle = replace(bundle, checksums={name: checksum(each) for name, each in files.items()})
    folder.mkdir(parents=True)
    for name, content in files.items():
        (folder / name).write_bytes(content)
    save_heads(folder, [fold.weights for fold in model.folds], encoder.fingerprint)
    bundle.save_manifest(folder)
    sections = write_objects_section(folder, outlines, data) + network
    write_card(folder, bundle, report, demos, source, sections, config, pseudo_labels.card_section)
    return bundle, report


def _training_set(
    data: Dataset, cache: FeatureCache, model: Model, report: ValidationReport
) -> TrainingSet:
    folds = {episode: n for n, fold in enumerate(model.folds) for episode in fold.episodes}
    episodes = {
        number: StoredEpisode(
            name=verdict.episode,
            fingerprint=data.recordings[number].fingerprint,
            demo=sparse(data.demos[number]),
            onset=verdict.onset,
            fold=folds[number],
            judgement=Judgement.of(verdict),
        )
        for number, verdict in zip(model.episodes, report.verdicts, strict=True)
    }
    each = max(REFINING.stored_examples // len(data.demos), 1)
    rows = [row for number in episodes for row in cache.rows_of([number])[:each].tolist()]
    return TrainingSet(episodes, [cache.views[row] for row in rows], cache.labels[rows])
