"""Shrinking a part of the model towards zero by its held-out standard error."""


def garrote(estimate: float, error: float, threshold: float) -> float:
    """The factor on an estimate in Breiman's (1995) non-negative garrote.

    It is 0 up to `threshold` standard errors, and rises from there towards 1 without a jump.
    """
    least = threshold * error
    return float(1 - (least / estimate) ** 2) if estimate > least else 0.0
