"""What `partition` returns."""

import functools
import os
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from hyperpart._analysis import edge_labels, hierarchy, prediction
from hyperpart._analysis.score import judged
from hyperpart._analysis.summary import Summary, central_first, summarise
from hyperpart._clustering.starts import Starts
from hyperpart._hypergraph import Hypergraph
from hyperpart._hypergraph.ids import id_array
from hyperpart._hypergraph.labels import cluster_sums, spread
from hyperpart._model.problem import problem_within
from hyperpart._runtime.arguments import Array, whole_number
from hyperpart._runtime.execution import Context
from hyperpart._spectral.chebyshev import Eigenspace


@dataclass(frozen=True, eq=False, repr=False)
class Partition:
    """The clusters of a hypergraph. Every per-node array is aligned with `nodes`.

    Attributes
    ----------
    hypergraph
        What was partitioned.
    labels
        0..k−1, numbered by first appearance; −1 for a node that no edge links to another.
    k
        The number of clusters.
    confidence
        With "auto", the probability that each label is right, lowered where other starts
        disagree. Otherwise None.
    method
        What ran.
    supported
        With "auto", how many clusters have evidence. If that is below k, the least cohesive
        were split to make up the number. Otherwise None.
    names
        With `known`, each label's name, or None for a cluster without one. Otherwise None.
    """

    hypergraph: Hypergraph
    labels: Array
    k: int
    confidence: Array | None
    method: str
    supported: int | None = None
    names: list[Any] | None = None

    @functools.cached_property
    def strength(self) -> float | None:
        """How much the clusters shorten a description of the edges, over the cost of the labels.

        Above 1 the structure cannot be chance. None with a published method, for which
        `hyperpart.score` gives it, and where no component is divided.
        """
        return None if self.confidence is None else self._judgement[0]

    @functools.cached_property
    def _judgement(self) -> tuple[float | None, bool]:
        return judged(self.hypergraph, self.labels, Context())

    @functools.cached_property
    def embedding(self) -> Array:
        """The leading eigenvectors as rows, with at least k columns."""
        return self._clique_eigenspace().embedding

    @functools.cached_property
    def eigenvalues(self) -> Array:
        """At least k, descending, of the same matrix."""
        return self._clique_eigenspace().eigenvalues

    @functools.cached_property
    def eigengap(self) -> float:
        """An estimate of how far eigenvalue k lies above the next; NaN where none was found."""
        return self._clique_eigenspace().eigengap

    def _keep(self, found: Eigenspace, linked: Array) -> Eigenspace:
        found = found._replace(embedding=spread(found.embedding, linked, 0))
        vars(self).update(found._asdict())
        return found

    def _clique_eigenspace(self) -> Eigenspace:
        """Find what the default did not need."""
        context = Context()
        components = self.hypergraph._edges.components(context)
        problem = problem_within(self.hypergraph._valued_edges, components, 0, context)
        return self._keep(
            Starts(problem).eigenspace(min(self.k, problem.edges.nodes)), components >= 0
        )

    @property
    def nodes(self) -> Array:
        """The node ids."""
        return self.hypergraph.nodes

    def to_dict(self) -> dict[Any, int]:
        """Return each node's label."""
        return dict(zip(self.nodes.tolist(), self.labels.tolist(), strict=True))

    def to_frame(self) -> Any:
        """Return a pandas DataFrame of node, label and confidence, and with `known` the name."""
        try:
            import pandas
        except ImportError as error:
            raise ImportError("to_frame needs pandas: pip install pandas") from error

        confidence = np.nan if self.confidence is None else self.confidence
        frame = pandas.DataFrame(
            {"node": self.nodes, "label": self.labels, "confidence": confidence}
        )
        if self.names is not None:
            frame["name"] = id_array([*self.names, None])[self.labels]
        return frame

    @functools.cached_property
    def _central_first(self) -> Array:
        return central_first(self.hypergraph, self.labels)

    def _leaders(self, labels: Iterable[int], most: int) -> list[list[Any]]:
        bounds = np.r_[0, np.cumsum(cluster_sums(self.labels))].tolist()
        order = self._central_first
        return [self.nodes[order[bounds[a] : bounds[a + 1]][:most]].tolist() for a in labels]

    def clusters(self) -> list[list[Any]]:
        """Return each label's node ids, first those with most links within the cluster."""
        return self._leaders(range(self.k), len(self.labels))

    def summary(self, rows: int = 20, members: int = 5) -> Summary:
        """Describe the result in words, and list its `rows` largest clusters.

        It is a string, and shows as a table in a notebook.
        """
        return summarise(self, whole_number(rows, "rows", 1), whole_number(members, "members", 1))

    @functools.cached_property
    def linkage(self) -> Array:
        """The merge tree over the k clusters, as `scipy.cluster.hierarchy` takes it."""
        return hierarchy.linkage(self.hypergraph, self.labels)

    def coarsen(self, k: int) -> Partition:
        """Return k clusters that are unions of these, by cutting `linkage`.

        Each node keeps its confidence, which is now a lower bound.
        """
        if whole_number(k, "k", 1) >= self.k:
            if k == self.k:
                return self
            raise ValueError(
                f"k={k} is more than the {self.k:,} clusters; to go deeper, partition a subgraph"
            )
        parent, above = hierarchy.cut(self.linkage, k)
        names = None
        if self.names is not None:
            held: list[list[Any]] = [[] for _ in range(k)]
            for label, name in zip(parent.tolist(), self.names, strict=True):
                held[label] += [] if name is None else [name]
            names = [each[0] if len(each) == 1 else None for each in held]
        coarse = replace(
            self,
            labels=np.r_[parent, -1][self.labels],
            k=int(k),
            method=self.method.removesuffix(", coarsened") + ", coarsened",
            supported=None if self.supported is None else min(self.supported, k),
            names=names,
        )
        vars(coarse)["linkage"] = above
        return coarse

    @functools.cached_property
    def memberships(self) -> Any:
        """A sparse nodes × k array: the share of each node's edges, by weight, in each cluster."""
        return edge_labels.memberships(self.hypergraph, self.labels)

    @functools.cached_property
    def edge_labels(self) -> dict[Any, int]:
        """Each edge's label by its id, repeated edges included.

        Where edges came without ids, the keys are the tuples of ``hypergraph.edges()``.
        """
        return edge_labels.labels_by_id(self.hypergraph, self.labels)

    def label_edges(self, edges: Any) -> Array:
        """Return the cluster that holds most members of each edge, old or new, in the order given.

        Members without a label have no say, and an edge with no others gets −1.
        """
        return edge_labels.label_edges(self.hypergraph, self.labels, edges)

    def predict(self, edges: Any) -> dict[Any, int]:
        """Return a label for each node of these edges that the result has not seen.

        A node that no path of them joins to a labelled one gets −1.
        """
        return prediction.predict(self.hypergraph, self.labels, self._judgement[1], edges)

    def plot(self, path: str | os.PathLike[str] | None = None) -> Any:
        """Draw the clusters, their merge tree and the spectral views; return the Figure."""
        from hyperpart._plot import plot_partition

        return plot_partition(self, path)

    def __repr__(self) -> str:
        linked = self.labels >= 0
        parts = [f"{len(linked):,} nodes", f"k={self.k}", f"method={self.method!r}"]
        if not linked.all():
            parts.insert(1, f"{np.count_nonzero(~linked):,} unlinked")
        if self.supported is not None and self.supported < self.k:
            parts.insert(-1, f"only {self.supported:,} supported")
        if self.strength is not None:
            parts.append(f"strength {self.strength:.3g}")
        if self.confidence is not None:
            parts.append(f"mean confidence {self.confidence[linked].mean():.2f}")
        elif not np.isnan(vars(self).get("eigengap", np.nan)):
            parts.append(f"eigengap {self.eigengap:.3g}")
        return f"Partition({', '.join(parts)})"
