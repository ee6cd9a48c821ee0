"""A graphical model: a distribution stored as small tables, and questions put to it."""

from collections.abc import Hashable, Iterable
from functools import cached_property
from typing import TYPE_CHECKING, Any

import networkx as nx
import numpy as np
import pandas as pd

from geoposs.errors import InputError, warn
from geoposs.graphs.data.algebra import Kind, algebra_of
from geoposs.graphs.data.attributes import Names, Scope, as_names, positions, sizes_of, value_index
from geoposs.graphs.data.evidence import Evidence, read_evidence
from geoposs.graphs.data.factor import DEGREE_NAMES, Factor, shared_domains
from geoposs.graphs.data.projections import Projections
from geoposs.graphs.data.table import Data, projections_of
from geoposs.graphs.inference import quality, storage
from geoposs.graphs.inference.fitting import fit
from geoposs.graphs.inference.join_tree import JoinTree
from geoposs.graphs.inference.notes import Notes
from geoposs.graphs.inference.propagation import Propagator
from geoposs.graphs.inference.structure import Edge, Structure, cycle_in, edges_within, triangulate
from geoposs.graphs.limits import check_cells, listing
from geoposs.io.files import PathLike

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class Network:
    """A possibilistic, probabilistic or relational network: the combination of its factors.

    Most networks come from `learn`, `Network.from_graph` or `Network.load`.

    Parameters
    ----------
    factors
        Tables of one kind: one per clique or, if `directed`, one per attribute, with that
        attribute on the first axis and its parents on the others.
    attributes
        The order in which to list the attributes; by default, that in which they appear.

    Examples
    --------
    >>> from geoposs import graphs
    >>> era, lift = {"era": ["old", "new"]}, {"lift": ["no", "yes"]}
    >>> first = graphs.Factor([[0.5, 0.1], [0.0, 0.4]], era | lift)
    >>> second = graphs.Factor([[0.5, 0.2], [0.1, 0.4]], lift | {"price": ["low", "high"]})
    >>> graphs.Network([first, second]).query("price", {"era": "new"}).to_dict()
    {'low': 0.1, 'high': 0.4}
    """

    def __init__(
        self, factors: Iterable[Factor], *, directed: bool = False, attributes: Names | None = None
    ) -> None:
        self.factors = tuple(factors)
        self.directed = directed
        if len({factor.kind for factor in self.factors}) != 1 or not all(
            factor.attributes for factor in self.factors
        ):
            raise InputError("A network needs factors of one kind, each over some attribute.")
        self.kind: Kind = self.factors[0].kind
        domains = shared_domains(factor.domains for factor in self.factors)
        order = [] if attributes is None else as_names(attributes, domains)
        self.domains = {name: domains[name] for name in [*order, *domains]}
        self.attributes = tuple(self.domains)
        self._sizes = sizes_of(self.attributes, self.domains)
        self._position = {name: i for i, name in enumerate(self.attributes)}
        self._tables = [(self._scope(factor.attributes), factor.values) for factor in self.factors]
        self._structure = Structure(tuple(scope for scope, _ in self._tables), directed)
        self._indexes: dict[Scope, pd.Index] = {}
        self._notes = Notes()
        if directed:
            self._check_families()

    @classmethod
    def from_graph(cls, data: Data, graph: nx.Graph, *, kind: Kind | None = None) -> "Network":
        """Fill a networkx Graph or DiGraph over the attributes of `data` with projections."""
        if not isinstance(graph, nx.Graph):
            raise InputError("Give the graph as networkx.Graph(edges) or networkx.DiGraph(edges).")
        source = projections_of(data, kind)
        as_names(list(graph), source.domains)
        pairs = (positions(list(edge), source.domains) for edge in graph.edges())
        edges = {(first, second) for first, second in pairs}
        return fitted(source, Structure.of(len(source.names), edges, directed=graph.is_directed()))

    @classmethod
    def load(cls, path: PathLike) -> "Network":
        """Read a network that `save` wrote."""
        with storage.reading(path) as (factors, directed, attributes, notes):
            network = cls(factors, directed=directed, attributes=attributes)
        network._notes = notes
        return network

    def save(self, path: PathLike) -> None:
        """Write JSON to `path`. Values other than text, numbers and booleans become text."""
        storage.write(path, self.factors, self.directed, self.domains, self._notes)

    def __repr__(self) -> str:
        return (
            f"<Network, {self.kind}, {'directed' if self.directed else 'undirected'}: "
            f"{len(self.attributes)} attributes, {len(self.edges)} edges, "
            f"{self.parameters:,} parameters{self.description and '. '}{self.description}>"
        )

    @property
    def description(self) -> str:
        """For a network of streets, whether it shows the city as it is or without location."""
        return self._notes.description

    @property
    def edges(self) -> list[tuple[Hashable, Hashable]]:
        """The linked pairs of attributes; (parent, child) in a directed network."""
        return self._named(self._structure.edges)

    @property
    def parameters(self) -> int:
        """The number of cells in all factors."""
        return sum(factor.values.size for factor in self.factors)

    @property
    def stability(self) -> pd.Series:
        """For a network of streets, the share of the bootstraps in which each edge held."""
        index = pd.MultiIndex.from_tuples(self.edges, names=["parent", "child"])
        shares = [self._notes.stability.get(edge) for edge in self.edges]
        return pd.Series(shares, index, float, name="stability")

    @property
    def bins(self) -> pd.DataFrame:
        """For a network of streets, where each bin of each measurement begins and ends."""
        frames = {name: bins.to_frame() for name, bins in self._notes.bins.items()}
        if not frames:
            return pd.DataFrame(columns=["from", "to", "unit"])
        return pd.concat(frames, names=["attribute", "bin"])

    def query(self, target: Names, evidence: Evidence | None = None) -> pd.Series:
        """Return the exact degree of each value of `target` (one attribute or several).

        `evidence` gives each observed attribute a value, a set of values, or a mapping from
        values to degrees. Probabilities are rescaled to sum to 1. Possibilities are not: they
        say how possible it is to meet the value *and* the evidence. If the evidence is
        impossible, all degrees are 0 and a warning says so.

        An attribute that has `bins` also takes a number, or a range such as ``(100, 300)``,
        ``(None, 200)`` or ``"within 200 m"``. A range stands for all the bins that it meets.
        """
        names = as_names(target, self.domains)
        scope = self._scope(names)
        if scope not in self._indexes:
            check_cells(sizes_of(names, self.domains), "Ask about fewer attributes at a time.")
            self._indexes[scope] = value_index(names, self.domains)
        observed = read_evidence(self._notes.binned(evidence), self.domains)
        propagator = self._propagator if self._propagator.covers(scope) else self._compile(scope)
        vectors = {self._position[name]: degrees for name, degrees in observed.items()}
        degrees = propagator.posterior(scope, vectors)
        if not np.count_nonzero(degrees):
            warn(
                f"The network holds the evidence on {listing(observed)} to be impossible, so "
                "every degree is 0. Leave some of it out, or allow more values."
            )
        elif self.kind == "probabilistic":
            degrees /= degrees.sum()
        index = self._indexes[scope].view()
        return pd.Series(degrees, index=index, name=DEGREE_NAMES[self.kind], copy=False)

    def answer(self, target: Names, evidence: Evidence | None = None) -> pd.DataFrame:
        """Return what `query` returns as a table, with the edges of the target's `bins`.

        `target` and `evidence` are as in `query`.
        """
        return self._notes.with_edges(self.query(target, evidence))

    def joint(self) -> Factor:
        """Combine all factors into one table, which only small networks allow."""
        check_cells(self._sizes, "Use query, or quality, which never list all states.")
        table = algebra_of(self.kind).joint(self._tables, range(len(self.attributes)))
        return Factor(table, self.domains, kind=self.kind).conditional([])

    def quality(self, table: Data, *, variant: str = "avg") -> float:
        """Return Q, the weighted sum of the degrees of the training cases. Smaller is better.

        `variant` ("min", "avg" or "max") says which degree an imprecise case gets among those
        of its states. Q says nothing on new cases, where a wrong 0 would look good.

        `table` holds those cases.
        """
        return quality.quality(self._source(table).cases, self._tables, self._sizes, variant)

    def divergence(self, data: Data) -> float:
        """Return the specificity divergence (for probabilities, Kullback-Leibler) from `data`."""
        return quality.divergence(*self._joints(data), self.kind)

    def difference(self, data: Data) -> float:
        """Return the sum, over all states, of the gaps between the network and `data`."""
        joint, model = self._joints(data)
        return float(np.abs(model - joint).sum())

    def decomposes(self, data: Data) -> bool:
        """Test whether the network gives every state exactly the degree that `data` gives it."""
        return quality.decomposes(*self._joints(data))

    def to_networkx(self) -> nx.Graph:
        """Return the graph (a DiGraph if directed); each node carries its `domain`.

        In a network of streets, each node also has a `label` and each edge its `stability`.
        """
        graph = self._graph(self._structure.edges, nx.DiGraph if self.directed else nx.Graph)
        nx.set_node_attributes(graph, dict(self._notes.labels), "label")
        nx.set_edge_attributes(graph, dict(self._notes.stability), "stability")
        return graph

    def moral_graph(self) -> nx.Graph:
        """Return the undirected graph that links all attributes which share a factor."""
        return self._graph(edges_within(self._structure.scopes), nx.Graph)

    def triangulation(self) -> nx.Graph:
        """Return the moral graph with the chords that inference adds to it."""
        cliques = triangulate(self._structure.scopes, list(self._sizes.values()))
        return self._graph(edges_within(cliques), nx.Graph)

    def join_tree(self) -> nx.Graph:
        """Return the tree of cliques (tuples of attributes); each edge carries its `separator`."""
        tree = JoinTree(self._structure.scopes, self._sizes)
        cliques = [tuple(self.attributes[i] for i in clique) for clique in tree.cliques]
        graph = nx.empty_graph(cliques)
        for first, second in tree.edges:
            separator = tuple(name for name in cliques[first] if name in cliques[second])
            graph.add_edge(cliques[first], cliques[second], separator=separator)
        return graph

    def draw(
        self,
        *,
        ax: "Axes | None" = None,
        highlight: Names = (),
        figsize: tuple[float, float] | None = None,
        title: str | None = None,
        fontsize: float = 9,
        linewidth: float = 1,
    ) -> "Axes":
        """Draw the graph with matplotlib, marking the attributes in `highlight`.

        The `title` is by default the network's `description`. `ax`, `figsize`, `fontsize` and
        `linewidth` are as in Matplotlib.
        """
        from geoposs.graphs.inference.drawing import draw

        marked = as_names(highlight, self.domains)
        title = self.description if title is None else title
        return draw(self.to_networkx(), ax, marked, figsize, title, fontsize, linewidth)

    @cached_property
    def _propagator(self) -> Propagator:
        return self._compile()

    def _compile(self, *together: Scope) -> Propagator:
        tree = JoinTree([*self._structure.scopes, *together], self._sizes)
        return Propagator(tree, self._tables, algebra_of(self.kind))

    def _scope(self, names: Iterable[Hashable]) -> Scope:
        return tuple([self._position[name] for name in names])

    def _named(self, edges: Iterable[Edge]) -> list[tuple[Hashable, Hashable]]:
        return [(self.attributes[first], self.attributes[second]) for first, second in edges]

    def _graph(self, edges: Iterable[Edge], graph_class: Any) -> nx.Graph:
        graph = graph_class(kind=self.kind)
        graph.add_nodes_from((name, {"domain": values}) for name, values in self.domains.items())
        graph.add_edges_from(self._named(edges))
        return graph

    def _source(self, data: Data) -> Projections:
        source = projections_of(data, self.kind)
        if source.names != list(self.attributes):
            raise InputError(
                f"The data must have the network's attributes, in order: "
                f"{listing(self.attributes)}. They have {listing(source.names)}."
            )
        shared_domains([self.domains, source.domains])
        return source

    def _joints(self, data: Data) -> tuple[np.ndarray, np.ndarray]:
        model = self.joint().values
        return self._source(data).table(self._scope(self.attributes)), model

    def _check_families(self) -> None:
        children = [factor.attributes[0] for factor in self.factors]
        if wrong := [name for name in self.attributes if children.count(name) != 1]:
            raise InputError(
                "In a directed network, each attribute comes first in exactly one factor. "
                f"That is not so for {listing(wrong)}."
            )
        if cycle := [self.attributes[i] for i in cycle_in(self._structure.edges)]:
            raise InputError(f"The edges form a cycle through {listing(cycle)}. Remove one.")


def fitted(source: Projections, structure: Structure) -> Network:
    factors = [source.factor(scope, table) for scope, table in fit(source, structure)]
    return Network(factors, directed=structure.directed, attributes=source.names)
