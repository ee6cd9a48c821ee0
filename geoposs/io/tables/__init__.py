"""Tables as people save them, and the numbers and dates in their cells. Knows no geometry."""

from geoposs.io.tables.numbers import to_numbers
from geoposs.io.tables.reading import read_table
from geoposs.io.tables.writing import write_csv

__all__ = ["read_table", "to_numbers", "write_csv"]
