"""Learning from possibility distributions: the estimator, its validation and its explanation."""
