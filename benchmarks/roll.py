"""An appraiser's year in Cambridge: python benchmarks/roll.py DATA audit|houses|update|grid"""

import argparse
import warnings
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd
from cities import City, cambridge, nice, washington
from harness import markdown

import geoposs
from geoposs.market.comparables import plain_comparables

TRAITS = ["lot_sqft", "year_built"]


def sales_in(folder: Path) -> gpd.GeoDataFrame:
    """The register as a user would read it, from 2008 on."""
    return geoposs.read_sales(
        folder / "sales.parquet", area="gross_sqft", dwelling_type="home_type", where="year>=2008"
    )


def houses_in(folder: Path) -> gpd.GeoDataFrame:
    """Every single-family house on the city's roll, sold or not."""
    roll = gpd.read_parquet(folder / "roll.parquet").query("use == 'SNGL-FAM-RES'")
    return (
        roll[roll.geometry.notna()]
        .assign(dwelling_type="house")
        .eval("area = gross_sqft * 0.3048**2")
    )


def valued(city: City, sales: gpd.GeoDataFrame, *more: str) -> geoposs.Valuation:
    return city.streets.poss.value(sales, traits=[*TRAITS, *more], **city.layers)


def audit(city: City, sales: gpd.GeoDataFrame) -> pd.DataFrame:
    """Both rolls are for 1 January, are made from earlier sales, and meet the year's sales."""
    studies = {}
    for year in (2013, 2017):
        valuation = valued(city, sales[sales["year"] < year])
        later = sales[sales["year"] == year]
        rolls = {"the city": "assessed_before", "geoposs": valuation}
        study = geoposs.ratio_study(rolls, "price", sales=later, date=f"{year}-01-01", trim="both")
        studies[year] = study.loc["all"]
    table = pd.concat(studies, names=["year"])
    figures = {
        name: [
            "{:.{d}f} ({:.{d}f} to {:.{d}f}), {}".format(*row, d=decimals)
            for row in table.filter(regex=f"^{name}").to_numpy()
        ]
        for name, decimals in {
            "median_ratio": 2,
            "cod": 1,
            "prd": 3,
            "prb": 3,
            "vei": 1,
            "horizontal": 1,
        }.items()
    }
    return table[["sales"]].assign(**figures)


def houses(city: City, sales: gpd.GeoDataFrame) -> pd.DataFrame:
    """The COD of a year's sales by type, as geoposs is told more of what the city knows."""
    found = {}
    for year in (2013, 2017):
        earlier, later = sales[sales["year"] < year], sales[sales["year"] == year]
        rolls, day = {"the city": later["assessed_before"]}, f"{year}-01-01"
        for more in ([], ["stories", "style"], ["assessed_before"]):
            ours = valued(city, earlier, *more).homes(later, date=day)["value"]
            rolls[" + ".join(["geoposs", *more])] = ours
        study = geoposs.ratio_study(rolls, "price", "dwelling_type", sales=later, date=day)
        found[year] = study.loc[["house", "condo"], ["sales", "cod", "cod_low", "cod_high"]]
    return pd.concat(found, names=["year"]).round(1)


def update(city: City, sales: gpd.GeoDataFrame, homes: gpd.GeoDataFrame) -> pd.DataFrame:
    """How the sales of 2016 revise the houses that sold in it, and those that did not."""
    before, after = (valued(city, sales[sales["year"] < year]) for year in (2016, 2017))
    sold = after.used_sales.query("year == 2016 and dwelling_type == 'house'")
    rows, is_sold = {}, homes["roll_id"].isin(sold["roll_id"])
    for own_sales in (True, False):
        revised = after.compare(before, homes=homes, own_sales=own_sales)["revised"].abs()
        ours = after.homes(sold, own_sales=own_sales)["value"]
        rows[f"own_sales={own_sales}"] = {
            "sold": revised[is_sold].median(),
            "unsold": revised[~is_sold].median(),
            "COD of the sold": geoposs.ratio_study(ours, sold["price"])["cod"].iloc[0],
        }
    return pd.DataFrame(rows).T.round(1)


def grid_of_houses(valuation: geoposs.Valuation, homes: gpd.GeoDataFrame) -> pd.DataFrame:
    """What 300 houses are compared with."""
    homes, rows = homes.sample(300, random_state=0), {}
    for count in (5, 10):
        grid = valuation.comparables(homes, count=count).query("not own")
        home, sale = (grid.index.get_level_values(level) for level in ("home", "sale"))
        larger = (grid["area"] - homes["area"][home].to_numpy()).groupby("home")
        expected = valuation.homes(valuation.sales.loc[sale], own_sales=False)["value"].to_numpy()
        rows[count] = {
            "gross": grid["gross"].median(),
            "other type": 100 * (grid["dwelling_type"] != "house").mean(),
            "bracketed": 100 * ((larger.min() <= 0) & (larger.max() >= 0)).mean(),
            "scatter": 100 * np.log(grid["adjusted"]).groupby("home").std().median(),
            "net with surprise": grid["net"].corr(np.log(grid["price"] / expected)),
        }
    return pd.DataFrame(rows).T.round(2)


def grid_ahead(city: City) -> dict[str, float]:
    """The error in log price of up to 1,000 of the last year's sales, given the market's level."""
    earlier, later = city.split()
    valuation = city.streets.poss.value(earlier, traits=city.traits, **city.layers)
    later = later.sample(min(1_000, len(later)), random_state=0)
    found = {"value": valuation.homes(later, date=valuation.date)["value"].dropna()}
    later, used = later.loc[found["value"].index], valuation.used_sales
    for count in (10, 5):
        grid = valuation.comparables(later, date=valuation.date, count=count)
        found[f"grid of {count}"] = (grid["adjusted"] * grid["weight"]).groupby("home").sum()
    both = pd.concat([used, later])
    xy = both.to_crs(valuation.layout.crs).get_coordinates().to_numpy()
    days = (both["date"] - both["date"].min()).dt.days.to_numpy(float)
    is_later, traits = np.arange(len(both)) >= len(used), valuation.market.dwellings.names
    found["plain comparables"] = plain_comparables(both, traits, xy, days, is_later)
    return {name: round(np.log(each / later["price"]).std(), 3) for name, each in found.items()}


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("data", type=Path)
    parser.add_argument("job", choices=["audit", "houses", "update", "grid"])
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    folder = options.data / "cambridge"
    city, sales = cambridge(folder), sales_in(folder)
    if options.job == "update":
        print(markdown(update(city, sales, houses_in(folder))))
    elif options.job == "grid":
        print(
            markdown(grid_of_houses(valued(city, sales[sales["year"] < 2017]), houses_in(folder)))
        )
        cities = [city, *(each(options.data / each.__name__) for each in (nice, washington))]
        print(markdown(pd.DataFrame({each.name: grid_ahead(each) for each in cities}).T))
    else:
        print(markdown({"audit": audit, "houses": houses}[options.job](city, sales)))
