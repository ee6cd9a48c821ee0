"""Learning and querying networks, beside pgmpy and pyAgrum.

The peers are probabilistic and need complete rows, so they read "?" as one more value. Every
timing starts from the DataFrame, and the queries ask the same questions of the same tree.
"""

import logging
import resource
import sys
import time
import timeit
import warnings
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
from harness import Row, main

from geoposs.errors import LimitError
from geoposs.graphs import GreedyParents, ImpreciseTable, Network, learn

QUERIES = 200
MAX_PARENTS = 2


def seconds(job: Callable[[], object], *, repeats: int = 1) -> float:
    """Return the least CPU time of `repeats` calls. Every library here runs on one thread."""
    return min(timeit.repeat(job, timer=time.process_time, repeat=repeats, number=1))


def measure(data: Path) -> list[Row]:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        soybean = pd.read_csv(data / "uci" / "soybean.csv", dtype=str, keep_default_na=False)
        learn(soybean)  # loads the compiled kernels
        return [*_trees(soybean), *_greedy(soybean), *_queries(soybean), *_large_tables()]


def _beside(job: str, ours: Callable[[], object], peers: dict[str, float]) -> list[Row]:
    taken = seconds(ours, repeats=7)
    return [Row(job, taken, peer, theirs) for peer, theirs in peers.items()]


def _trees(frame: pd.DataFrame) -> list[Row]:
    from pgmpy.estimators import TreeSearch

    logging.getLogger("pgmpy").setLevel(logging.ERROR)
    peers = {
        "pgmpy TreeSearch": seconds(
            lambda: TreeSearch(frame, n_jobs=1).estimate(show_progress=False)
        ),
        # pyAgrum has no spanning-tree search; hill climbing with one parent is its nearest.
        "pyAgrum hill climbing, one parent": seconds(lambda: _agrum_climb(frame, 1), repeats=5),
    }
    return [
        *_beside("soybean: spanning tree, S_gain", lambda: learn(frame), peers),
        *_beside(
            "soybean: spanning tree, info_gain", lambda: learn(frame, measure="info_gain"), peers
        ),
    ]


def _greedy(frame: pd.DataFrame) -> list[Row]:
    from pgmpy.estimators import HillClimbSearch

    def pgmpy_climb() -> None:
        HillClimbSearch(frame).estimate("k2", max_indegree=MAX_PARENTS, show_progress=False)

    def agrum_k2() -> None:
        learner = _agrum_learner(frame, MAX_PARENTS)
        learner.useK2(list(range(frame.shape[1])))
        learner.learnBN()

    peers = {
        "pgmpy HillClimbSearch": seconds(pgmpy_climb),
        "pyAgrum K2 search, BIC score": seconds(agrum_k2, repeats=5),
    }
    search = GreedyParents(max_parents=MAX_PARENTS)
    return [
        row
        for name in ("S_gain", "k2_gain")
        for row in _beside(
            f"soybean: greedy parents, {name}",
            lambda name=name: learn(frame, search=search, measure=name),
            peers,
        )
    ]


def _agrum_learner(frame: pd.DataFrame, max_parents: int):
    import pyagrum

    learner = pyagrum.BNLearner(frame, ["no value is missing"])
    learner.setNumberOfThreads(1)
    learner.useScoreBIC()
    learner.useSmoothingPrior(1e-9)
    learner.setMaxIndegree(max_parents)
    return learner


def _agrum_climb(frame: pd.DataFrame, max_parents: int) -> None:
    learner = _agrum_learner(frame, max_parents)
    learner.useGreedyHillClimbing()
    learner.learnBN()


def _queries(frame: pd.DataFrame) -> list[Row]:
    table = ImpreciseTable(frame, unknown=None)
    tree = nx.bfs_tree(learn(table, measure="info_gain").to_networkx(), "class")
    ours = {
        kind: Network.from_graph(table, tree, kind=kind)
        for kind in ("possibilistic", "probabilistic")
    }
    peers = _peer_queries(frame, tree, ours["probabilistic"])
    rng, symptoms = np.random.default_rng(0), frame.columns.drop("class")
    rows = []
    for observed in (5, len(symptoms)):
        cases = [
            frame.iloc[rng.integers(len(frame))][rng.choice(symptoms, observed, False)].to_dict()
            for _ in range(QUERIES)
        ]
        for ask in peers.values():
            expected = ours["probabilistic"].query("class", cases[0])
            np.testing.assert_allclose(ask(cases[0]), expected, atol=1e-6)
        times = {
            peer: seconds(lambda ask=ask, cases=cases: list(map(ask, cases)), repeats=3)
            for peer, ask in peers.items()
        }
        for kind, network in ours.items():
            rows += _beside(
                f"soybean: {QUERIES} {kind} queries, {observed} observed",
                lambda network=network, cases=cases: [network.query("class", c) for c in cases],
                times,
            )
    return rows


def _peer_queries(
    frame: pd.DataFrame, tree: nx.DiGraph, network: Network
) -> dict[str, Callable[[dict], np.ndarray]]:
    import pyagrum
    from pgmpy.inference import VariableElimination
    from pgmpy.models import DiscreteBayesianNetwork

    model = DiscreteBayesianNetwork(tree.edges)
    model.fit(frame.astype(object))
    elimination = VariableElimination(model)

    agrum = pyagrum.BayesNet()
    for name, values in network.domains.items():
        agrum.add(pyagrum.LabelizedVariable(name, name, list(values)))
    for edge in tree.edges:
        agrum.addArc(*edge)
    for factor in network.factors:
        agrum.cpt(factor.attributes[0]).fillWith(factor.values.T.ravel().tolist())
    lazy = pyagrum.LazyPropagation(agrum)
    lazy.setNumberOfThreads(1)
    lazy.addTarget("class")

    def ask_agrum(case: dict) -> np.ndarray:
        lazy.setEvidence(case)
        return lazy.posterior("class").toarray()

    def ask_pgmpy(case: dict) -> np.ndarray:
        return elimination.query(["class"], case, show_progress=False).values

    return {"pgmpy VariableElimination": ask_pgmpy, "pyAgrum LazyPropagation": ask_agrum}


def _large_tables() -> list[Row]:
    """The more alike the rows, the more of them intersect, and the longer the closure takes."""
    rows = []
    for copying in (0.5, 0.7, 0.9):
        # A fresh process, so that its peak memory is this job's.
        with ProcessPoolExecutor(1, get_context("spawn")) as pool:
            outcome, taken, gigabytes = pool.submit(_learn_large, copying).result()
        job = f"simulated 100,000 x 30, 5% unknown, {copying:.0%} copied: {outcome}"
        rows += [Row(job, taken), Row(job, gigabytes, unit="GB")]
    return rows


def _learn_large(copying: float) -> tuple[str, float, float]:
    """Learn from a chain of three-valued attributes, each of which often copies the last."""
    warnings.simplefilter("ignore")
    rng = np.random.default_rng(0)
    values = rng.integers(0, 3, (100_000, 30))
    for column in range(1, 30):
        copies = rng.random(len(values)) < copying
        values[copies, column] = values[copies, column - 1]
    values[rng.random(values.shape) < 0.05] = 3
    frame = pd.DataFrame(np.array(["a", "b", "c", "?"])[values])
    outcomes = []

    def job() -> None:
        table = ImpreciseTable(frame)
        try:
            learn(table)
            outcomes.append(f"tree from a closure of {len(table.closure()):,}")
        except LimitError:
            outcomes.append("closure refused")

    taken = seconds(job)
    return outcomes[0], taken, _peak_bytes() / 1e9


def _peak_bytes() -> int:
    if sys.platform == "linux":
        # Unlike ru_maxrss, this figure does not inherit the parent's peak.
        status = Path("/proc/self/status").read_text()
        return 1024 * int(status.split("VmHWM:")[1].split()[0])
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss


if __name__ == "__main__":
    main(measure)
