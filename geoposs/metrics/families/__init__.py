"""The built-in metrics, each declared under the function that computes it."""
