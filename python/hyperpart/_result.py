"""What `partition` returns."""

import os
from dataclasses import dataclass
from typing import Any

import numpy as np

from hyperpart._hypergraph import Hypergraph
from hyperpart._runtime.arguments import Array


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
    embedding
        The rows that k-means saw, with at least k columns. With "auto", those of its best
        spectral candidate.
    eigenvalues
        At least k, descending, of the same matrix.
    eigengap
        An estimate of how far eigenvalue k lies above the next; NaN where none was found.
    confidence
        With "auto", the probability that each label is right. Otherwise None.
    strength
        With "auto", how much the clusters shorten a description of the edges, over the cost of
        stating the labels. Above 1 the structure cannot be chance. Otherwise None.
    method
        What ran.
    """

    hypergraph: Hypergraph
    labels: Array
    k: int
    embedding: Array
    eigenvalues: Array
    eigengap: float
    confidence: Array | None
    strength: float | None
    method: str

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
        if self.strength is not None:
            parts.append(f"strength {self.strength:.3g}")
        if self.confidence is not None:
            parts.append(f"mean confidence {self.confidence[linked].mean():.2f}")
        elif not np.isnan(self.eigengap):
            parts.append(f"eigengap {self.eigengap:.3g}")
        return f"Partition({', '.join(parts)})"
