"""The account of a reading: what became of the rows, and how the columns were understood."""

from collections import Counter
from typing import Any

import geopandas as gpd
import pandas as pd
import shapely

from geoposs.io.layers.coordinates import Positions
from geoposs.io.sales.batches import Batch
from geoposs.io.sales.fates import MERGED, SALE
from geoposs.io.sales.joining import join_in_words
from geoposs.screening.points import on_centres

_HEADINGS = {
    "price": "Price",
    "date": "Date",
    "dwelling_type": "Dwelling type",
    "area": "Floor area",
    "sale_id": "Deed",
}
# One point with more sales than this, and than this share of all, is hardly one building.
_CROWD, _CROWD_SHARE = 50, 0.1


def account(sales: gpd.GeoDataFrame, batches: list[Batch]) -> dict[str, Any]:
    """What ``attrs["read"]`` holds. Of several files, it gives the first one's columns."""
    fates: Counter[str] = Counter()
    examples: dict[str, str] = {}
    screens: dict[str, str] = {}
    notes = []
    for batch in batches:
        fates += Counter(batch.fates.labels().value_counts().to_dict())
        origin = f" in {batch.name}" if batch.name and len(batches) > 1 else ""
        examples = {key: text + origin for key, text in batch.facts["examples"].items()} | examples
        screens |= batch.fates.screens
        notes += batch.facts["notes"]
    set_aside = {key: rows for key, rows in fates.most_common() if key not in (SALE, MERGED)}
    currencies = (batch.facts["currency"] for batch in batches)
    credits = ". ".join(dict.fromkeys(filter(None, (batch.facts["source"] for batch in batches))))
    dates, today = _period(sales), pd.Timestamp.now()
    last = dates[1] if dates else f"{today:%Y-%m-%d}"
    return {
        "rows": fates.total(),
        "sales": len(sales),
        "merged": fates[MERGED],
        "set_aside": set_aside,
        **batches[0].facts,
        "currency": next(filter(None, currencies), None),
        "source": credits.format(last=last, year=today.year) or None,
        "dates": dates,
        "joined": _joined(batches),
        "without_point": int(sales.geometry.isna().sum()),
        "ranges": _ranges(sales),
        "with_area": int(sales["area"].count()) if "area" in sales else 0,
        "screens": {reason: screens[reason] for reason in set_aside if reason in screens},
        "examples": {reason: examples[reason] for reason in set_aside if reason in examples},
        "notes": [*dict.fromkeys(notes), *_doubts(sales)],
    }


def _joined(batches: list[Batch]) -> dict[str, Any] | None:
    counts = [batch.facts["joined"] for batch in batches]
    names = ("matched", "several", "unmatched")
    return counts[0] and counts[0] | {name: sum(each[name] for each in counts) for name in names}


def _ranges(sales: gpd.GeoDataFrame) -> dict[str, int]:
    """How many sales have only a range, for each column that has any."""
    names = {str(c).rpartition("_")[0] for c in sales if str(c).endswith(("_low", "_high"))}
    ends = {name: sales.reindex(columns=[f"{name}_low", f"{name}_high"]) for name in sorted(names)}
    counts = {
        name: (each.iloc[:, 0].ne(each.iloc[:, 1]) & each.notna().any(axis=1)).sum()
        for name, each in ends.items()
    }
    return {name: int(count) for name, count in counts.items() if count}


def _period(sales: gpd.GeoDataFrame) -> list[str] | None:
    """The first and last date, as precisely as all the sales give them."""
    if "year" not in sales or sales.empty:
        return None
    if "date" not in sales or sales["date"].isna().any():
        return [str(sales["year"].min()), str(sales["year"].max())]
    spelling = "%Y-%m" if (sales["date"].dt.day == 1).all() else "%Y-%m-%d"
    return [day.strftime(spelling) for day in (sales["date"].min(), sales["date"].max())]


def _doubts(sales: gpd.GeoDataFrame) -> list[str]:
    east, north = shapely.bounds(sales.geometry.array)[:, :2].T
    if centres := on_centres(Positions(east, north, sales.crs).metres()):
        return [centres]
    crowds = pd.Series(shapely.get_coordinates(sales.geometry.array) @ [1, 1j]).value_counts()
    if len(crowds) < _CROWD or crowds.iloc[0] <= max(_CROWD, _CROWD_SHARE * len(sales)):
        return []
    point = crowds.index[0]
    return [
        f"{crowds.iloc[0]:,} sales share the point ({point.real:.8g}, {point.imag:.8g}). Check "
        "that it is a building, and not where a geocoder puts the addresses that it cannot find."
    ]


def set_aside_rows(batches: list[Batch]) -> pd.DataFrame:
    """The rows that were set aside, as they came, after their file, line and reason."""
    parts = []
    for batch in batches:
        rows = ~(batch.fates[SALE] | batch.fates[MERGED])
        cells = pd.DataFrame(batch.table)[rows]
        ours = {"file": batch.name, "line": cells.index.to_flat_index()}
        ours["reason"] = batch.fates.labels()[rows].astype(str)
        cells = cells.rename(columns={name: f"{name}_in_file" for name in ours})
        parts.append(pd.concat([pd.DataFrame(ours), cells.reset_index(drop=True)], axis=1))
    return pd.concat([part for part in parts if len(part)] or parts[:1], ignore_index=True)


def reasons(read: dict[str, Any]) -> str:
    return "; ".join(
        f"{reason}: {rows:,}{_example(read, reason)}" for reason, rows in read["set_aside"].items()
    )


def caveats(read: dict[str, Any]) -> str:
    """What a user should hear without asking, or nothing."""
    rows = sum(read["set_aside"].values())
    counts = f"Read {read['sales']:,} sales from {read['rows']:,} rows, and set aside {rows:,}"
    said = [f"{counts} ({reasons(read)})."] if rows else []
    if (joined := read["joined"]) and (joined["unmatched"] or joined["several"]):
        said.append(f"Joined: {join_in_words(joined)}.")
    return " ".join([*said, *read["notes"]])


def _example(read: dict[str, Any], reason: str) -> str:
    example = read.get("examples", {}).get(reason)
    return f", such as {example}" if example else ""


def reading_lines(read: dict[str, Any], *, counts: bool = True) -> list[tuple[str, str]]:
    """Word ``attrs["read"]`` as pairs of a heading and a sentence.

    An empty heading continues the one above. `counts` adds what became of the rows.

    >>> import geoposs, pandas as pd
    >>> rows = {"Price (k€)": [250, 310], "year": [2021, 2023], "lon": 2.35, "lat": 48.85}
    >>> reading_lines(geoposs.read_sales(pd.DataFrame(rows)).attrs["read"])[:2]
    [('Price', "'Price (k€)', in thousands (EUR)"), ('Date', "'year', 2021 to 2023")]
    """
    units, dates, unit = read.get("units", {}), read.get("dates"), read.get("units", {}).get("area")
    details = {
        "price": (f", {units['price']}" if "price" in units else "")
        + (f" ({read['currency']})" if read.get("currency") else ""),
        "date": f", {' to '.join(dict.fromkeys(dates))}" if dates else "",
        "area": f", in {unit}{'' if unit == 'm²' else ', converted to m²'}" if unit else "",
    }
    if read.get("with_area", read.get("sales")) != read.get("sales"):
        details["area"] += f"; known for {read['with_area']:,} of {read['sales']:,} sales"
    if read.get("rents"):
        details["price"] += ", which are rents"
    absent = {
        "date": "No column was found, so all sales count as made at one time",
        "dwelling_type": "No column was found, so every row counts as a home of one kind",
        "area": "No column was found; if there is one, name it with the area option",
    }
    lines = [
        (heading, f"'{read['columns'][role]}'{details.get(role, '')}")
        if role in read["columns"]
        else (heading, absent[role])
        for role, heading in _HEADINGS.items()
        if role in read["columns"] or role in absent
    ]
    if "location" in read:
        columns = " and ".join(f"'{name}'" for name in read["location"])
        if not columns and read.get("without_point") != read.get("sales", 0):
            columns = "From the table of locations"
        lines += _listed("Location", [*filter(None, [columns]), *_worded(read)])
    if read.get("joined"):
        lines.append(("Joined", join_in_words(read["joined"])))
    if ranges := read.get("ranges"):
        lines.append(("Ranges", ", ".join(f"{name} ({n:,} sales)" for name, n in ranges.items())))
    if read.get("source"):
        lines.append(("Source", read["source"]))
    return [
        *lines,
        *(_count_lines(read) if counts else []),
        *_listed("Note", read.get("notes", [])),
    ]


def _worded(read: dict[str, Any]) -> list[str]:
    if not read.get("without_point"):
        return []
    roles = (f"{role} '{' '.join(names)}'" for role, names in read["words"].items())
    return [f"{read['without_point']:,} sales have no point, and go by {', '.join(roles)}"]


def _count_lines(read: dict[str, Any]) -> list[tuple[str, str]]:
    used = [f"{read['rows']:,}, which hold {read['sales']:,} usable sales"]
    if read["merged"]:
        used.append(f"{read['merged']:,} are annexes or land, part of another row's sale")
    width = len(f"{max(read['set_aside'].values(), default=0):,}")
    screens = {reason: f" [{screen}]" for reason, screen in read.get("screens", {}).items()}
    aside = [
        f"{rows:>{width},}  {reason}{_example(read, reason)}{screens.get(reason, '')}"
        for reason, rows in read["set_aside"].items()
    ]
    return _listed("Rows read", used) + _listed("Set aside", aside)


def _listed(heading: str, texts: list[str]) -> list[tuple[str, str]]:
    return [("" if position else heading, text) for position, text in enumerate(texts)]
