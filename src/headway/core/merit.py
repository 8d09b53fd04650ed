"""How good an episode was, as one number to sort by."""

from headway.core.reading import Outcome


def merit(outcome: Outcome, progress: float, success_probability: float, alarms: int) -> float:
    """From the last reading: failures lie in 0 to 1, unknown is 1, and successes lie in 1 to 2."""
    if outcome == "success":
        return 1 + (1 + success_probability) / (2 + 2 * alarms)
    return 1.0 if outcome == "unknown" else 0.49 * (progress + success_probability)
