import os

import numpy as np
import pytest
from sklearn.base import clone

from geoposs import GeopossWarning, PossibilisticRegressor
from geoposs.possibility import ErrorFunction, estimate
from geoposs.steps.training import rmsd

distributed = pytest.importorskip("distributed")


@pytest.fixture(scope="module")
def client():
    options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with (
        distributed.LocalCluster(n_workers=2, **options) as cluster,
        cluster.get_client() as client,
    ):
        yield client


@pytest.fixture(scope="module")
def problem():
    rng = np.random.default_rng(0)
    X = rng.uniform(-1, 1, (1000, 3))
    truth = 10.5 + 6 * X[:, 0] + 2 * X[:, 1]
    sales = rng.normal(truth[:, None], 2, (len(X), 4)).round().clip(1, 20).astype(int)
    return X, truth, estimate(np.eye(20)[sales - 1].sum(axis=1))


def test_a_cluster_trains_as_one_process_does(client, problem):
    X, truth, pi = problem
    regressor = PossibilisticRegressor(n_estimators=40, learning_rate=0.3, max_depth=2, refit=True)
    local = clone(regressor).fit(X, pi).predict(X)
    spread = regressor.fit(X, pi, client=client).predict(X)
    assert rmsd(spread, truth) == pytest.approx(rmsd(local, truth), abs=0.1)
    assert rmsd(spread, local) < 0.4


def test_training_survives_a_worker_that_dies(client, problem):
    X, truth, pi = problem
    victim = min(client.run(os.getpid).values())

    def fatal_square(gap):
        if os.getpid() == victim:
            os._exit(1)
        return gap**2

    error = ErrorFunction(fatal_square, lambda gap: 2 * gap)
    regressor = PossibilisticRegressor(error=error, n_estimators=40, early_stopping_rounds=None)
    with pytest.warns(GeopossWarning, match="starts again"):
        regressor.fit(X, pi, client=client)
    assert rmsd(regressor.predict(X), truth) < 1
