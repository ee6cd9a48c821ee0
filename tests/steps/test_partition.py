"""The parts of a partition against their definitions, and its shares against planted ones."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.spatial import KDTree

from geoposs import InputError
from geoposs.steps.partition import trial as trials
from geoposs.steps.partition.foretelling import by_family, partition_of
from geoposs.steps.partition.kriging import kriged
from geoposs.steps.partition.means import means_of, noise_variances
from geoposs.steps.partition.placebos import turned
from geoposs.steps.partition.shares import ranges, whole_scale
from geoposs.steps.partition.trial import Settings, Trial

BEYOND = "form beyond placebo"


def town_of(count, width):
    """Segments at random places, which touch their three nearest."""
    xy = np.random.default_rng(0).uniform(0, width, (count, 2))
    near = KDTree(xy).query(xy, [2, 3, 4])[1]
    links = sparse.csr_array(
        (np.ones(near.size), (np.repeat(range(count), 3), near.ravel())), (count, count)
    )
    return xy, (links + links.T).sign()


SMALL, LARGE = town_of(400, 1500), town_of(3000, 6000)


def noise_map(xy, metres, rng):
    waves = np.cos(xy @ rng.normal(0, 1 / metres, (2, 100)) + rng.uniform(0, 7, 100)).sum(axis=1)
    return (waves - waves.mean()) / waves.std()


def sales_at(level, rng, noise=0.12):
    segment = np.repeat(np.arange(len(level)), 1 + rng.poisson(1.5, len(level)))
    price = rng.normal(level[segment], noise)
    return pd.DataFrame({"segment": segment, "address": range(len(price)), "price": price})


def partition(town, metrics, sales, **settings):
    xy, adjacency = town
    return partition_of(
        Trial.of(xy, sales, Settings(**settings)), pd.DataFrame(metrics), xy, adjacency
    )


def test_the_noise_of_sales_and_of_addresses_is_told_from_the_streets():
    rng = np.random.default_rng(0)
    segment = np.repeat(range(8000), 1 + rng.poisson(1, 8000))
    address = np.repeat(range(len(segment)), 1 + rng.poisson(1, len(segment)))
    level = rng.normal(0, 0.2, 8000)
    price = rng.normal(rng.normal(level[segment], 0.1)[address], 0.15)
    sales = pd.DataFrame({"segment": segment[address], "address": address, "price": price})
    means = means_of(sales, 20)
    variances = noise_variances(means.squares.sum(axis=0))
    assert np.sqrt(variances) == pytest.approx([0.15, 0.1], rel=0.04)
    assert np.mean(means.loadings @ variances) == pytest.approx(
        np.var(means.price - level), rel=0.04
    )
    assert means.counts.sum() == len(segment)


def test_kriging_equals_the_dense_formula_where_each_segment_has_a_cell():
    rng = np.random.default_rng(0)
    xy = 100.0 * np.argwhere(np.ones((8, 8))) + 50
    fold, noise, y = (xy[:, 0] >= 400).astype(int), rng.uniform(0.1, 1, 64), rng.normal(size=64)
    found = kriged(np.tile(y[:, None, None], (1, 2, 1)), noise, xy, fold, 400, np.arange(64))
    reach = np.linalg.norm(xy[:, None] - xy, axis=2) / 400
    kernel, test = (1 + reach) * np.exp(-reach), fold == 1
    weights = np.linalg.solve(kernel[~test][:, ~test] + np.diag(noise[~test] + 0.15), y[~test])
    assert found[2, test, 0] == pytest.approx(kernel[test][:, ~test] @ weights)


def test_placebos_are_the_map_turned_and_differ_from_one_another():
    xy = 100.0 * np.argwhere(np.ones((9, 9)))
    rows = np.arange(81)
    assert turned(xy, rows, 5)[2].tolist() == rows[::-1].tolist()
    many = np.array([rows, *turned(xy, rows, 19)])
    assert len(np.unique(many, axis=0)) == 20


def test_no_price_of_a_fold_reaches_its_predictions():
    """The prices are permuted within one fold, which leaves the classes and the noise the same."""
    (xy, _), rng = SMALL, np.random.default_rng(0)
    x = noise_map(xy, 200, rng)
    trial = Trial.of(xy, sales := sales_at(0.2 * x, rng), Settings())
    test, label = np.flatnonzero(trial.fold == 0), np.arange(len(xy))
    label[test] = rng.permutation(test)
    other = Trial.of(xy, sales.assign(segment=label[sales["segment"]]), Settings())
    matrix = np.float32(xy), trials.Encoding(["x", "y"], {})

    def predicted(each):
        regressor = each._regressor(matrix[1]).set_params(n_estimators=5)
        return trials.cross_validate(regressor, *matrix, each._folds).predicted

    before, after = predicted(trial), predicted(other)
    assert after[:, 0] == pytest.approx(before[:, 0], abs=1e-4)
    assert after[:, 1] != pytest.approx(before[:, 1], abs=0.1)


def test_a_share_is_that_of_the_true_prices_which_the_noise_hides():
    (xy, _), rng = LARGE, np.random.default_rng(0)
    known, unknown = rng.normal(0, 0.1, (2, len(xy)))
    trial = Trial.of(xy, sales_at(known + unknown, rng, noise=0.2), Settings())
    scale = whole_scale(trial)
    assert scale.share(known).share == pytest.approx(0.5, abs=0.06)
    assert scale.share(known + unknown).share == pytest.approx(1, abs=0.08)
    assert scale.share(0 * known).share == 0


@pytest.fixture(scope="module")
def planted():
    """A rough metric sets half of the variance, and a hidden smooth cause the other half."""
    (xy, _), rng = LARGE, np.random.default_rng(1)
    metrics = {"fabric_rough": rng.normal(size=len(xy)), "network_idle": rng.normal(size=len(xy))}
    metrics["own"] = rng.normal(size=len(xy))
    return metrics, sales_at(0.15 * metrics["fabric_rough"] + 0.15 * noise_map(xy, 1500, rng), rng)


def test_planted_shares_are_found_at_the_scales_where_they_lie(planted):
    found = partition(LARGE, *planted)
    shares = found.whole["share"]
    assert shares[["form", "placebo", "nearby sales"]].tolist() == pytest.approx(
        [0.5, 0, 0.5], abs=0.08
    )
    assert shares["both"] > 0.85
    assert shares[BEYOND] == pytest.approx(shares["form"] - shares["placebo"])
    assert found.whole["moran_p"]["form"] < 0.01 and found.whole["moran_i"]["both"] < 0.1
    scales = found.scales["share"].unstack()
    assert scales.loc["streets", "form"] > 0.85 > 0.1 > scales.loc["streets", "nearby sales"]
    assert scales.loc["districts", "nearby sales"] > 0.85 > 0.15 > scales.loc["districts", "form"]
    weighted = (found.scales["share"] * found.scales["variance"]).groupby("part").sum()
    assert weighted.to_dict() == pytest.approx(shares.to_dict())


def test_a_family_counts_alone_and_in_addition_only_if_it_holds_the_cause(planted):
    (xy, _), (metrics, sales) = LARGE, planted
    copied = pd.DataFrame(metrics).assign(stock_copy=metrics["fabric_rough"])
    trial = Trial.of(xy, sales, Settings())
    shares = by_family(trial, copied, xy)["share"].unstack()
    expected = {"fabric": 0.5, "network": 0, "stock": 0.5, "other": 0}
    assert shares["alone"].to_dict() == pytest.approx(expected, abs=0.08)
    assert shares["in addition"].abs().max() < 0.02
    alone = by_family(trial, copied[["fabric_rough", "own"]], xy)["share"]
    assert alone["fabric", "in addition"] == pytest.approx(0.5, abs=0.08)


def test_a_region_is_scored_on_a_sample_of_its_blocks(planted, monkeypatch):
    monkeypatch.setattr(trials, "_MOST_SCORED", 1000)
    monkeypatch.setattr(trials, "_MOST_LABELS", 1000)
    monkeypatch.setattr(trials, "_MOST_AROUND", 800)
    found = partition(LARGE, *planted, block_size=500)
    assert found.blocks == 50 and found.segments < 1200
    assert found.whole["share"][["form", "nearby sales"]].tolist() == pytest.approx(
        [0.5, 0.5], abs=0.1
    )


def test_maps_that_only_locate_do_not_beat_their_placebos():
    (xy, _), rng, rows = SMALL, np.random.default_rng(0), []
    for seed in range(40):
        metrics = {metres: noise_map(xy, metres, rng) for metres in (100, 300, 1000)}
        found = partition(SMALL, metrics, sales_at(0.15 * noise_map(xy, 700, rng), rng), seed=seed)
        rows.append(ranges(found.whole, 0.9))
    shares = pd.concat(rows)
    beyond = shares.loc[BEYOND]
    assert shares.loc["form", "share"].mean() > 0.25
    assert abs(beyond["share"].mean()) < 0.05
    assert 0.78 <= beyond.eval("low <= 0 <= high").mean() < 1


def test_prices_that_are_all_noise_leave_nothing_to_foretell_or_to_cluster():
    (xy, _), rng = SMALL, np.random.default_rng(0)
    metrics = {"smooth": noise_map(xy, 300, rng), "rough": rng.normal(size=len(xy))}
    found = [partition(SMALL, metrics, sales_at(np.zeros(len(xy)), rng)) for _ in range(40)]
    shares = pd.concat([ranges(each.whole, 0.9) for each in found])
    assert sum(each.streets_differ for each in found) <= 1
    assert (shares["low"] > 0).mean() <= 0.05
    assert (
        0.3 < shares["moran_p"].mean() < 0.7 and (shares["moran_p"].dropna() <= 0.05).mean() < 0.12
    )


@pytest.mark.parametrize(
    ("change", "settings", "message"),
    [
        (lambda sales: sales.query("segment < 59"), {}, "needs 60 segments"),
        (lambda sales: sales.drop_duplicates("segment"), {}, "two sales"),
        (lambda sales: sales, {"block_size": 1000}, "too few blocks"),
    ],
)
def test_too_few_sales_are_refused(change, settings, message):
    sales = sales_at(np.zeros(400), np.random.default_rng(0))
    with pytest.raises(InputError, match=message):
        Trial.of(SMALL[0], change(sales), Settings(**settings))


def test_equal_prices_give_shares_of_nothing():
    sales = sales_at(np.zeros(400), np.random.default_rng(0), noise=0)
    found = partition(SMALL, {"x": SMALL[0][:, 0]}, sales)
    assert not found.streets_differ and (found.whole["share"] == 0).all()
