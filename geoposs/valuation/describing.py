"""Homes as a market reads them, with or without streets, and the table of their values."""

from collections import Counter
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from geoposs.data_schemas.sales import PLOT
from geoposs.errors import warn
from geoposs.market.assessments import with_assessments
from geoposs.market.distributions import Prices
from geoposs.market.dwellings import AREA, TYPE, Kind, Number
from geoposs.market.market import Market
from geoposs.market.ranges import narrowed
from geoposs.progress import report_progress
from geoposs.sales import Reading
from geoposs.sales.frames import are_plots
from geoposs.sales.homes import Sold, prepare_homes
from geoposs.streets.dates import years_after

#: Further than this from a street a home gets no value, and from a sale, a flag.
REMOTE_METRES = 1_000.0
_CHUNK_ROWS = 50_000


class Described(NamedTuple):
    """Every home's traits and time. `faults` cost it its value, and `flags` only trust in that."""

    traits: pd.DataFrame
    time: np.ndarray
    faults: np.ndarray
    flags: np.ndarray


@dataclass(frozen=True)
class Homes:
    """The homes that can be valued, which are `rows` of the frame, and every home's `flag`."""

    rows: np.ndarray
    spots: pd.DataFrame
    encoded: np.ndarray
    time: np.ndarray
    traits: pd.DataFrame
    flag: np.ndarray

    def prices(self, market: Market) -> Prices:
        starts, found = range(0, len(self.rows) or 1, _CHUNK_ROWS), []
        for done, start in enumerate(starts, 1):
            part = slice(start, start + _CHUNK_ROWS)
            spots = self.spots[part].reset_index(drop=True)
            each = market.homes(spots, self.encoded[part], self.time[part])
            found.append([each.centre, each.scale, np.asarray(each.evened)])
            report_progress("Valuing homes", done, len(starts))
        centre, scale, evened = np.hstack(found)
        prices = Prices(centre, scale, market.home_errors.tails, evened)
        return with_assessments(prices, market, self.traits, self.time)

    def table(self, market: Market, prices: Prices, level: float, **placing: Any) -> pd.DataFrame:
        """A row for every home, with the columns `placing` after the date."""
        assumed = pd.Series("", range(len(self.rows)), object)
        for name, is_gap in zip(market.dwellings.names, np.isnan(self.encoded).T, strict=True):
            assumed[is_gap] += f", {name}"
        days = pd.to_timedelta(np.round(self.time * 365.25), "D")
        lower, upper = prices.bounds(level)
        columns = {
            "value": prices.value,
            "lower": lower,
            "upper": upper,
            "date": market.latest + days
            if market.latest
            else pd.DatetimeIndex([pd.NaT] * len(days)),
            **placing,
            "assumed": assumed.str[2:].replace("", None).array,
        }
        table = pd.DataFrame(columns).set_axis(self.rows).reindex(range(len(self.flag)))
        return table.assign(flag=pd.Series(self.flag, dtype=object).replace({"": None}))


def described(
    market: Market, reading: Reading, homes: pd.DataFrame, time: float, *, dated: bool
) -> Described:
    """Read homes as the sales were. They are at `time`, unless `dated` and they have a date."""
    sold = sold_in(market)
    traits, dates, faults, doubts = prepare_homes(homes, reading, sold, dated=dated)
    times = np.where(dates.isna(), time, years_after(dates, market.latest))
    faults[times < -market.span - 0.25] = "dated before the first sale, so not valued"
    if PLOT not in sold.types:
        faults[are_plots(traits)] = "a plot among homes, so not valued"
    elif len(sold.types) == 1 and TYPE in traits:
        faults[traits[TYPE].notna() & ~are_plots(traits)] = "not a plot, so not valued"
    flags = np.where(doubts == "", market.dwellings.strange(traits), doubts)
    return Described(traits, times, faults, flags)


def to_value(market: Market, homes: Described, spots: pd.DataFrame) -> Homes:
    """`spots` are those of the homes with no fault. One warning counts the flags."""
    flag = np.where(homes.faults == "", homes.flags, homes.faults)
    warn_of_flags(flag)
    if absent := [name for name in market.dwellings.names if name not in homes.traits]:
        warn(f"The homes have no {', '.join(absent)}, so the usual is assumed and ranges widen.")
    rows = np.flatnonzero(homes.faults == "")
    traits = homes.traits.iloc[rows]
    encoded, spread = narrowed(market.dwellings, traits)
    spots = market.setting.added_to(spots.join(spread), traits)
    return Homes(rows, spots, encoded, homes.time[rows], traits, flag)


def warn_of_flags(flags: np.ndarray) -> None:
    if reasons := Counter(flags[pd.notna(flags) & (flags != "")]):
        counts = "; ".join(f"{count:,}: {reason}" for reason, count in reasons.most_common())
        warn(f"{reasons.total():,} of {len(flags):,} homes are flagged ({counts}).")


def sold_in(market: Market) -> Sold:
    """What homes are read for, and checked against."""
    assessed, dwellings = [each.name for each in market.assessments], market.dwellings
    numbers = [t.name for t in (*dwellings.traits, *market.setting.traits) if isinstance(t, Number)]
    sold = Sold([*dwellings.names, *market.setting.names, *assessed], [*numbers, *assessed])
    for trait, sample in zip(dwellings.traits, dwellings.sample.T, strict=True):
        if isinstance(trait, Kind) and trait.name == TYPE:
            sold = sold._replace(types=trait.known)
        elif isinstance(trait, Number) and trait.name == AREA:
            areas = np.exp(trait.centre + trait.unit * sample[np.isfinite(sample)])
            sold = sold._replace(areas=areas, area_range=(trait.low, trait.high))
    return sold
