"""What `partition` returns."""

import functools
import os
from dataclasses import dataclass
from typing import Any

import numpy as np

from hyperpart._clustering.starts import Starts
from hyperpart._hypergraph import Hypergraph
from hyperpart._hypergraph.edges import linking_edges, rescaled
from hyperpart._hypergraph.labels import spread
from hyperpart._model.problem import Problem
from hyperpart._runtime.arguments import Array
from hyperpart._runtime.execution import execution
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
    strength
        With "auto", how much the clusters shorten a description of the edges, over the cost of
        stating the labels. Above 1 the structure cannot be chance. None with other methods, and
        where no component is divided.
    method
        What ran.
    supported
        With "auto", how many clusters the evidence bears. If that is below k, the least cohesive
        were split to make up the number. Otherwise None.
    """

    hypergraph: Hypergraph
    labels: Array
    k: int
    confidence: Array | None
    strength: float | None
    method: str
    supported: int | None = None

    @functools.cached_property
    def embedding(self) -> Array:
        """The leading eigenvectors as rows, with at least k columns."""
        return self._keep(self._clique_eigenspace()).embedding

    @functools.cached_property
    def eigenvalues(self) -> Array:
        """At least k, descending, of the same matrix."""
        return self._keep(self._clique_eigenspace()).eigenvalues

    @functools.cached_property
    def eigengap(self) -> float:
        """An estimate of how far eigenvalue k lies above the next; NaN where none was found."""
        return self._keep(self._clique_eigenspace()).eigengap

    def _keep(self, found: Eigenspace) -> Eigenspace:
        found = found._replace(embedding=spread(found.embedding, self.labels >= 0, 0))
        vars(self).update(found._asdict())
        return found

    def _clique_eigenspace(self) -> Eigenspace:
        """Find what the default did not need."""
        with execution(blas=False) as context:
            edges = linking_edges(self.hypergraph._valued_edges, context, self.labels >= 0)
            problem = Problem(rescaled(edges, context), edges.components(context), 0, context)
            return Starts(problem).eigenspace(self.k)

    @property
    def nodes(self) -> Array:
        """The node ids."""
        return self.hypergraph.nodes

    def to_dict(self) -> dict[Any, int]:
        """Return each node's label."""
        return dict(zip(self.nodes.tolist(), self.labels.tolist(), strict=True))

    def plot(self, path: str | os.PathLike[str] | None = None) -> Any:
        """Draw the spectrum, the embedding and the affinities; return the matplotlib Figure."""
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
        elif not np.isnan(self.eigengap):
            parts.append(f"eigengap {self.eigengap:.3g}")
        return f"Partition({', '.join(parts)})"
