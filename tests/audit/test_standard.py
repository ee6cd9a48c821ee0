import assesspy
import numpy as np
import pandas as pd
import pytest
from pyRealEstate import RealEstateMetrics as peer
from scipy import stats

from geoposs import ratio_study
from geoposs.audit import standard

# The 54 sales of the standard's own worked example (Table 10.1), in thousands.
VALUES = """240 144 392 199.2 340.8 472 336 284.8 436 191.2 225 194 481.6 338.4 164.8 252.8 945 280
407 423 306.8 236.8 361 290.4 235.2 415 381 380 875 680 329 457 516 295.2 580 840 640 660 354 800
390 800 469 1000 920 527 800 786 496 1000 320 960 952 327.2"""
PRICES = """690 296.25 787.5 372 574.5 795 559.5 465 693.6 298.5 350 295 732 495 237 352.5 1289 379
540 560 390 300 450 345 277.5 485 442 435 998 772.5 365 487 547.5 300 580 840 622.5 637.5 340 750
352.5 705 410 859.5 787.5 440 648 630 388.5 765 243.75 720 705 240"""


def regressive(count, seed=0):
    rng = np.random.default_rng(seed)
    truth = rng.lognormal(12, 0.5, count)
    return 6 * truth**0.85 * rng.lognormal(0, 0.1, count), truth * rng.lognormal(0, 0.1, count)


@pytest.mark.parametrize(
    ("name", "published", "decimals", "verdict"),
    [
        ("median_ratio", (0.8678, 0.7867, 0.9840), 4, "in doubt"),
        ("cod", (24.65, 21.88, 28.62), 2, "fails"),
        ("prb", (0.1871, 0.0865, 0.2878), 4, "fails"),
        ("vei", (48.53, 29.52, 67.54), 2, "fails"),
    ],
)
def test_the_standards_worked_example(name, published, decimals, verdict):
    row = ratio_study(*(np.array(text.split(), float) for text in (VALUES, PRICES))).loc["all"]
    found = row[[name, f"{name}_low", f"{name}_high"]].to_numpy(float)
    assert found.round(decimals) == pytest.approx(published)
    assert row[f"{name}_verdict"] == verdict


@pytest.mark.filterwarnings("ignore:::pyRealEstate.*")
@pytest.mark.parametrize("count", [40, 200, 1000])
def test_the_figures_equal_pyrealestates(count):
    value, price = map(pd.Series, regressive(count))
    ours = ratio_study(value, price).loc["all"]
    assert ours["cod"] == pytest.approx(peer.COD(price, value))
    assert ours["prd"] == pytest.approx(peer.PRD(price, value))
    assert ours["prb"] == pytest.approx(peer.PRB(price.to_numpy(), value.to_numpy()))
    _, groups, vei, _ = peer.VEI(price, value, Sales_Ratio_Accuracy=12)
    assert ours["vei"] == pytest.approx(vei)
    if count == 200:  # with fewer the standard interpolates; with more the peer rounds 0.3 n up
        by_value = ratio_study(value, price, "value")
        assert by_value["median_ratio_low"].tolist() == pytest.approx(groups["Group_Lower_Bound"])
        assert by_value["median_ratio_high"].tolist() == pytest.approx(groups["Group_Upper_Bound"])


@pytest.mark.filterwarnings("ignore:::assesspy.*")
def test_cook_countys_sample_gives_assesspys_figures():
    sales = assesspy.ccao_sample()
    value, price = sales["estimate"], sales["sale_price"]
    ours = ratio_study(value, price, fence=3).loc["all"]
    for name in ("cod", "prd", "prb"):
        assert ours[name] == pytest.approx(getattr(assesspy, name)(value, price))
    assert ours[["prb_low", "prb_high"]].tolist() == pytest.approx(
        assesspy.prb_ci(value, price, alpha=0.1)
    )
    assert ours["outliers"] == assesspy.is_outlier(value / price, mult=3).sum()
    assert ours["weighted_mean_ratio"] == pytest.approx(value.sum() / price.sum())
    mean = stats.ttest_1samp(value / price, 1).confidence_interval(0.9)
    assert ours[["mean_ratio_low", "mean_ratio_high"]].tolist() == pytest.approx(mean)

    ratio = np.random.default_rng(0).normal(1, 0.15, len(price))
    for each in ratio, np.where(np.arange(len(ratio)) % 8, ratio, 1):
        verdict = ratio_study(each * price, price).loc["all", "chasing_verdict"]
        assert (verdict == "chased") == assesspy.is_sales_chased(each) == (each is not ratio)


@pytest.mark.parametrize("count", [12, 150])
def test_the_intervals_hold_the_populations_figures_as_often_as_they_say(count):
    def estimates(value, price):
        ratio = value / price
        return np.array(
            [
                standard.median_ratio(ratio, 0.9),
                standard.cod(ratio, 0.9),
                standard.prd(value, price, 0.9),
                standard.prb(value, price, 0.9),
            ]
        ).T

    truth = estimates(*regressive(200_000))[0]
    samples = [estimates(*regressive(count, seed)) for seed in range(1, 401)]
    held = np.mean([(low <= truth) & (truth <= high) for _, low, high in samples], axis=0)
    assert held == pytest.approx(0.9, abs=0.06)


@pytest.mark.parametrize(
    ("name", "estimate", "verdict"),
    [
        ("vei", (100 * (1.05 - 0.95), 10.000000000000009, 12), "meets"),
        ("prb", (-0.07, -0.1, -0.04), "in doubt"),
        ("prb", (-0.07, -0.08, -0.06), "fails"),
        ("cod", (4.5, 4, 5.5), "in doubt"),
        ("cod", (2, 1, 3), "suspiciously low"),
        ("cod", (40, np.nan, np.nan), "too few sales"),
    ],
)
def test_a_verdict_goes_by_the_interval(name, estimate, verdict):
    assert standard.verdict(name, *estimate, standard.LIMITS) == verdict
