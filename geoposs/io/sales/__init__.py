"""House sales, from a national register or a table of your own, and homes to be valued."""

from geoposs.io.sales.account import reading_lines
from geoposs.io.sales.reading import CheckedSales, check_sales, read_homes, read_sales

__all__ = ["CheckedSales", "check_sales", "read_homes", "read_sales", "reading_lines"]
