from headway.evaluation.record import Record
from headway.review.priority import by_doubt, doubt_of


def record(outcome, cause=None, peak=0.1, probability=None):
    probability = float(outcome == "success") if probability is None else probability
    frames = {"progress": [0, 0.5], "success_probability": [0, probability]}
    events = [{"t": 1, "kind": "failure", "cause": cause}] if cause else []
    return Record(outcome, frames, events, signals={"regressed": [0, peak]})


def test_doubtful_episodes_come_before_plain_ones():
    plain = [record("unknown"), record("success"), record("failure", "regressed", 3)]
    doubtful = [
        record("success", "regressed", 2),
        record("success", peak=0.95),
        record("success", probability=0.6),
        record("failure"),
        record("failure", "regressed", 3, probability=0.4),
    ]
    order = by_doubt(list(map(doubt_of, plain + doubtful)))
    assert (set(order[-3:]), order[-1]) == ({0, 1, 2}, 0)


def test_another_cause_comes_before_more_of_the_same():
    records = [record("failure", "regressed", 1.01)] * 3 + [record("failure", "undone", 1.05)]
    assert by_doubt(list(map(doubt_of, records))) == [0, 3, 1, 2]
