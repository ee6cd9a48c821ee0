"""The one way in for sales: each row is screened and placed once, and gets one status.

`read_sales` applies the screens to a file. `prepare` applies them to any frame, places the rows,
and looks at what their prices suggest. `merge` joins a new download to prepared sales.
"""

from geoposs.sales.placing import StreetMap, street_map
from geoposs.sales.preparing import Prepared, prepare
from geoposs.sales.reading import CheckedSales, check_sales, read_homes, read_sales
from geoposs.sales.record import Reading

__all__ = [
    "CheckedSales",
    "Prepared",
    "Reading",
    "StreetMap",
    "check_sales",
    "prepare",
    "read_homes",
    "read_sales",
    "street_map",
]
