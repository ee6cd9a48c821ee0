import numpy as np
import pandas as pd
import pytest

from geoposs import InputError
from geoposs.datasets.town import DRIVERS
from geoposs.steps.study.contenders import CONTENDERS, REFERENCE
from geoposs.steps.study.outcome import DEFAULT
from geoposs.steps.study.thinning import MATCHED
from geoposs.steps.training import rmsd


@pytest.fixture(scope="module")
def study(attached):
    return attached.poss.study(features=list(DRIVERS), rates=[0.3], repeats=1, n_jobs=1)


def test_blocks_test_each_well_sampled_segment_once_and_the_random_split_a_fifth(study, attached):
    well_sampled = attached.query("n_sales >= 10")
    tested = study.predictions.query("thinning == '30%'").groupby("split")["actual"]
    assert sorted(tested.get_group("blocks")) == sorted(well_sampled["median"])
    assert tested.size()["random"] / len(well_sampled) == pytest.approx(0.2, abs=0.06)


def test_tables_follow_from_the_predictions(study):
    rows = study.predictions.query("split == 'random'").groupby("thinning")
    thin, full = rows.get_group("30%"), rows.get_group("100%")
    error = rmsd(thin[DEFAULT], thin["actual"])
    assert study.table("random").loc[DEFAULT, "30%"] == pytest.approx(error)
    assert study.table("random", ratio=True).loc[DEFAULT, "30%"] == pytest.approx(
        error / rmsd(full[REFERENCE], full["actual"])
    )


def test_every_method_beats_the_constant(study):
    errors = study.table("random")["30%"].dropna()
    assert len(errors) >= len(CONTENDERS)
    assert errors.idxmax() == "constant"


def test_matched_thinning_spreads_counts_like_the_network(study):
    shares = study.counts.div(study.counts.sum(axis=1), axis=0)
    assert shares.loc["100%"].tolist() == [1, 0, 0]
    assert shares.loc[MATCHED].to_numpy() == pytest.approx(shares.loc["whole network"], abs=0.1)


def test_the_sign_test_keeps_the_full_median_possible(study):
    assert np.mean(study.plausibility["sign", "30%"] >= 0.1) >= 0.9


def test_the_saved_page_names_the_winner(study, tmp_path):
    page = study.save(tmp_path / "new").read_text()
    errors = study.table()["30%"]
    assert f"the lowest error is {errors.min():.2f}: {errors.idxmin()}" in page
    assert pd.read_csv(tmp_path / "new" / "study.csv")[DEFAULT].count() == 3
    assert (tmp_path / "new" / "study.png").stat().st_size > 10_000


def test_unusable_requests_are_named(attached):
    with pytest.raises(InputError, match="needs 200 segments"):
        attached.head(100).poss.study()
    with pytest.raises(InputError, match="between 0 and 1"):
        attached.poss.study(rates=[20])
