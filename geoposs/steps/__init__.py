"""The paper's steps, one by one, on the scale of price classes."""

from geoposs.steps.attaching import attach, deciles
from geoposs.steps.fitting import fit
from geoposs.steps.predicting import explain, predict

__all__ = ["attach", "deciles", "explain", "fit", "predict"]
