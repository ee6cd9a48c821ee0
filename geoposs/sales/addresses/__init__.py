"""Placing sales and homes by what a register says: an address, a street's name or a zone."""
