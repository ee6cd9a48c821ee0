"""The paper's steps, one by one, on the scale of price classes."""
