"""The market as named parts. These names are the format's; those of the classes may change."""

import json
import zlib
from dataclasses import is_dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from pyproj import CRS

from geoposs.lazy import Unloaded
from geoposs.market.assessments import Assessment
from geoposs.market.buildings import BuildingForm
from geoposs.market.calibration import HomeErrors, StreetErrors
from geoposs.market.corrections import Corrections
from geoposs.market.distributions import Tails
from geoposs.market.dwellings import Dwellings, Kind, Number
from geoposs.market.field import bases
from geoposs.market.field.patches import Field, Patch
from geoposs.market.field.regression import Variances
from geoposs.market.field.terms import Term
from geoposs.market.fourier import FourierRidge
from geoposs.market.ground import Ground
from geoposs.market.market import Estimator, Market
from geoposs.market.setting import Setting
from geoposs.market.trees import Trees

if TYPE_CHECKING:
    from xgboost import Booster

    from geoposs.learning import storage as learners
else:
    learners = Unloaded("learning.storage")

# For each stored kind, its class and the stored names of its parts, in the class's order.
_KINDS: dict[str, tuple[type, str]] = {
    "number": (Number, "name column logarithmic centre unit low high has_gaps"),
    "category": (Kind, "name column known"),
    "assessment": (Assessment, "name times ratios gaps shifts factors power"),
    "constant": (bases.Constant, ""),
    "slopes": (bases.Slopes, "columns"),
    "levels": (bases.Levels, "column keys spare"),
    "ramp": (bases.Ramp, "column start"),
    "mesh": (bases.Mesh, "spacing nodes"),
    "curve": (bases.Curve, "column knots smooth"),
    "lattice": (bases.Lattice, "spacing reach nodes spare"),
    "graph": (bases.Junctions, "junctions"),
    "waves": (FourierRidge, "columns kinds centre unit frequencies coefficients"),
    "buildings": (BuildingForm, "centres radii measures ranks effect absorption"),
}


def described_market(market: Market) -> dict[str, Any]:
    ground, estimator = market.ground, market.estimator
    corrections = estimator.corrections
    return {
        "ground": {
            "crs": ground.crs.to_wkt(),
            "ends": ground.ends,
            "length": ground.length,
            "middle": ground.middle,
        },
        "in_city": market.is_in_city,
        "traits": list(map(_described, market.dwellings.traits)),
        "sample": market.dwellings.sample,
        "setting": {
            "traits": list(map(_described, market.setting.traits)),
            "points": market.setting.points,
            "values": market.setting.values,
        },
        "addresses": {"points": market.addresses, "sales": market.sales_at_address},
        "time": {
            "latest": market.latest and f"{market.latest:%Y-%m-%d}",
            "span": market.span,
            "volatility": market.volatility,
            "trend": market.trend,
        },
        "level": estimator.level,
        "explained": estimator.explained,
        "variances": {"terms": market.variances.terms, "noise": market.variances.noise},
        "patch_of_segment": estimator.field.patch_of_segment,
        "patches": [
            {
                "terms": [
                    {"name": t.name, "role": t.role, "usual": t.usual}
                    | {"bases": list(map(_described, t.bases))}
                    for t in patch.terms
                ],
                "coefficients": patch.coefficients,
                "draws": patch.errors,
            }
            for patch in estimator.field.patches
        ],
        "interactions": _described(corrections.interactions),
        "trees": [
            {"booster": trees_as_array(t.booster), "share": t.share}
            | {"in_streets": t.in_streets, "sees_field": t.sees_field}
            for t in corrections.trees
        ],
        "buildings": _described(corrections.buildings),
        "street_errors": {
            "inflation": market.street_errors.inflation,
            "tails": market.street_errors.tails.quantiles,
        },
        "home_errors": {
            "trees": trees_as_array(market.home_errors.trees),
            "growth": market.home_errors.growth,
            "floor": market.home_errors.floor,
            "tails": market.home_errors.tails.quantiles,
        },
        "holdout": market.holdout,
        "assessments": list(map(_described, market.assessments)),
    }


def restored_market(stored: dict[str, Any]) -> Market:
    ground, time = stored["ground"], stored["time"]
    setting = stored["setting"]
    streets, homes = stored["street_errors"], stored["home_errors"]
    patches = [
        Patch(
            [
                Term(t["name"], t["role"], t["usual"], list(map(_restored, t["bases"])))
                for t in patch["terms"]
            ],
            patch["coefficients"],
            patch["draws"],
        )
        for patch in stored["patches"]
    ]
    return Market(
        ground=Ground(CRS(ground["crs"]), ground["ends"], ground["length"], ground["middle"]),
        is_in_city=stored["in_city"],
        dwellings=Dwellings(list(map(_restored, stored["traits"])), stored["sample"]),
        setting=Setting(
            list(map(_restored, setting["traits"])), setting["points"], setting["values"]
        ),
        addresses=stored["addresses"]["points"],
        sales_at_address=stored["addresses"]["sales"],
        latest=time["latest"] and pd.Timestamp(time["latest"]),
        span=time["span"],
        variances=Variances(stored["variances"]["terms"], stored["variances"]["noise"]),
        estimator=Estimator(
            stored["level"],
            stored["explained"],
            Field(patches, stored["patch_of_segment"]),
            Corrections(
                _restored(stored["interactions"]),
                [
                    Trees(_booster(t["booster"]), t["share"], t["in_streets"], t["sees_field"])
                    for t in stored["trees"]
                ],
                _restored(stored["buildings"]),
            ),
        ),
        street_errors=StreetErrors(streets["inflation"], Tails(streets["tails"])),
        home_errors=HomeErrors(
            homes["growth"], homes["floor"], Tails(homes["tails"]), _booster(homes["trees"])
        ),
        holdout=stored["holdout"],
        volatility=time["volatility"],
        trend=time["trend"],
        assessments=list(map(_restored, stored.get("assessments", []))),
    )


def trees_as_array(booster: "Booster") -> np.ndarray:
    text = json.dumps(learners.booster_to_dict(booster)).encode()
    return np.frombuffer(zlib.compress(text, 1), np.uint8)


def _booster(stored: np.ndarray) -> "partial[Booster]":
    """Questions about streets need no trees, and so need not import XGBoost."""
    return partial(_restored_booster, zlib.decompress(stored.tobytes()))


def _restored_booster(text: bytes) -> "Booster":
    return learners.booster_from_dict(json.loads(text))


def _described(part: Any) -> Any:
    if not is_dataclass(part):
        return part
    kind, names = next((k, names) for k, (of, names) in _KINDS.items() if type(part) is of)
    values = (_described(getattr(part, field)) for field in part.__dataclass_fields__)
    return {"kind": kind, **dict(zip(names.split(), values, strict=True))}


def _restored(stored: Any) -> Any:
    if not isinstance(stored, dict):
        return stored
    of, names = _KINDS[stored["kind"]]
    return of(*(_restored(stored[name]) for name in names.split()))
