from headway.core.calibration import fit_scales, fit_thresholds
from headway.evaluation.replay import follow
from tests.core.evidence import PROFILE, moving, timed


def reaching(early, late):
    """A success, with the heads' probability of an anomaly before the grasp and after it."""
    parts = (0, 0.3, 2, early), (0.3, 0.6, 2, 0.0), (0.6, 0.8, 1, late), (0.8, 1, 1, 0.0)
    return timed([e for *course, p in parts for e in moving(*course, rate=10, anomaly=p)], 10)


def test_a_scene_that_is_usual_before_the_grasp_is_a_failure_after_it():
    runs = [[reaching(early, 0.01)] for early in (0.3, 0.4, 0.5, 0.6)]
    profile = fit_thresholds(fit_scales(PROFILE, runs), runs, 0.2)

    def causes(*probabilities):
        return {each.cause for each in follow(profile, reaching(*probabilities)) if each.failing}

    assert causes(0.4, 0.01) == set()
    assert causes(0.4, 0.4) == {"unexpected_scene"}
