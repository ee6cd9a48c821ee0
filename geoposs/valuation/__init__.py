"""`value`, the `Valuation`, and its questions."""
