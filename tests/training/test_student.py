from dataclasses import replace

import numpy as np
import pytest
import torch
from headway_export.distillation.exam import shortfalls
from headway_export.training import Training
from rich.progress import Progress

from headway import Monitor
from headway.recordings.discovery import find_episodes
from headway.runtime.graphs import FP16, INT8
from headway_export.heads.ensemble import Committee
from headway_export.heads.head import Head, describe
from headway_export.settings import Settings
from headway_export.teaching.counsel import Counsel
from tests.scenes import clip, toy_episode, write_toy

SMALL = Settings(
    size=80, folds=3, examples=1500, fewest_steps=250, student_steps=400, network="student"
)


@pytest.fixture(scope="module")
def training(tmp_path_factory):
    demos = find_episodes([write_toy(tmp_path_factory.mktemp("demos"), range(10), idle=4)])
    return Training(Counsel(demos), "toy", SMALL, Progress(disable=True))


def test_the_student_follows_new_episodes_and_knows_another_scene(training, tmp_path):
    _, findings = training.write(tmp_path / "out")
    assert findings.choice.is_student
    student, large = findings.choice.marks
    # On so few episodes, the seed and the processor decide whether it passes in oddities.
    assert not shortfalls(student._replace(oddities=np.nan), large)
    assert student.oddities > 0.65
    assert "| Student | Large |" in (tmp_path / "out/card.md").read_text()
    assert max(findings.fidelity[FP16].gaps) < 0.005
    assert max(findings.fidelity[INT8].gaps) > 0
    assert findings.fidelity[INT8].usable

    def outcome(images):
        monitor = Monitor.load(tmp_path / "out", "cpu")
        return [monitor.step(image, n / 10) for n, image in enumerate(images)][-1].outcome

    assert outcome(toy_episode(20, idle=4)) == "success"
    assert outcome(toy_episode(21, idle=4, misses=True)) == "failure"
    assert outcome([image for _, image in clip("success")]) == "unknown"


def test_a_student_as_good_as_its_teacher_ships_unasked(training, monkeypatch):
    school = replace(training.school, settings=replace(SMALL, student_steps=1, network="auto"))
    twin = replace(school.large)
    monkeypatch.setattr(type(school), "under_the_heads", lambda *_: twin)
    choice = school.choose(10)
    assert choice.is_student
    assert choice.networks is twin


@pytest.mark.parametrize("network", ["auto", "student"])
def test_a_poor_student_ships_only_if_asked_for_and_is_warned_of(training, caplog, network):
    school = replace(training.school, settings=replace(SMALL, student_steps=1, network=network))
    choice = school.choose(10)
    assert choice.is_student == (choice.networks is not school.large) == (network == "student")
    assert "loses in" in caplog.text


def test_the_student_sees_no_label_and_none_of_its_exam(training):
    school, bank = training.school, training.school.bank
    views, codes = bank.views.clone(), bank.codes.clone()
    for hidden in (views, codes):
        hidden[bank.rows_of(school.large.folds[0].episodes)] = 0
    labels = dict.fromkeys(("progress", "success", "stands", "odd", "spot"))
    blinded = replace(school, bank=replace(bank, views=views, codes=codes, **labels))
    one, other = (each.teach(each.enrol(), 3).widen.bias for each in (school, blinded))
    assert torch.allclose(one, other, atol=1e-4)


@pytest.mark.parametrize("cameras", [1, 3])
def test_the_committee_is_the_mean_of_its_heads(cameras):
    torch.manual_seed(0)
    features = torch.rand(4, cameras, 256, 5, 5)
    heads = [Head(features * (n + 1), levels=11).eval() for n in range(3)]
    committee = Committee(heads, describe(features))
    with torch.no_grad():
        progress, success, stands, odd = map(
            torch.stack, zip(*(head(features[:1]) for head in heads), strict=True)
        )
        wanted = [
            progress.mean(0).softmax(-1),
            *(flag.sigmoid().mean(0) for flag in (success, stands)),
            torch.zeros(1),
            odd.mean(0),
        ]
        for ours, theirs in zip(committee(features[0]), wanted, strict=True):
            np.testing.assert_allclose(ours, theirs, atol=1e-5, strict=True)
