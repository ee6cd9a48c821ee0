"""`value`: from streets and sales to a `Valuation`."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal

import geopandas as gpd

from geoposs.errors import InputError
from geoposs.market.distributions import check_level
from geoposs.metrics import measure
from geoposs.metrics.engine.completing import completed
from geoposs.sales import prepare, street_map
from geoposs.sales.addresses.gazetteer import Names
from geoposs.sales.frames import check_names
from geoposs.steps.fitting import feature_frame, metric_names
from geoposs.steps.model import Model
from geoposs.steps.ranking import check_classes, check_per_area
from geoposs.streets.dates import Date, as_date
from geoposs.streets.layout import Layout
from geoposs.valuation.asking import is_a_plot
from geoposs.valuation.fitting import Options, fit_parts
from geoposs.valuation.questions.pricing import priced
from geoposs.valuation.questions.scenarios import checked_directions
from geoposs.valuation.units import unit_for
from geoposs.valuation.valuation import Valuation

_LAYERS = {"buildings", "places", "landscape", "dwellings", "census", "parcels", "elevation"}


def value(
    streets: gpd.GeoDataFrame,
    sales: gpd.GeoDataFrame,
    *,
    traits: str | Sequence[str] = (),
    home: Mapping[str, Any] | None = None,
    date: Date | None = None,
    level: float = 0.9,
    per_area: bool = False,
    currency: str | None = None,
    area_unit: str | None = None,
    labels: Mapping[str, str] | None = None,
    dwelling_type: str | None = None,
    max_distance: float | None = None,
    keep: str | Sequence[str] | None = None,
    addresses: gpd.GeoDataFrame | None = None,
    zones: gpd.GeoDataFrame | None = None,
    names: Names | None = None,
    features: Sequence[str] | None = None,
    directions: Mapping[str, int] | None = None,
    model: Model | None = None,
    method: Literal["tempered", "sign"] = "tempered",
    distributions: Literal["likelihood", "sign"] = "likelihood",
    classes: int = 20,
    block_size: float | None = None,
    seed: int = 0,
    client: Any = None,
    **layers: Any,
) -> Valuation:
    """Value every street, and any home on it, in money at a date, with calibrated ranges.

    Sales need a ``price`` and a place. Prices are also adjusted for their ``date`` (or ``year``),
    ``area`` and ``dwelling_type`` where they have them. Streets without metrics are measured first.

    Parameters
    ----------
    traits
        Further columns of the sales to adjust for. They may be numbers or text, and have gaps.
        One that was made from the price is refused. An assessed value counts for homes alone.
        With ``"auto"``, alone or among them, the columns that help on held-out sales are taken too.
    home, date
        The reference home, such as ``{"area": 60}`` or ``{"area": "650 sq ft"}``, and the day on
        which it is valued. By default they are the most usual home and the day of the latest sale.
    level
        The chance that a range holds the truth.
    per_area
        Give the streets' values for one `area_unit` of the reference home.
    currency, area_unit
        What to call the money, and the unit in which to show areas: "m2", "sqft", "sqyd" or "ping".
        By default, whatever `read_sales` found. A column called ``area`` is always in m².
    labels
        What to call traits and types in words and figures, as in ``{"nb_pieces": "rooms"}``.
    dwelling_type
        Use the sales of this type only.
    max_distance
        Sales further than this many metres from a street are set aside. By default it is four
        times the median sale's distance, from 50 to 500 m.
    keep
        Screens to turn off, as in `read_sales`. The sales are screened however they were read.
    addresses, zones, names
        A sale with no point is placed by its ``address``, or ``street`` and ``number``, or else by
        its ``zone``, ``postcode`` or ``town``. These help: points with a ``street`` and a
        ``number``; polygons with a ``zone``; and the table of `unmatched` names, corrected.
    features, directions
        The columns of the streets to learn from (by default, every metric), and any that can only
        raise (1) or only lower (-1) a price.
    model
        A model that was learned in another town, to use in place of one learned here.
    method, distributions, classes, block_size, client
        As in `fit` and `attach`.
    layers
        Any that `measure` takes. One of which the streets have no metric yet is measured now. With
        ``buildings``, each home's own building, plot and position count towards its value.
    seed
        It sets the held-out blocks, the placebos and the draws behind the ranges. No value depends
        on it.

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
    if unknown := sorted(layers.keys() - _LAYERS):
        raise TypeError(f"value() got an unexpected keyword argument {unknown[0]!r}")
    check_level(level)
    check_classes(classes)
    if method not in ("tempered", "sign"):
        raise InputError(
            f"method is 'tempered' or 'sign'; got {method!r}. The paper's method gives price "
            "classes, not money: take its steps with attach, fit(method='paper') and predict."
        )
    day, area_unit = None if date is None else as_date(date), unit_for(sales, area_unit)
    check_names(sales, traits)
    layout = Layout(streets)
    prepared = prepare(
        sales,
        street_map(streets, layout, addresses, zones, names),
        traits=traits,
        dwelling_type=dwelling_type,
        max_distance=max_distance,
        keep=keep,
    )
    reading = prepared.reading
    named = [name for name in (*reading.traits, *reading.chosen) if name in prepared.sales]
    labels = checked_labels(labels or {}, prepared.sales, named)
    check_per_area(prepared.sales, per_area)
    prepared.accept()
    if day is not None and prepared.latest is None:
        raise InputError("The sales have no dates, so values cannot be given at a date.")
    if model is not None:
        features, classes = model.features, model.classes
    features = [features] if isinstance(features, str) else features
    if not metric_names(streets.columns) and features is None:
        streets = measure(streets, client=client, **layers)
    streets = completed(streets, layers, features, client)
    metrics = list(feature_frame(streets, features))
    options = Options(
        features=None if features is None else metrics,
        directions=checked_directions(directions or {}, metrics),
        has_given_model=model is not None,
        has_given_frontage="fronted" in streets,
        method=method,
        distributions=distributions,
        classes=classes,
        block_size=block_size,
        seed=seed,
        area_unit=area_unit,
        labels=labels,
    )
    of_land = is_a_plot(home) and prepared.plots is not None
    parts = fit_parts(
        streets,
        layout,
        prepared,
        options,
        home=None if of_land else home,
        per_area=per_area,
        model=model,
        buildings=layers,
        client=client,
    )
    if per_area and "area" not in parts["home"]:
        raise InputError(
            "Too few sales like the reference home have a floor area for a price per area."
        )
    parts["date"] = day or parts["date"]
    parts["summary"] |= {"currency": currency} if currency else {}
    valuation = priced(Valuation(**parts, level=level, per_area=per_area, layout=layout), client)
    return valuation.at(home=home) if of_land else valuation


def checked_labels(
    labels: Mapping[Any, Any], sales: gpd.GeoDataFrame, traits: Sequence[str]
) -> dict[str, str]:
    """Keyed as the market reads a kind, without letter case or surrounding spaces."""
    if not labels:
        return {}
    columns = ["area", "dwelling_type", *traits]
    kinds = (sales[name].dropna().unique() for name in columns[1:] if name in sales)
    known = {str(name).strip().casefold() for names in (columns, *kinds) for name in names}
    if unknown := [name for name in labels if str(name).strip().casefold() not in known]:
        raise InputError(
            f"labels names {unknown[0]!r}, which is no trait and no type of the sales. Label one "
            f"of {', '.join(columns)}, or one of their values."
        )
    return {str(name).strip().casefold(): str(label) for name, label in labels.items()}
