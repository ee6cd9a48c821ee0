"""The estimator of curves against planted effects, and against placebos on real prices."""

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely

from geoposs.market.effects.finding import find_effects
from geoposs.market.form import fit_form

XY = np.random.default_rng(0).uniform(0, 4000, (1500, 2))
PLANTED = {
    "hump": lambda x: np.log(1.2) * np.exp(-((x / 0.7) ** 2) / 2),
    "threshold": lambda x: np.log(1.1) * (x > 0.5),
    "fading": lambda metres: np.log(0.85) * np.exp(-metres / 100),
}


def noise_map(metres, rng, xy=XY):
    waves = np.cos(xy @ rng.normal(0, 1 / metres, (2, 200)) + rng.uniform(0, 7, 200)).sum(axis=1)
    return (waves - waves.mean()) / waves.std()


def distance_map(rng, xy=XY):
    lines = shapely.multilinestrings(xy[rng.choice(len(xy), (3, 2))])
    return shapely.distance(shapely.points(xy), lines)


def curves_for(metrics, level, rng, xy=XY, directions=None):
    segment = np.repeat(np.arange(len(xy)), 3)
    price = rng.normal(np.asarray(level)[segment], 0.12)
    sales = pd.DataFrame({"segment": segment, "address": range(len(segment)), "price": price})
    return find_effects(pd.DataFrame(metrics), xy, sales, directions or {}).curves


def test_shapes_are_found_and_bounded_beside_a_smooth_hidden_cause():
    rng, rows, false = np.random.default_rng(1), [], []
    for _ in range(20):
        hidden = noise_map(800, rng)
        metrics = {
            name: 0.7 * hidden + noise_map(metres, rng) + rng.normal(0, 0.3, len(XY))
            for name, metres in [("hump", 300), ("threshold", 100), ("idle", 300)]
        }
        metrics |= {"fading": distance_map(rng), "idle distance": distance_map(rng)}
        metrics["idle smooth"] = 0.7 * hidden + noise_map(800, rng)
        truth = {name: shape(metrics[name]) for name, shape in PLANTED.items()}
        curves = curves_for(metrics, sum(truth.values()) + 0.15 * hidden, rng)
        false += [curve.supported for name, curve in curves.items() if name not in PLANTED]
        for name, true in truth.items():
            curve, values = curves[name], metrics[name]
            reading = curve.weights(values).toarray() - curve.usual(values, np.ones(len(XY)))
            missed = np.abs(reading @ curve.heights - true + true.mean())
            holds = missed < 1.645 * np.linalg.norm(reading @ curve.errors, axis=1)
            step = np.ptp(true) / 2 < abs(curve.step()[0]) < 1.5 * np.ptp(true)
            rows.append((name, curve.supported, step, holds.mean()))
    shares = pd.DataFrame(rows, columns=["name", "found", "quoted", "holds"]).groupby("name").mean()
    assert shares["found"].min() >= 0.8 and shares["quoted"].min() >= 0.7
    assert shares["holds"].min() >= 0.86 and shares["holds"].mean() <= 0.97
    assert np.mean(false) <= 0.05


def test_placebos_of_either_kind_are_not_supported_on_real_prices(real_data):
    sales = gpd.read_parquet(real_data / "nice" / "sales.parquet").dropna(subset="geometry")
    points, rng = sales.to_crs(2154).get_coordinates().to_numpy(), np.random.default_rng(0)
    cells, segment = np.unique(points // 60, axis=0, return_inverse=True)
    price = np.log(sales["valeur_fonciere"] / sales["surface_reelle_bati"]).to_numpy()
    table = pd.DataFrame(
        {"segment": segment.ravel(), "address": pd.factorize(points @ [1, 1j])[0], "price": price}
    )
    maps = [noise_map(metres, rng, 60 * cells) for metres in (100, 300, 1000, 3000) * 5]
    maps += [distance_map(rng, 60 * cells) for _ in range(20)]
    found = find_effects(pd.DataFrame(np.transpose(maps)), 60 * cells, table, {})
    assert not found.supported
    assert sum(curve.p_value < 0.05 for curve in found.curves.values()) <= 5


def test_a_slope_between_neighbours_that_districts_contradict_is_not_credited():
    rng = np.random.default_rng(0)
    broad = 3 * noise_map(1500, rng)
    height = broad + 0.5 * noise_map(150, rng)
    curve = curves_for({"height": height}, 0.1 * (height - broad), rng)["height"]
    assert (curve.supported, curve.verdict) == (False, "contradicted between districts")
    assert curves_for({"height": height}, 0.1 * height, rng)["height"].supported


@pytest.mark.parametrize("rival", [False, True], ids=["at the threshold", "between relatives"])
def test_a_verdict_that_tips_does_not_move_the_curves_that_values_start_from(rival):
    rng, xy = np.random.default_rng(0), XY[:300]
    shared, own, noise = rng.normal(size=(3, len(xy)))
    metrics = pd.DataFrame({"a": shared + 0.3 * own, "b": shared - 0.3 * own})
    metrics = metrics if rival else metrics[["a"]].join(pd.DataFrame(rng.normal(size=(300, 40))))

    def fitted(size):
        level = 0.1 * shared + (size - 0.5) * 0.06 * own if rival else 0.06 * size * metrics["a"]
        sales = pd.DataFrame({"segment": range(300), "address": 0, "price": level + 0.12 * noise})
        return sales, find_effects(metrics, xy, sales, {})

    ends = [0.0, 1.0]
    for _ in range(10):
        ends["a" in fitted(np.mean(ends))[1].supported] = np.mean(ends)
    both = [fitted(size) for size in ends]
    told = [effects.contributions(metrics, np.ones(300)).sum(axis=1) for _, effects in both]
    started = [
        fit_form(metrics, xy, sales, {}, lambda _: (1, 0), 0, rng).added for sales, _ in both
    ]
    assert np.std(started[1] - started[0]) < 0.001 < 0.01 < np.std(told[1] - told[0])
    assert np.corrcoef(started[0], metrics["a"])[0, 1] > 0.8


def test_gaps_flags_and_constants():
    rng = np.random.default_rng(0)
    flag, partly = rng.random(len(XY)) < 0.1, rng.normal(size=len(XY))
    is_known = XY[:, 0] < 1000
    metrics = {
        "flag": flag,
        "partly": np.where(is_known, partly, np.nan),
        "same": 1.0,
        "none": np.nan,
    }
    # Having the metric at all goes with dearer streets, which is no effect of its value.
    metrics["idle"] = np.where(has := rng.random(len(XY)) < 0.5, rng.normal(size=len(XY)), np.inf)
    curves = curves_for(metrics, 0.1 * flag + 0.05 * partly * is_known + 0.05 * has, rng)
    assert [name for name in curves if curves[name].supported] == ["flag", "partly"]
    assert curves["flag"].step()[0] == pytest.approx(0.1, abs=0.02)
    assert curves["partly"].step()[0] == pytest.approx(0.05 * 2.56, abs=0.03)
    assert not curves["same"].is_tested and not curves["none"].is_tested


def test_a_stated_direction_is_kept():
    rng = np.random.default_rng(0)
    x = rng.normal(size=len(XY))
    rising, barred = (
        curves_for({"x": x}, 0.03 * x, rng, directions={"x": sign})["x"] for sign in (1, -1)
    )
    assert rising.supported and (np.diff(rising.heights) >= 0).all()
    assert not barred.supported and (np.diff(barred.heights) <= 0).all()


@pytest.mark.parametrize("count", [1, 29, 30, 45])
@pytest.mark.parametrize("spread", [0, 1], ids=["one spot", "apart"])
def test_a_handful_of_streets_gives_finite_curves_and_no_driver(count, spread):
    rng = np.random.default_rng(0)
    curve = curves_for({"x": rng.normal(size=count)}, np.zeros(count), rng, XY[:count] * spread)[
        "x"
    ]
    assert curve.is_tested == (count >= 30) and not curve.supported
    assert np.isfinite(curve.step()).all()


def test_equal_prices_show_no_effect():
    sales = pd.DataFrame({"segment": range(200), "address": range(200), "price": 0.0})
    curve = find_effects(pd.DataFrame({"x": XY[:200, 0] % 7}), XY[:200], sales, {}).curves["x"]
    assert not curve.supported and curve.step()[0] == 0


def test_an_effect_of_the_detectable_size_is_found_four_times_in_five():
    rng, xy, found = np.random.default_rng(0), XY[:400], {0.5: [], 1: []}
    for _ in range(60):
        metrics = {"x": noise_map(60, rng, xy)} | {str(k): rng.normal(size=400) for k in range(9)}
        place = 0.1 * noise_map(500, rng, xy)
        idle = curves_for(metrics, place, rng, xy)["x"]
        slope = idle.detectable / (idle.end - idle.start)
        for share, results in found.items():
            level = place + share * slope * metrics["x"]
            results.append(curves_for(metrics, level, rng, xy)["x"].supported)
    assert 0.68 <= np.mean(found[1]) <= 0.92 and np.mean(found[0.5]) < 0.3


def test_like_metrics_that_hide_one_another_are_found_as_a_theme_and_idle_ones_are_not():
    rng, xy, rows = np.random.default_rng(0), XY[:400], []
    segment = np.repeat(np.arange(400), 3)
    for _ in range(40):
        shared = dict(zip(["real", "idle"], rng.normal(size=(2, 400)), strict=True))
        metrics = {
            f"{theme} {k}": each + rng.normal(0, 1.7, 400)
            for theme, each in shared.items()
            for k in range(10)
        }
        price = rng.normal(0.017 * shared["real"][segment], 0.12)
        sales = pd.DataFrame({"segment": segment, "address": range(1200), "price": price})
        found = find_effects(
            pd.DataFrame(metrics), xy, sales, {}, {name: name[:4] for name in metrics}
        )
        rows.append((bool(found.supported), found.themes["real"] <= 0.025, found.themes["idle"]))
    singly, jointly, idle = np.transpose(rows)
    assert jointly.mean() >= max(0.85, singly.mean() + 0.15)
    assert 0.35 < idle.mean() < 0.65 and (idle <= 0.05).mean() <= 0.125
