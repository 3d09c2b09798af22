"""Weighted edges as counts of observations, which is what a likelihood needs."""

import functools
import math

import numpy as np

from hyperpart import _core
from hyperpart._runtime.arguments import Array
from hyperpart._runtime.execution import Context

_MAX_SATURATION = 0.9
_OUTWEIGHS = 4  # times the median degree: enough for an edge to decide its own nodes


class Observations:
    """Edges whose weight 1 counts for `worth` independent observations.

    That is the mean over the variance of the weight of a possible edge, so that chance gives the
    score the spread that it assumes, whatever the weights' unit or the hypergraph's density.
    """

    def __init__(self, edges: _core.Edges, context: Context) -> None:
        total = squares = float(edges.count)
        if edges.weights.size:
            # Edges too few to label the nodes must not set the scale, or drown out the rest.
            rank = edges.count - 1 - min(edges.count // 10, edges.nodes // 20)
            heavy = np.partition(edges.weights, rank)[rank]
            usual = np.minimum(edges.weights / heavy, 1)
            total, squares = float(usual.sum()), float(usual @ usual)
            most = max(heavy, _OUTWEIGHS * float(np.median(edges.degrees(context))))
            edges = edges.with_weights(context, np.clip(edges.weights, 1e-12 * heavy, most) / heavy)
        self.edges, self.context = edges, context
        self.evenness = total**2 / squares / edges.count
        possible = math.comb(edges.nodes, edges.order) if 0 < edges.order < 16 else math.inf
        saturation = min(_MAX_SATURATION, total**2 / squares / possible)
        self.worth = total / squares / (1 - saturation)

    @functools.cached_property
    def degrees(self) -> Array:
        """Each node's observations."""
        return self.worth * self.edges.degrees(self.context)

    def tempered(self) -> "Observations":
        """Return the edges with their weights in the same order, but close together."""
        weights = self.edges.weights
        even = self.edges.with_weights(self.context, np.log(np.e + weights / np.median(weights)))
        return Observations(even, self.context)
