"""The account of a reading: what became of the rows, and how the columns were understood."""

import re
import shlex
from collections import Counter
from collections.abc import Mapping, Sequence
from copy import deepcopy
from dataclasses import asdict, replace
from typing import Any

import geopandas as gpd
import pandas as pd

from geoposs.data_schemas.sales import TYPE
from geoposs.io.sales.joining import join_in_words
from geoposs.language import formatted, listed, phrase, say, say_count, translated
from geoposs.sales.batches import Batch, Withdrawn
from geoposs.sales.record import Reading
from geoposs.sales.screening.limits import NO_DATE
from geoposs.sales.status import MERGED, Reason, Statuses
from geoposs.streets.dates import dates_of

_HEADINGS = {
    "price": phrase("Price"),
    "date": phrase("Date"),
    "dwelling_type": phrase("Dwelling type"),
    "area": phrase("Floor area"),
    "lot": phrase("Lot"),
    "sale_id": phrase("Deed"),
}
_ABSENT = {
    "date": phrase("No column was found, so all sales count as made at one time"),
    "dwelling_type": phrase("No column was found, so every row counts as a home of one kind"),
    "area": phrase("No column was found; if there is one, name it with the area option"),
}
# The parts of an account that speak of the whole file.
_OF_THE_FILE = (
    *("rows", "merged", "set_aside", "screens", "rests_on", "examples", "joined", "notes"),
)


class Account(dict[str, Any]):
    """``attrs["read"]``, which also remembers the rows that an update has to withdraw.

    Those are no entry, so they are not printed, compared or written with the frame.
    """

    withdrawn: list[Withdrawn]

    def __deepcopy__(self, memo: dict[int, Any]) -> "Account":
        """pandas copies a frame's attrs at every step, and the rows never change."""
        twin = Account(deepcopy(dict(self), memo))
        twin.withdrawn = self.withdrawn
        return twin


def account(sales: gpd.GeoDataFrame, batches: list[Batch]) -> Account:
    """What ``attrs["read"]`` holds. Of several files, it gives the first one's columns."""
    counts: Counter[Reason] = Counter()
    examples: dict[str, str] = {}
    for batch in batches:
        counts.update(batch.status.counts())
        origin = f" in {batch.name}" if batch.name and len(batches) > 1 else ""
        examples = {key: text + origin for key, text in batch.examples.items()} | examples
    merged, readings = counts.pop(MERGED, 0), [batch.reading for batch in batches]
    credits = ". ".join(dict.fromkeys(each.source for each in readings if each.source))
    dates, today = _period(sales), pd.Timestamp.now()
    reading = replace(
        readings[0],
        currency=next((each.currency for each in readings if each.currency), None),
        token_limit=min(each.token_limit or 0.0 for each in readings),
        source=credits.format(last=dates[1] if dates else today.date(), year=today.year) or None,
    )
    entries = {
        "rows": sum(len(batch.status.codes) for batch in batches),
        "merged": merged,
        **tally(counts),
        **described(sales, reading),
        "files": [batch.name for batch in batches if batch.name],
        "joined": _joined(batches),
        "examples": examples,
        "notes": list(dict.fromkeys(note for batch in batches for note in batch.notes)),
        "refusals": [refusal for batch in batches for refusal in batch.refusals],
    }
    read = Account(entries)
    read.withdrawn = [batch.withdrawn for batch in batches]
    return read


def account_of_given(sales: gpd.GeoDataFrame, reading: Reading) -> dict[str, Any]:
    """The account of sales that may have been filtered or joined since they were read.

    The file's counts hold only while the sales are still those that it gave.
    """
    read, now = sales.attrs.get("read", {}), described(sales, reading)
    is_whole = all(read.get(key) == now[key] for key in ("sales", "dates"))
    return now | {key: read[key] for key in _OF_THE_FILE if is_whole and key in read}


def described(sales: gpd.GeoDataFrame, reading: Reading) -> dict[str, Any]:
    return {
        "sales": len(sales),
        **asdict(reading),
        "dates": _period(sales),
        "without_point": int(sales.geometry.isna().sum()),
        "ranges": _ranges(sales),
        "with_area": int(sales["area"].count()) if "area" in sales else 0,
    }


def tally(counts: Mapping[Reason, int]) -> dict[str, Any]:
    """By reason: how many rows were set aside, the screen that did it, and its columns."""
    rows: Counter[str] = Counter()
    rests_on: dict[str, list[str]] = {}
    for reason, count in counts.items():
        rows[reason.text] += count
        if reason.column:
            rests_on.setdefault(reason.text, []).append(reason.column)
    screens = {reason.text: reason.screen for reason in counts if reason.screen}
    return {"set_aside": dict(rows.most_common()), "screens": screens, "rests_on": rests_on}


def _joined(batches: list[Batch]) -> dict[str, Any] | None:
    counts = [batch.joined for batch in batches if batch.joined]
    names = ("matched", "several", "unmatched")
    return counts[0] | {n: sum(each[n] for each in counts) for n in names} if counts else None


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
    dates = dates_of(sales)
    if dates.isna().all():
        return None
    spelling = "%Y-%m" if (dates.dropna().dt.day == 1).all() else "%Y-%m-%d"
    is_exact = "date" in sales and sales["date"].count() == dates.count()
    return [day.strftime(spelling if is_exact else "%Y") for day in (dates.min(), dates.max())]


def set_aside_rows(batches: list[Batch], later: Statuses | None = None) -> pd.DataFrame:
    """The rows that were set aside, as they came, after their file, line, reason and its column.

    With the statuses that `prepare` gave the sales `later`, these are all rows that are not valued.
    """
    parts, start = [], 0
    for batch in batches:
        status = batch.status.followed_by(later, start) if later else batch.status
        rows, start = ~(status.used | status.has(MERGED)), start + batch.status.used.sum()
        cells = pd.DataFrame(batch.table)[rows]
        ours = {"file": batch.name, "line": cells.index.to_flat_index()}
        ours["reason"] = status.texts()[rows].astype(object)
        ours["column"] = status.columns()[rows].astype(object)
        cells = cells.rename(columns={name: f"{name}_in_file" for name in ours})
        parts.append(pd.concat([pd.DataFrame(ours), cells.reset_index(drop=True)], axis=1))
    return pd.concat([part for part in parts if len(part)] or parts[:1], ignore_index=True)


def reasons(read: Mapping[str, Any]) -> str:
    return "; ".join(
        f"{reason}: {rows:,}{_grounds(read, reason)}" for reason, rows in read["set_aside"].items()
    )


def none_usable(read: dict[str, Any]) -> str:
    commonest, files = next(iter(read["set_aside"])), ", ".join(read["files"])
    remedy = "Correct the file or the options that name its columns: price, date, x and y."
    if screen := read["screens"].get(commonest):
        remedy = f"To use such rows all the same, set the keep option to {screen}."
    elif commonest == NO_DATE.text:
        remedy = (
            "Say how dates are written with the date_format option (--date-format), such as "
            "'%d/%m/%Y' or '%y%m%d', or name another column."
        )
    return (
        f"None of the {read['rows']:,} rows{files and ' in ' + files} is a usable sale: "
        f"{reasons(read)}. {remedy} The price was taken from '{read['columns']['price']}'."
    )


def caveats(read: dict[str, Any]) -> str:
    """What a user should hear without asking, or nothing."""
    rows = sum(read["set_aside"].values())
    counts = f"Read {read['sales']:,} sales from {read['rows']:,} rows, and set aside {rows:,}"
    said = [f"{counts} ({reasons(read)})."] if rows else []
    if (joined := read["joined"]) and (joined["unmatched"] or joined["several"]):
        said.append(f"Joined: {join_in_words(joined)}.")
    return " ".join([*said, *read["notes"]])


def _grounds(read: Mapping[str, Any], reason: str) -> str:
    """The columns that a reason rests on, unless it names them itself, and an example."""
    columns = [f"'{name}'" for name in read.get("rests_on", {}).get(reason, ())]
    columns = [name for name in columns if name not in reason]
    example = read.get("examples", {}).get(reason)
    return f", by {' and '.join(columns)}" * bool(columns) + f", such as {example}" * bool(example)


def reading_lines(read: dict[str, Any], *, counts: bool = True) -> list[tuple[str, str]]:
    """Word ``attrs["read"]`` as pairs of a heading and a sentence.

    An empty heading continues the one above. `counts` adds what became of the rows.

    >>> import geoposs, pandas as pd
    >>> rows = {"Price (k€)": [250, 310], "year": [2021, 2023], "lon": 2.35, "lat": 48.85}
    >>> reading_lines(geoposs.read_sales(pd.DataFrame(rows)).attrs["read"])[:2]
    [('Price', "'Price (k€)', in thousands (EUR)"), ('Date', "'year', 2021 to 2023")]
    """
    lines = [
        (translated(heading), _column_read(read, role))
        for role, heading in _HEADINGS.items()
        if role in read["columns"] or role in _ABSENT
    ]
    if "location" in read:
        columns = listed(f"'{name}'" for name in read["location"])
        if not columns and read.get("without_point") != read.get("sales", 0):
            columns = say("From the table of locations")
        lines += _listed(say("Location"), [*filter(None, [columns]), *_worded(read)])
    if read.get("joined"):
        lines.append((say("Joined"), join_in_words(read["joined"])))
    if ranges := read.get("ranges"):
        counted = (
            f"{name} ({say_count('{count} sale', '{count} sales', count)})"
            for name, count in ranges.items()
        )
        lines.append((say("Ranges"), ", ".join(counted)))
    if read.get("source"):
        lines.append((say("Source"), source_in_words(read["source"])))
    return [
        *lines,
        *(_count_lines(read) if counts else []),
        *_listed(say("Note"), read.get("notes", [])),
    ]


def source_in_words(credit: str) -> str:
    """A credit is in its publisher's words, but for the day of the data, which we add."""
    return re.sub(r"up to (\d{4}[-\d]*)", lambda day: say("up to {day}", day=day[1]), credit)


def _column_read(read: dict[str, Any], role: str) -> str:
    if role not in read["columns"]:
        return translated(_ABSENT[role])
    said, unit = [f"'{read['columns'][role]}'"], read.get("units", {}).get(role)
    if role == "price":
        said += [translated(unit)] if unit else []
        said[-1] += f" ({read['currency']})" if read.get("currency") else ""
        said += [say("which are rents")] if read.get("rents") else []
    elif role == "date" and (dates := read.get("dates")):
        period = say("{first} to {last}", first=dates[0], last=dates[1])
        said.append(dates[0] if dates[0] == dates[1] else period)
    elif role == "area":
        said += [say("in {unit}", unit=translated(unit))] if unit else []
        said += [say("converted to m²")] if unit not in (None, "m²") else []
        if read.get("with_area", read.get("sales")) != read.get("sales"):
            said[-1] += "; " + say("known for {with_area:,} of {sales:,} sales", **read)
    return ", ".join(said)


def _worded(read: dict[str, Any]) -> list[str]:
    if not read.get("without_point"):
        return []
    roles = (f"{translated(role)} '{' '.join(names)}'" for role, names in read["words"].items())
    return [
        say_count(
            "{count} sale has no point, and goes by {columns}",
            "{count} sales have no point, and go by {columns}",
            read["without_point"],
            columns=", ".join(roles),
        )
    ]


def _count_lines(read: dict[str, Any]) -> list[tuple[str, str]]:
    used = [f"{read['rows']:,}, which hold {read['sales']:,} usable sales"]
    if read["merged"]:
        used.append(f"{read['merged']:,} are annexes or land, part of another row's sale")
    return _listed("Rows read", used) + set_aside_lines("Set aside", read)


def set_aside_lines(heading: str, counts: Mapping[str, Any]) -> list[tuple[str, str]]:
    """Word a `tally`."""
    width = len(f"{max(counts['set_aside'].values(), default=0):,}")
    screens = {reason: f" [{screen}]" for reason, screen in counts.get("screens", {}).items()}
    texts = [
        f"{rows:>{width},}  {reason}{_grounds(counts, reason)}{screens.get(reason, '')}"
        for reason, rows in counts["set_aside"].items()
    ]
    return _listed(heading, texts)


def column_lines(columns: Sequence[Mapping[str, Any]]) -> list[tuple[str, str]]:
    """Word the unused columns that matter."""
    return _listed(say("Other columns"), list(map(column_in_words, columns)))


def column_in_words(entry: Mapping[str, Any]) -> str:
    name, effects = entry["column"], entry["effects"]
    told = [
        say(
            "{effect} for {value}",
            effect=formatted(each["per_cent"] / 100, f"+,.{int(each['per_cent'] < -95)}%"),
            value=translated(each["value"]),
        )
        + (
            f" ({say_count('about {count} sale', 'about {count} sales', each['sales'])})"
            if "sales" in each
            else ""
        )
        for each in effects[:3]
    ]
    told += [say("and {count} more", count=len(effects) - 3)] * (len(effects) > 3)
    found = say(
        "'{column}' goes with prices of {effects}, against {others}, among otherwise like homes.",
        column=name,
        effects=", ".join(told),
        others=translated(effects[0]["against"]),
    )
    treated = {
        "no weight": say("Those rows have no weight in the fit."),
        "a kind of their own": say("Those rows are fitted as a kind of their own."),
    }
    options = {"traits": f"--traits {shlex.quote(name)}"}
    # Only a column whose rows stand well apart is worth filtering by.
    far = [e for e in effects if "where" in e and (entry["treated"] or e["per_cent"] < -25)]
    options["where"] = " ".join(f"--where {shlex.quote(each['where'])}" for each in far[:3])
    remedies = {
        (True, True): say(
            "You can adjust for it with {traits}, or leave them out with {where}.", **options
        ),
        (True, False): say("You can adjust for it with {traits}.", **options),
        (False, True): say("You can leave them out with {where}.", **options),
    }
    said = [found, treated.get(entry["treated"]), remedies.get((name != TYPE, bool(far)))]
    return " ".join(filter(None, said))


def _listed(heading: str, texts: list[str]) -> list[tuple[str, str]]:
    return [("" if position else heading, text) for position, text in enumerate(texts)]
