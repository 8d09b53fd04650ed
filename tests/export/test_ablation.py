import logging
from dataclasses import replace
from pathlib import Path

import pytest

from headway.evaluation.metrics import Share
from headway.recordings.discovery import find_episodes
from headway.runtime.bundle import read_bundle
from headway_export.ablation import Ablation, Score
from headway_export.pipeline import train
from headway_export.training_set import read_training_set
from tests.export.conftest import TASK, TRUTH
from tests.recordings.writers import as_lerobot


def scores(count, *hits):
    """A score for each pair of successes and failures got right, out of `count` of each."""
    return tuple(Score(Share(good, count), Share(bad, count)) for good, bad in hits)


NONE_KNOWN = scores(0, (0, 0), (0, 0))


@pytest.mark.parametrize(
    ("known", "labelled", "kept", "reason"),
    [
        (scores(5, (5, 4), (4, 4)), scores(20, (12, 12), (20, 20)), True, "the known outcomes"),
        (scores(5, (3, 5), (5, 4)), scores(20, (20, 20), (20, 0)), False, "the known outcomes"),
        (scores(5, (5, 3), (4, 4)), scores(20, (15, 15), (20, 5)), True, "as well on the known"),
        (scores(5, (5, 5), (5, 5)), scores(20, (15, 15), (20, 15)), False, "own labels"),
        (scores(2, (2, 2), (0, 0)), scores(20, (15, 15), (20, 5)), False, "mark 3 or more"),
        (NONE_KNOWN, scores(20, (19, 19), (20, 5)), True, "learned them well"),
        (NONE_KNOWN, scores(20, (19, 19), (20, 20)), False, "own labels"),
    ],
)
def test_known_outcomes_decide_and_else_the_teachers_labels(known, labelled, kept, reason):
    taught, why = Ablation(known, labelled).choose()
    assert taught == kept
    assert reason in why


@pytest.mark.slow
def test_calling_everything_a_failure_gains_nothing_where_most_are(unlabelled):
    episodes = [replace(e, outcome=TRUTH[e.name]) for e in find_episodes([unlabelled])[6:]]
    score = Score.of(episodes, dict.fromkeys(TRUTH, False))
    assert (score, score.accuracy) == (((0, 2), (6, 6)), 0.5)


@pytest.mark.slow
@pytest.mark.usefixtures("hastiest")
def test_labels_that_the_bundle_does_not_learn_are_not_kept(headway, unlabelled, monkeypatch):
    def noisy(pseudo_labels, *arguments):
        name = "taught" if pseudo_labels.curves else "other"
        logging.getLogger("headway_export.pipeline").warning("About the %s bundle.", name)
        return train(pseudo_labels, *arguments)

    monkeypatch.setattr("headway_export.ablation.train", noisy)
    chosen = ["--episodes", "4-9", "--task", TASK]
    result = headway("train", unlabelled, *chosen, "--teacher", "red", "--out", "out")
    for text in (result.out, Path("out/card.md").read_text()):
        assert "Kept the bundle without the teachers' labels" in text
        assert "failure(s) are model-labelled" not in text
    assert "takes for successes 2 episode(s)" in result.err
    assert "About the other bundle" in result.err
    assert "About the taught bundle" not in result.err
    stored = read_training_set(read_bundle(Path("out"))).episodes.values()
    assert not any(episode.demo.failed for episode in stored)
    assert [path.name for path in Path().iterdir()] == ["out"]


@pytest.mark.slow
@pytest.mark.usefixtures("hasty")
def test_a_taught_bundle_that_learns_its_labels_is_kept(headway, unlabelled, tmp_path):
    data = as_lerobot(tmp_path / "data", [unlabelled / name for name in list(TRUTH)[3:12]], TASK)
    teachers = ["--teacher", "red:names=yes", "--teacher", "dice"]
    result = headway("train", data, "--out", "out", *teachers)
    assert "Dropping the teacher dice" in result.err
    card = Path("out/card.md").read_text()
    for text in (result.out, card):
        assert "5 success(es) and 4 failure(s) are model-labelled" in text
        assert "Kept the bundle with the teachers' labels" in text
    assert "| Known or labelled failures | 4 of 4 |" in card
    assert "| Weight in outcomes | 1.00 | 0.00 |" in card
    assert "Called a failure (4): " in card
    assert "learned from 4 failure(s). In cross-validation, 0 of" in card
    lift, drop = read_bundle(Path("out")).profile.subgoals
    assert (lift.name, drop.name) == ("lift", "drop")
    assert lift.progress == pytest.approx(0.57, abs=0.1)
