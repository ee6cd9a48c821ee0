"""The command that tells each home's land from its building."""

from dataclasses import asdict
from pathlib import Path

from geoposs.cli.options import At, grouped
from geoposs.cli.questions import (
    Answering,
    Defence,
    HomesFile,
    OwnSales,
    PointSales,
    StoredAndHomes,
    check_dates,
    check_sources,
)


@grouped
def land(
    files: StoredAndHomes,
    reading: HomesFile,
    sold: PointSales,
    out: Answering,
    at: At = None,
    own_sales: OwnSales = True,
) -> None:
    """Split each home's value into land and building. The sales must include plots."""
    from geoposs.cli import answers

    check_dates(at)
    check_sources("land", files, sold, own_sales)
    if sold.sales:
        from geoposs.cli.points import value_from_points

        return value_from_points(files[0], reading, sold, out, Defence(), at, of_land=True)
    valuation = answers.opened(Path(files[0]), out, [files[1], reading.locations, reading.join])
    homes, day = answers.homes_in(files[1], valuation, asdict(reading)), at or valuation.date
    answer = valuation.land(homes, level=out.level, date=day, own_sales=own_sales)
    answers.deliver(answers.beside(homes, answer, valuation.area_unit), valuation, out)
