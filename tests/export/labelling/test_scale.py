import pytest

from headway_export.labelling.scale import fit_scale
from headway_export.teachers import Opinion

OPINIONS = [Opinion(success=each) for each in (0.99, 0.97, 0.98, 0.9, 0.85, 0.8)]


@pytest.mark.parametrize(("known", "successes"), [(3, 3), (2, 6)])
def test_enough_known_outcomes_move_the_threshold_of_a_teacher_that_says_yes(known, successes):
    outcomes = ["success"] * 3 + ["failure"] * known + [None] * (3 - known)
    scale = fit_scale(OPINIONS, outcomes)
    assert sum(scale.vote(each) > 0 for each in OPINIONS) == successes
