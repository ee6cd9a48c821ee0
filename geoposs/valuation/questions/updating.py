"""Bringing a valuation up to date with new sales."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from geoposs.errors import warn
from geoposs.io.sales.options import Source
from geoposs.sales.merging import merge, read_download
from geoposs.sales.preparing import prepare_again
from geoposs.valuation.fitting import map_to_refit, refitted
from geoposs.valuation.questions.pricing import priced

if TYPE_CHECKING:
    from geoposs.valuation.valuation import Valuation


def update(
    valuation: "Valuation",
    new_sales: Source | Sequence[Source],
    *,
    client: Any = None,
    **options: Any,
) -> "Valuation":
    """Merge a download into the sales, and value the same home afresh at the date of the latest.

    The download may overlap the old sales, and may respell, move, correct or cancel them. Each sale
    then stands once, as the download has it. ``summary["update"]`` has the counts.

    Parameters
    ----------
    new_sales
        A file, a list of files, or a frame. It is read and filtered as the first sales were.
    client
        As in `value`.
    options
        Any of `read_sales`, where the download differs from the first file.

    Examples
    --------
    >>> earlier = valuation.streets.poss.value(town.sales[town.sales["date"] < "2024-10"])
    >>> later = earlier.update(town.sales[town.sales["date"] >= "2024"])
    >>> len(later.sales) == len(town.sales)
    True
    """
    _, old = valuation.used_sales, valuation.sales  # `used_sales` raises if they are gone or edited
    assert old is not None
    streets = map_to_refit(valuation)
    download = read_download(new_sales, old, valuation.reading, **options)
    if download.notes:
        warn(" ".join(download.notes))
    sales, counts = merge(old, download, streets, valuation.market.dwellings.names)
    if not counts["added"] + counts["corrected"] + counts["withdrawn"]:
        warn(f"All {counts['known']:,} sales are known already, so nothing has changed.")
        return valuation
    prepared = prepare_again(sales, streets, download.reading)
    prepared.accept()
    home = {name: valuation.home[name] for name in valuation.home if name in prepared.homes}
    later = refitted(valuation, prepared, home=home, per_area=valuation.per_area, client=client)
    named = {key: valuation.summary[key] for key in valuation.summary.keys() & {"currency"}}
    later.summary.update(named, update=counts)
    return priced(later, client)
