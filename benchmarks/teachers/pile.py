"""Teach a bundle from a pile of roll-outs with 10 outcomes known, and judge it on the odd runs."""

import argparse
from collections.abc import Iterator, Sequence
from dataclasses import replace

from rich.progress import Progress

from benchmarks.suite.bundle_cache import CachedBundle
from benchmarks.teachers.sets import TASKS, TeacherSet, accuracy, by_outcome, print_table
from headway.evaluation.metrics import basic_verdict, summarise
from headway.evaluation.replay import follow
from headway.recordings.episode import Episode
from headway_export.ablation import compare
from headway_export.config import TrainingConfig
from headway_export.labelling.load_labels import audit_teachers
from headway_export.labelling.pseudo_labels import PseudoLabels
from headway_export.labelling.vote import combine_labels
from headway_export.teachers import Goal
from headway_export.teachers.registry import load_teacher

KNOWN = 5
"""The outcomes of each kind that are known."""
ADDED = {"cube": 12}
"""The demonstrations that join a pile. Cube's even runs have only three successes."""
HEADER = (
    *("Bundle", "Trained on", "Wrong labels"),
    *("Accuracy", "Failures found", "False successes", "Successes alarmed"),
)


def rows(real: TeacherSet) -> Iterator[list[str]]:
    demos, even, odd = real.split()
    added = by_outcome(demos)[0][: ADDED.get(real.name, 0)]
    # A teacher gives no onsets, so no bundle gets any.
    truth = [replace(episode, onset=None) for episode in even + added]
    good, bad = (kind[:KNOWN] for kind in by_outcome(truth))
    pile = [each if each in good + bad else replace(each, outcome=None) for each in truth]
    tuned = load_teacher(real.tuned(real.known(good, bad)))
    audits = audit_teachers([tuned], pile, Goal(TASKS[real.name]), (), Progress(disable=True))
    labels = {
        "The 10 alone": PseudoLabels(good + bad),
        "Taught": combine_labels(pile, audits),
        "All true outcomes": PseudoLabels(truth),
        "No teacher": PseudoLabels(pile),
    }
    bundles, failed = {}, {each.name for each in truth if each.outcome == "failure"}
    name = f"{real.name}-student"
    for title, each in labels.items():
        bundles[title] = CachedBundle.of(real.cache, name, each.episodes, TrainingConfig(), each)
        bundles[title].train()
        failures = sum(e.outcome == "failure" for e in each.episodes)
        wrong = sum((e.outcome == "failure") != (e.name in failed) for e in each.episodes)
        counts = f"{len(each.episodes) - failures}, {failures}"
        yield [title, counts, str(wrong), *_figures(bundles[title], odd)]
    folders = bundles["Taught"].folder, bundles["No teacher"].folder
    taught, _ = compare(pile, labels["Taught"].episodes, folders).choose()
    yield [f"`train` keeps: {'Taught' if taught else 'No teacher'}", *[""] * 6]


def _figures(bundle: CachedBundle, episodes: Sequence[Episode]) -> list[str]:
    runs = (follow(bundle.bundle.profile, bundle.observe(each).trace) for each in episodes)
    verdicts = [
        basic_verdict(each.name, str(each.outcome), run, each.onset)
        for each, run in zip(episodes, runs, strict=True)
    ]
    figures = summarise(verdicts)
    shares = figures.failures_found, figures.false_successes, figures.false_alarms
    return [
        accuracy(episodes, [verdict.outcome for verdict in verdicts]),
        *(f"{hits}/{count}" for hits, count in shares),
    ]


if __name__ == "__main__":
    print_table(argparse.ArgumentParser(description=__doc__), HEADER, rows)
