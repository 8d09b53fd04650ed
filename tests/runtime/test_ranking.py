import numpy as np
import pytest

from headway import HeadwayError, rank
from tests.scenes import clip


@pytest.mark.slow
def test_roll_outs_are_ranked_by_outcome_and_then_by_progress(monitor):
    success, dark = clip("success"), [(0, np.zeros((9, 9, 3), np.uint8))]
    ranked = rank(monitor, [success[:10], iter(success), dark, success[:30]])
    assert [each.number for each in ranked] == [1, 2, 3, 0]
    assert ranked[0].reading.succeeded
    with pytest.raises(HeadwayError, match="pairs"):
        rank(monitor, [[success[0][1]]])
