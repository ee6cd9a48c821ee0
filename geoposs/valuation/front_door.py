"""The two ways to a `Valuation`: from streets and sales, or from a file."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

import geopandas as gpd

from geoposs.errors import InputError
from geoposs.io.files import PathLike
from geoposs.market.distributions import check_level
from geoposs.metrics import measure
from geoposs.steps.adjusting import Date
from geoposs.steps.fitting import feature_frame, metric_names
from geoposs.steps.model import Model, load_model
from geoposs.streets.columns import without_results
from geoposs.streets.layout import layout_of
from geoposs.streets.placement import check_classes
from geoposs.valuation.appraising import Request, appraise, rank
from geoposs.valuation.drivers.scenarios import checked_directions
from geoposs.valuation.outputs.geopackage import read_parts
from geoposs.valuation.valuation import Valuation


def value(
    streets: gpd.GeoDataFrame,
    sales: gpd.GeoDataFrame,
    *,
    traits: Sequence[str] = (),
    home: Mapping[str, Any] | None = None,
    date: Date | None = None,
    level: float = 0.9,
    per_area: bool = False,
    currency: str | None = None,
    dwelling_type: str | None = None,
    max_distance: float | None = None,
    features: Sequence[str] | None = None,
    directions: Mapping[str, int] | None = None,
    adjust: bool = True,
    method: Literal["tempered", "paper", "sign"] = "tempered",
    distributions: Literal["likelihood", "sign"] = "likelihood",
    classes: int = 20,
    block_size: float | None = None,
    seed: int = 0,
    client: Any = None,
) -> Valuation:
    """Value every street, and any home on it, in money at a date, with calibrated ranges.

    Sales need a ``price`` and a place. Prices are also adjusted for their ``date`` (or ``year``),
    ``area`` and ``dwelling_type`` where they have them. Streets without metrics are measured first.

    Parameters
    ----------
    traits
        Further columns of the sales to adjust for. They may be numbers or text, and have gaps.
    home, date
        The reference home, such as ``{"area": 60}``, and the day on which it is valued. By default
        they are the most usual home and the day of the latest sale.
    level
        The chance that a range holds the truth.
    per_area
        Give the streets' values for a square metre of the reference home.
    currency
        What to call the money. By default, whatever `read_sales` found.
    dwelling_type
        Use the sales of this type only.
    max_distance
        Sales further than this many metres from a street are set aside. By default it is four
        times the median sale's distance, from 50 to 500 m.
    features, directions
        The columns of the streets to learn from (by default, every metric), and any that can only
        raise (1) or only lower (-1) a price.
    adjust
        With False, raw prices are ranked within their year and type. The result then has classes
        and their money, but cannot value homes or answer the other questions.
    method, distributions, classes, block_size, client
        As in `fit` and `attach`. ``method="paper"`` is the published one, and ranks raw prices.

    Examples
    --------
    >>> import geoposs
    >>> town = geoposs.simulate_town(size=300)
    >>> valuation = town.streets.poss.value(town.sales, traits=["built"], home={"area": 60})
    >>> valuation.home["area"], valuation.home["dwelling_type"], valuation.date.year
    (60, 'flat', 2024)
    >>> bool(valuation.streets.eval("lower_money < value_money < upper_money").all())
    True
    """
    check_level(level)
    check_classes(classes)
    _shared_by_the_steps = layout_of(streets)
    streets = without_results(streets, "attach")
    if features is None and not metric_names(streets.columns):
        streets = measure(streets, client=client)
    request = Request(
        home=home,
        date=date,
        level=level,
        per_area=per_area,
        currency=currency,
        adjust=adjust and method != "paper",
        traits=[traits] if isinstance(traits, str) else list(traits),
        dwelling_type=dwelling_type,
        max_distance=max_distance,
        features=None if features is None else list(feature_frame(streets, features)),
        directions=checked_directions(directions or {}, list(feature_frame(streets, features))),
        method=method,
        distributions=distributions,
        classes=classes,
        block_size=block_size,
        seed=seed,
    )
    return _valued(streets, sales, request, None, client)


def value_with(
    model: Model, streets: gpd.GeoDataFrame, sales: gpd.GeoDataFrame | None, options: dict[str, Any]
) -> Valuation:
    """As `value` with these `options`, but with a model that was learned elsewhere."""
    adjust = sales is not None and bool(model.settings.get("adjusted"))
    request = replace(Request(**options), adjust=adjust, features=model.features)
    if sales is None:
        request = replace(request, traits=())
    return _valued(streets, sales, request, model, None)


def _valued(
    streets: gpd.GeoDataFrame,
    sales: gpd.GeoDataFrame | None,
    request: Request,
    model: Model | None,
    client: Any,
) -> Valuation:
    if request.adjust:
        valuation = Valuation._of(*appraise(streets, sales, request, model, client))
    else:
        valuation = Valuation._of(rank(streets, sales, request, model, client))
    if request.currency:
        valuation.summary["currency"] = request.currency
    return valuation


def stored_model(path: Path) -> Model:
    """The model in a JSON file or a GeoPackage. One of format 1 gains what its file knew of it."""
    if path.suffix.lower() != ".gpkg":
        return load_model(path)
    result = read_parts(path)[0]
    if result.model is None:
        raise InputError(f"{path} holds no model. Write it with to_gpkg(..., model=model).")
    attached = result.parameters.get("attach", {})
    known = {name: attached.get(name) for name in ("per_area", "dwelling_type")}
    return replace(result.model, settings=known | result.model.settings)


def read_gpkg(path: PathLike) -> Valuation:
    """Read what `to_gpkg` or ``geoposs run`` wrote. It gives the answers that it gave before.

    A file from geoposs 0.1, or from the single steps, has its streets, sales, model, SHAP values
    and figures, but no market, so it cannot value homes.

    >>> import geoposs
    >>> geoposs.simulate_town(size=200).streets.poss.to_gpkg("streets.gpkg")
    >>> geoposs.read_gpkg("streets.gpkg").home is None
    True
    """
    return Valuation._of(*read_parts(path))
