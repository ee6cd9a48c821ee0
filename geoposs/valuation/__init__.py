"""The front door, the `Valuation` that it returns, and the questions that one answers."""
