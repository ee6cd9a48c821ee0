"""Graphs over attributes by position, and the way from one to the cliques of its join tree."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter
from itertools import combinations

import networkx as nx
import numpy as np

from geoposs.graphs.data.attributes import Scope

Edge = tuple[int, int]


@dataclass(frozen=True)
class Structure:
    """A graph, as its maximal cliques or, if directed, as each child followed by its parents."""

    scopes: tuple[Scope, ...]
    directed: bool = False

    @classmethod
    def of(cls, count: int, edges: Iterable[Edge], *, directed: bool = False) -> "Structure":
        if not directed:
            graph = nx.empty_graph(count)
            graph.add_edges_from(edges)
            return cls(tuple(sorted(tuple(sorted(each)) for each in nx.find_cliques(graph))))
        families = [[child] for child in range(count)]
        for parent, child in sorted(edges):
            families[child].append(parent)
        return cls(tuple(map(tuple, families)), directed=True)

    @property
    def edges(self) -> list[Edge]:
        if not self.directed:
            return edges_within(self.scopes)
        return sorted((parent, child) for child, *parents in self.scopes for parent in parents)


def edges_within(scopes: Iterable[Scope]) -> list[Edge]:
    """Link all attributes that share a scope. On families, this gives the moral graph."""
    return sorted({edge for scope in scopes for edge in combinations(sorted(scope), 2)})


def cycle_in(arcs: Iterable[Edge]) -> list[int]:
    """Return the attributes on some directed cycle, or none if there is no cycle."""
    sorter: TopologicalSorter[int] = TopologicalSorter()
    for parent, child in arcs:
        sorter.add(child, parent)
    try:
        sorter.prepare()
    except CycleError as error:
        return sorted(set(error.args[1]))
    return []


def triangulate(scopes: Iterable[Scope], sizes: Sequence[int]) -> list[Scope]:
    """Return the maximal cliques of a triangulation, eliminating by least fill-in, then size."""
    neighbours: dict[int, set[int]] = {node: set() for node in range(len(sizes))}
    for first, second in edges_within(scopes):
        neighbours[first].add(second)
        neighbours[second].add(first)

    def cost(node: int) -> tuple[int, int, int]:
        around = neighbours[node]
        fill_in = sum(len(around - neighbours[other]) - 1 for other in around)
        return fill_in, sizes[node] * math.prod(sizes[other] for other in around), node

    costs = {node: cost(node) for node in neighbours}
    cliques: list[set[int]] = []
    while costs:
        fill_in, _, node = min(costs.values())
        del costs[node]
        around = neighbours.pop(node)
        if not any(around < clique and node in clique for clique in cliques):
            cliques.append(around | {node})
        for other in around:
            neighbours[other] |= around
            neighbours[other] -= {node, other}
        affected = around.union(*(neighbours[other] for other in around)) if fill_in else around
        costs.update({other: cost(other) for other in affected})
    return sorted(tuple(sorted(clique)) for clique in cliques)


def join(cliques: Sequence[Scope]) -> list[Edge]:
    """Span the cliques by largest overlap, growing from the first; return (new, old) pairs.

    Cliques that share nothing are linked too. The single number that passes between them
    matters: unlikely evidence in one component caps the degrees in all the others.
    """
    members = np.zeros((len(cliques), max(map(max, cliques)) + 1))
    for row, clique in zip(members, cliques, strict=True):
        row[list(clique)] = 1
    overlap = members @ members.T
    waiting = np.arange(len(cliques)) > 0
    best, partner = overlap[0].copy(), np.zeros(len(cliques), int)
    links = []
    while waiting.any():
        new = int(np.where(waiting, best, -1).argmax())
        links.append((new, int(partner[new])))
        waiting[new] = False
        closer = overlap[new] > best
        best[closer], partner[closer] = overlap[new, closer], new
    return links
