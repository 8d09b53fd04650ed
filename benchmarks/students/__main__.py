"""Distil several students from one large network, and examine each on the same unseen episodes."""

import argparse
import logging
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import cv2
import numpy as np
import torch
from rich.progress import Progress
from torch import nn

from benchmarks.students.designs import half_input, pruned, quantisation_aware
from headway.bench.timing import timed
from headway.recordings.discovery import find_episodes
from headway.runtime.probes import Probes
from headway_export.distillation.exam import Marks
from headway_export.distillation.imitation import RATE
from headway_export.distillation.student import small_trunk
from headway_export.networks import Networks
from headway_export.precisions import cpu_int8
from headway_export.settings import Settings
from headway_export.teaching.counsel import Counsel
from headway_export.training import Training


def candidates(training: Training, steps: int) -> Iterator[tuple[str, Networks]]:
    school = training.school

    def in_int8(networks: Networks) -> Networks:
        samples = list(school.bank.views[:: len(school.bank.views) // 64].numpy())
        return replace(networks, encoder=cpu_int8(networks.exact, samples)[0])

    yield "Large", school.large
    student = school.teach(school.enrol(), steps)
    yield "32, 48, 96 channels (the default)", (default := school.under_the_heads(student))
    yield "The same in int8", in_int8(default)
    with quantisation_aware(student):
        school.teach(student, steps // 4, RATE / 10)
    yield "The same, tuned for int8", in_int8(school.under_the_heads(student))
    designs: list[tuple[str, Callable[[], nn.Module], float]] = [
        ("The default, from 80 px", half_input, RATE),
        ("16, 32, 64 channels", partial(small_trunk, (16, 32, 64)), RATE),
        ("48, 80, 160 channels", partial(small_trunk, (48, 80, 160)), RATE),
        ("ResNet-18, pruned to a quarter", partial(pruned, training.encoder), RATE / 3),
    ]
    for name, trunk, rate in designs:
        yield name, school.under_the_heads(school.teach(school.enrol(trunk), steps, rate))


def print_curve(training: Training, steps: int) -> None:
    school = training.school
    unseen = school.large.folds[0].episodes
    frames = list(school.bank.views[school.bank.rows_of(unseen)[::8]].numpy())
    teacher = Probes.of(school.large.held_out(unseen[0]), frames)
    header = ["Network", "ms", "Progress gap", *map(str.capitalize, Marks._fields)]
    print(f"On {len(unseen)} episodes.\n\n| {' | '.join(header)} |\n|{' --- |' * len(header)}")
    for name, networks in candidates(training, steps):
        network = networks.held_out(unseen[0])
        marks = np.mean(teacher.gaps(network)[:, 0]), *school.examine(networks)
        took = timed(partial(network, views) for views in frames).p50_ms
        print(f"| {name} | {took:.1f} | {' | '.join(f'{m:.3f}' for m in marks)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.students", description=__doc__)
    parser.add_argument("demos", type=Path)
    parser.add_argument("--steps", type=int, default=Settings.student_steps)
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    cv2.setNumThreads(1)
    logging.disable(logging.WARNING)
    counsel = Counsel(find_episodes([arguments.demos]))
    print_curve(Training(counsel, "task", Settings(), Progress(disable=True)), arguments.steps)


if __name__ == "__main__":
    main()
