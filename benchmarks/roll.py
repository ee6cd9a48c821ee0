"""An appraiser's year in Cambridge: python benchmarks/roll.py DATA [audit|update|million]"""

import argparse
import warnings
from pathlib import Path

import geopandas as gpd
import pandas as pd
from cities import City, cambridge
from harness import markdown

import geoposs

TRAITS = ["lot_sqft", "year_built"]


def sales_in(folder: Path) -> gpd.GeoDataFrame:
    """The register as a user would read it, from 2008 on."""
    return geoposs.read_sales(
        folder / "sales.parquet", area="gross_sqft", dwelling_type="home_type", where="year>=2008"
    )


def valued(city: City, sales: gpd.GeoDataFrame) -> geoposs.Valuation:
    return city.streets.poss.value(sales, traits=TRAITS, **city.layers)


def audit(city: City, sales: gpd.GeoDataFrame) -> pd.DataFrame:
    """Both rolls are for 1 January, are made from earlier sales, and meet the year's sales."""
    studies = {}
    for year in (2013, 2017):
        valuation = valued(city, sales[sales["year"] < year])
        later = sales[sales["year"] == year]
        ours = valuation.homes(later, date=f"{year}-01-01")["value"]
        rolls = {"the city": later["assessed_before"], "geoposs": ours}
        study = geoposs.ratio_study(rolls, "price", sales=later, date=f"{year}-01-01", trim="both")
        studies[year] = study.loc["all"]
    table = pd.concat(studies, names=["year"])
    figures = {
        name: [
            "{:.{d}f} ({:.{d}f} to {:.{d}f}), {}".format(*row, d=decimals)
            for row in table.filter(regex=f"^{name}").to_numpy()
        ]
        for name, decimals in {"median_ratio": 2, "cod": 1, "prd": 3, "prb": 3, "vei": 1}.items()
    }
    return table[["sales"]].assign(**figures)


if __name__ == "__main__":
    jobs = {job.__name__: job for job in (audit,)}
    parser = argparse.ArgumentParser()
    parser.add_argument("data", type=Path)
    parser.add_argument("job", choices=jobs)
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    folder = options.data / "cambridge"
    print(markdown(jobs[options.job](cambridge(folder), sales_in(folder))))
