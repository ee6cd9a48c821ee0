"""A picture of a network's graph."""

import re
from collections.abc import Collection, Hashable
from typing import Any

import matplotlib.pyplot as plt
import networkx as nx
import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import FancyArrowPatch
from scipy.spatial.distance import cdist

LABEL: dict[str, Any] = {"ha": "center", "va": "center", "parse_math": False}
PLAIN: dict[str, Any] = {
    "boxstyle": "round,pad=0.35",
    "facecolor": "#eef3f8",
    "edgecolor": "#52708f",
}
ON_EDGE = {"facecolor": "white", "edgecolor": "none", "pad": 1}
# A label on an edge needs this much room, in a drawing that is 2.6 wide.
_ROOM = 0.11
# With so many edges to a node, labels would cover one another. On a ring, none lies in the way.
_DENSE, _MOST_ON_A_RING = 1.6, 16
MARKED = PLAIN | {"facecolor": "#ffe2a8", "edgecolor": "#b57a00"}


def draw(
    graph: nx.Graph,
    ax: Axes | None,
    highlight: Collection[Hashable],
    figsize: tuple[float, float] | None,
    title: str,
    fontsize: float,
    linewidth: float,
) -> Axes:
    if ax is None:
        side = max(4.0, 1.8 * len(graph) ** 0.5)
        _, ax = plt.subplots(figsize=figsize or (1.4 * side, side), layout="constrained")
    places = _layout(graph.to_undirected())
    outlines = {}
    label: dict[str, Any] = {**LABEL, "fontsize": fontsize}
    for node, (x, y) in places.items():
        text = "\n".join(map(_wrapped, graph.nodes[node].get("label", str(node)).split("\n")))
        ax.text(x, y, text, bbox=MARKED if node in highlight else PLAIN, **label)
        # A label knows its outline only once drawn, so edges beneath it end at an unseen twin.
        twin = ax.text(x, y, text, bbox=PLAIN | {"alpha": 0}, alpha=0, zorder=0, **label)
        outlines[node] = twin.get_bbox_patch()
    edges = zip(graph.edges(data="stability"), _label_spots(graph, places), strict=True)
    for (first, second, stability), (x, y) in edges:
        if stability is not None:
            ax.text(x, y, f"{stability:.0%}", bbox=ON_EDGE, color="#52708f", **label)
        ax.add_artist(
            FancyArrowPatch(
                places[first],
                places[second],
                patchA=outlines[first],
                patchB=outlines[second],
                # Among streets, an arrow would be mistaken for a cause.
                arrowstyle="-|>" if graph.is_directed() and stability is None else "-",
                mutation_scale=12,
                color="#52708f",
                linewidth=linewidth,
            )
        )
    ax.set(xlim=(-1.3, 1.3), ylim=(-1.3, 1.3))
    ax.set_axis_off()
    look: dict[str, Any] = {"fontsize": 1.25 * fontsize, "fontweight": "bold", "parse_math": False}
    ax.set_title(title, loc="left", wrap=True, **look)
    return ax


def _label_spots(graph: nx.Graph, places: dict[Hashable, tuple[float, float]]) -> list[np.ndarray]:
    """A point on each edge: its middle, unless a node, an edge or a label is too near that."""
    lines = [np.linspace(places[a], places[b], 51) for a, b in graph.edges]
    spots: list[np.ndarray] = []
    for at, line in enumerate(lines):
        choices = line[[25, 22, 28, 19, 31, 16, 34, 13, 37]]
        room = np.full(len(choices), _ROOM)
        others = [*lines[:at], *lines[at + 1 :]]
        for points, weight in ((others, 1.0), (spots, 0.4), ([*places.values()], 0.25)):
            if points:
                room = np.minimum(room, weight * cdist(choices, np.vstack(points)).min(axis=1))
        spots.append(choices[room.argmax()])
    return spots


def _layout(graph: nx.Graph) -> dict[Hashable, tuple[float, float]]:
    """Place nodes by their distance in the graph, with separate components close by."""
    steps = nx.floyd_warshall_numpy(graph)
    steps[np.isinf(steps)] = steps[np.isfinite(steps)].max() / 2 + 1.5
    # The root evens out the spacing: long chains curl up and crowded hubs get room.
    distances = {
        node: dict(zip(graph, row**0.75, strict=True))
        for node, row in zip(graph, steps, strict=True)
    }
    start = nx.spring_layout(graph, seed=0)
    places = np.array(list(nx.kamada_kawai_layout(graph, distances, start).values()))
    if len(graph) <= _MOST_ON_A_RING and graph.size() > _DENSE * len(graph):
        rank = np.angle((places - places.mean(axis=0)) @ [1, 1j]).argsort().argsort()
        places = np.exp(2j * np.pi * rank / len(graph))[:, None].view(float)
    places -= (places.max(axis=0) + places.min(axis=0)) / 2
    places /= np.maximum(np.abs(places).max(axis=0), 0.3)
    return {node: (x, y) for node, (x, y) in zip(graph, places, strict=True)}


def _wrapped(name: str) -> str:
    """Break a long name after its spaces, hyphens and underscores."""
    lines = [""]
    for word in re.split(r"(?<=[ _-])", name):
        if lines[-1] and len(lines[-1] + word) > 14:
            lines.append("")
        lines[-1] += word
    return "\n".join(lines)
