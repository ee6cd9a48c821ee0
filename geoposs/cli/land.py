"""The command that tells each home's land from its building."""

from dataclasses import asdict
from pathlib import Path

from geoposs.cli.options import At, grouped
from geoposs.cli.questions import (
    Answering,
    Defence,
    Homes,
    HomesFile,
    OwnSales,
    PointSales,
    StoredOrHomes,
    check_dates,
    check_sources,
)


@grouped
def land(
    stored: StoredOrHomes,
    reading: HomesFile,
    sold: PointSales,
    out: Answering,
    file: Homes = None,
    at: At = None,
    own_sales: OwnSales = True,
) -> None:
    """Split each home's value into land and building. The sales must include plots."""
    from geoposs.cli import answers

    check_dates(at)
    check_sources("land", file, sold, own_sales)
    if file is None:
        from geoposs.cli.points import value_from_points

        return value_from_points(stored, reading, sold, out, Defence(), at, of_land=True)
    valuation = answers.opened(Path(stored), out, [file, reading.locations, reading.join])
    homes, day = answers.homes_in(file, valuation, asdict(reading)), at or valuation.date
    answer = valuation.land(homes, level=out.level, date=day, own_sales=own_sales)
    answers.deliver(answers.beside(homes, answer, valuation.area_unit), valuation, out)
