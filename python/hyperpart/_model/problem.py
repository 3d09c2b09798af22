"""What is to be clustered: linked edges, read as counts of observations, and their components."""

import functools

import numpy as np

from hyperpart import _core
from hyperpart._hypergraph.edges import (
    NO_WEIGHTS,
    edge_sizes,
    linking_edges,
    rescaled,
    shared_out,
    weights_of,
)
from hyperpart._hypergraph.labels import count
from hyperpart._runtime.arguments import Array
from hyperpart._runtime.execution import Context

_LEAST = 1e-6  # of a weight or a value, so that float32 holds their products
_MAX_SATURATION = 0.75  # beyond it the few absent edges say less than their variance suggests


class Observations:
    """Edges whose weight 1 counts as `worth[c]` independent observations in component c.

    An edge that is present with probability p has variance p (1 − p), where the models assume p.
    So worth = 1 / (1 − p), with p the mean weight of a possible edge.
    """

    def __init__(self, edges: _core.Edges, components: Array, context: Context) -> None:
        self.edges = edges
        self.urn = _core.Urn(context, edges, components)
        self.degrees = self.urn.degrees
        self.sizes, self.volumes = self.urn.component_sizes, self.urn.component_volumes
        self.worth = np.ones(len(self.volumes))
        if edges.weights.size and edges.weights.max() > 1:  # mean over mean square
            self.worth *= min(1, edges.weights.sum() / np.square(edges.weights).sum())
        if 0 < edges.order < 16 and not edges.values.size:
            drawn = np.arange(edges.order)
            possible = ((self.sizes[:, None] - drawn) / (drawn + 1)).prod(axis=1)
            saturation = self.worth * self.volumes / edges.order / possible
            self.worth /= 1 - np.minimum(saturation, _MAX_SATURATION)
        self.main_worth = float(self.worth[self.volumes.argmax()])


class Problem:
    """Edges whose nodes are all linked. `components` numbers each node's from 0.

    A weight is not a count of independent observations, and its unit means nothing. To place
    nodes, a weight or a pin's value w counts as log₂(1 + w / median). That is `observed`.
    """

    def __init__(self, edges: _core.Edges, components: Array, seed: int, context: Context) -> None:
        self.components, self.seed, self.context = (
            components.astype(np.int32, copy=False),
            seed,
            context,
        )
        self._given = edges
        self.observed = self._read(logarithmic(edges.weights), logarithmic(edges.values))
        self.edges, self.sizes = self.observed.edges, self.observed.sizes

    def _read(self, weights: Array, values: Array) -> Observations:
        edges = self._given.with_weights(self.context, weights).with_values(self.context, values)
        return Observations(edges, self.components, self.context)

    @functools.cached_property
    def bounded(self) -> list[Observations]:
        """The readings min(1, w / cap), for a few caps, by which clusters are told from chance.

        Under chance a likelihood ratio has mean 1, and a power of it up to 1 has no more. So no
        weights can pass for structure, and the cap with most evidence may be taken.
        """
        edges = self._given
        if not edges.weights.size and not edges.values.size:
            return [self.observed]
        caps = zip(_caps(edges.weights, edges.nodes), _caps(edges.values, edges.nodes), strict=True)
        return [
            self._read(_capped(edges.weights, weight), _capped(edges.values, value))
            for weight, value in dict.fromkeys(caps)
        ]

    @functools.cached_property
    def unbiased(self) -> Observations:
        """The most even bounded reading, less the edges whose size alone skews their members.

        An edge of m pins holds no node twice, so a node of degree d is in it less often than in a
        typical edge, by about (m − typical m) d / 2V. That gains m × variance / 2 nats, too little
        for labels to have evidence but enough for beliefs, so the weight divides it down to 1/8.
        """
        data = self.bounded[0]
        if data.edges.order:
            return data
        sizes, degrees, volume = edge_sizes(data.edges), data.degrees, data.volumes.sum()
        variance = (degrees**3).sum() / volume - ((degrees**2).sum() / volume) ** 2
        bias = sizes * ((sizes - np.average(sizes, weights=sizes)) / volume) ** 2 * variance
        return self._read(
            np.maximum(weights_of(data.edges) / (1 + bias), _LEAST), data.edges.values
        )

    @functools.cached_property
    def walk(self) -> _core.Walk:
        """The clique expansion, with weights w / (size − 1), for products."""
        self.context.stage("linking the nodes")
        return _core.Walk(self.context, shared_out(self.edges, self.context, 1), True)

    @functools.cached_property
    def links(self) -> _core.Walk:
        """The same with each edge kept apart, for refinement."""
        if not self.walk.merged:
            return self.walk
        return _core.Walk(self.context, shared_out(self.edges, self.context, 1), False)

    def component_of(self, labels: Array) -> Array:
        """Return each cluster's component."""
        found = np.zeros(count(labels), np.intp)
        if len(self.sizes) > 1:
            found[labels] = self.components
        return found


def problem_within(edges: _core.Edges, components: Array, seed: int, context: Context) -> Problem:
    """Return the problem of the nodes whose component is not −1."""
    keep = components >= 0
    return Problem(
        rescaled(linking_edges(edges, context, keep), context), components[keep], seed, context
    )


def logarithmic(weights: Array) -> Array:
    """Return what weights or values count for in placing nodes."""
    if not weights.size:
        return weights
    return np.maximum(np.log2(1 + weights / np.median(weights)), _LEAST)


def _caps(weights: Array, nodes: int) -> Array:
    """Return a light weight, the median, and two up to what enough edges reach to label nodes."""
    if not weights.size:
        return np.ones(4)
    tenth = len(weights) // 10
    ranks = [tenth, len(weights) // 2, len(weights) - 1 - min(tenth, nodes)]
    light, median, heavy = np.partition(weights, ranks)[ranks]
    octaves = np.log2(np.array([light, median, heavy, heavy]) / median) * [1, 1, 0.5, 1]
    return median * 2 ** np.round(octaves)


def _capped(weights: Array, cap: float) -> Array:
    capped = np.clip(weights / cap, _LEAST, 1)
    return NO_WEIGHTS if capped.min(initial=1) == 1 else capped
