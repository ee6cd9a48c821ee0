"""How much of the differences between streets their form foretells, and how much is location.

`trial` holds blocks out and predicts them, `shares` scores the predictions, and `foretelling` puts
the two together. The method is written out in docs/drivers.md.
"""
