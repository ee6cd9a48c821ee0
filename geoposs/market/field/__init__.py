"""The one estimator of place: a sparse penalised regression, or Gaussian Markov random field."""
