"""Curves against planted effects, and placebos on real prices: python benchmarks/effects.py DATA"""

import sys
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import shapely
from cities import CITIES, City
from harness import markdown
from scipy.special import ndtri
from scipy.stats import rankdata

from geoposs.market.effects.finding import find_effects
from geoposs.metrics import describe
from geoposs.valuation.questions.refits import observed

RUNS = 20
PLANTED = {
    "hump of 20%": lambda x: np.log(1.2) * np.exp(-((x / 0.6) ** 2) / 2),
    "threshold of 10%": lambda x: np.log(1.1) * (x > 0.5),
    "15% that fades over 100 m": lambda metres: np.log(0.85) * np.exp(-metres / 100),
    "line of 4% a deviation": lambda x: 0.04 * x,
}


def noise_map(xy: np.ndarray, metres: float, rng: np.random.Generator) -> np.ndarray:
    phases = (xy - xy.mean(axis=0)) @ rng.normal(0, 1 / metres, (2, 200)) + rng.uniform(0, 7, 200)
    waves = np.cos(phases).sum(axis=1)
    return (waves - waves.mean()) / waves.std()


def distance_map(xy: np.ndarray, lean: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """To four straight lines of 2 km, which lie more often where `lean` is high."""
    chance = np.exp(1.5 * lean)
    centres = xy[rng.choice(len(xy), 4, p=chance / chance.sum())]
    reach = 1000 * np.exp(1j * rng.uniform(0, np.pi, 4))[:, None].view(float)
    lines = shapely.multilinestrings(np.stack([centres - reach, centres + reach], axis=1))
    return shapely.distance(shapely.points(xy), lines)


def planted(xy: np.ndarray, sold: pd.DataFrame, seed: int, tie: float) -> pd.DataFrame:
    """Simulated prices for real sales. All metrics follow a hidden cause as closely as `tie`."""
    rng, segment = np.random.default_rng(seed), sold["segment"].to_numpy()
    hidden = noise_map(xy, 800, rng)

    def metric(is_distance: bool) -> np.ndarray:
        if is_distance:
            return distance_map(xy, tie * hidden, rng)
        own = noise_map(xy, rng.choice([100, 300]), rng) + rng.normal(0, 0.3, len(xy))
        return ndtri(rankdata(tie * hidden + own) / (len(xy) + 1))

    metrics = pd.DataFrame({name: metric("fades" in name) for name in PLANTED})
    truth = pd.DataFrame({name: shape(metrics[name]) for name, shape in PLANTED.items()})
    idle = {f"idle {k}": metric(k % 2 == 0) for k in range(16)}
    idle |= {f"smooth {m}": tie * hidden + noise_map(xy, m, rng) for m in (200, 400, 800, 1600)}
    level = truth.sum(axis=1).to_numpy() + 0.15 * hidden + 0.04 * noise_map(xy, 150, rng)
    price = rng.normal(level, 0.03)[segment] + rng.normal(0, 0.15, len(segment))
    found = find_effects(metrics.assign(**idle), xy, sold.assign(price=price), {}).curves
    rows = [
        {
            "effect": "none, quite smooth" if "smooth" in name else "none",
            "supported": found[name].supported,
        }
        for name in idle
    ]
    for name in PLANTED:
        curve, values = found[name], metrics[name]
        reading = curve.weights(values).toarray() - curve.usual(values, np.ones(len(xy)))
        missed = reading @ curve.heights - (truth[name] - truth[name].mean())
        holds = np.abs(missed) <= 1.645 * np.linalg.norm(reading @ curve.errors, axis=1)
        step, error = curve.step()
        true_step = np.diff(PLANTED[name](np.array([curve.start, curve.end])))[0]
        quoted = abs(step - true_step) <= 1.645 * error
        shares = {
            "supported": curve.supported,
            "band holds": holds.mean(),
            "quoted range holds": quoted,
        }
        rows.append({"effect": name} | shares)
    return pd.DataFrame(rows).set_index("effect").astype(float)


def placebos(metrics: pd.DataFrame, xy: np.ndarray, sold: pd.DataFrame) -> dict[str, str]:
    """How many idle maps are supported, or suggestive, beside the real metrics and prices."""
    rng, rows = np.random.default_rng(0), []
    for _ in range(5):
        maps = {
            ("noise", f"{m} {k}"): noise_map(xy, m, rng)
            for m in (100, 300, 1000, 3000)
            for k in range(5)
        }
        maps |= {("distances", k): distance_map(xy, np.zeros(len(xy)), rng) for k in range(20)}
        # An idle theme is five maps of one range, or five distances.
        themes = describe(list(metrics))["theme"].to_dict()
        themes |= {str(name): f"idle {at // 5}" for at, name in enumerate(maps)}
        effects = find_effects(
            metrics.assign(**{str(n): maps[n] for n in maps}), xy, sold, {}, themes
        )
        found, joint = effects.curves, effects.themes
        idle = [p for theme, p in joint.items() if theme.startswith("idle")]
        rows += [("themes", p <= 0.05 / len(joint), p <= 0.05) for p in idle]
        rows += [(n[0], found[str(n)].supported, found[str(n)].p_value <= 0.05) for n in maps]
    counts = pd.DataFrame(rows).groupby(0).sum()
    return {kind: f"{passed} ({low})" for kind, (passed, low) in counts.iterrows()}


def power(metrics: pd.DataFrame, xy: np.ndarray, sold: pd.DataFrame) -> str:
    """How often an effect of the detectable size is supported, when it is added to real prices."""
    rng, found = np.random.default_rng(0), []
    for _ in range(RUNS):
        idle = noise_map(xy, rng.choice([50, 100, 300]), rng)
        both = metrics.assign(idle=idle)
        curve = find_effects(both, xy, sold, {}).curves["idle"]
        added = curve.detectable * curve.unit_shape(idle)[sold["segment"]]
        moved = sold.assign(price=sold["price"] + added)
        found.append(find_effects(both, xy, moved, {}).curves["idle"].supported)
    return f"{sum(found)} of {RUNS}"


def tested(city: City) -> tuple[dict[str, object], np.ndarray, pd.DataFrame]:
    """The city's row of results, and its sold segments with their sales."""
    valuation = city.streets.poss.value(city.sales, traits=city.traits)
    drivers, sales = valuation.drivers(by="metric"), observed(valuation)
    sold, segment = np.unique(sales["segment"], return_inverse=True)
    rows, sales = valuation.layout.order[sold], sales.assign(segment=segment)
    metrics, xy = (
        pd.DataFrame(valuation.streets)[drivers.index].iloc[rows].reset_index(drop=True),
        valuation.layout.centres[rows],
    )
    supported = drivers.query("supported")
    labels = supported["label"] + np.where(supported["verdict"] == "supported", "", " (unstable)")
    row = {
        "supported metrics": "; ".join(labels) or "none",
        "detectable": f"{drivers['detectable'].median():.1f}%",
        "found at that size": power(metrics, xy, sales),
    }
    return row | placebos(metrics, xy, sales), xy, sales


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    cities = {name: tested(read(Path(sys.argv[1]) / name)) for name, read in CITIES.items()}
    real = pd.DataFrame({name.title(): found[0] for name, found in cities.items()}).T
    print(markdown(real.rename_axis("city")), end="\n\n", flush=True)
    for tie in (0, 0.7):
        runs = (
            planted(*cities[name][1:], RUNS * at + seed, tie)
            for at, name in enumerate(("nice", "cambridge", "washington"), 10)
            for seed in range(RUNS)
        )
        shares = pd.concat(runs).groupby("effect", sort=False).mean()
        shown = shares.map("{:.0%}".format, na_action="ignore").fillna("")
        print(f"Tie of {tie}:", markdown(shown), sep="\n", end="\n\n", flush=True)
