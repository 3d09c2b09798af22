"""How many nats a labelling saves in describing the edges, against nodes drawn by degree alone."""

import math
from dataclasses import dataclass, replace

import numpy as np

from hyperpart import _core
from hyperpart._model.observations import Observations
from hyperpart._runtime.arguments import Array

_STEPS = np.linspace(0, 1, 25)
_CONCENTRATIONS = 1e-4 * 1e9**_STEPS
_MAX_TERMS = 2000
_MAX_CELLS = 4096  # of a table of label combinations
_MAX_TABLE_SIZE = 6
_CHANCE = 0.75  # the share of its labels that the best cut of a random graph of degree 3 pays for
TREE_MARGIN = 0.1  # a clean cut of a chain or a tree pays for all of them, within this


@dataclass(frozen=True)
class Score:
    """`gain` is net of the edge model's parameters; `cost` is that of stating the labels."""

    gain: float
    cost: float
    even_cost: float  # if the clusters were equal in size
    concentration: float  # of the urn that fits best
    table_size: int = 0  # edges up to this size are read by a table instead
    beliefs: float = -math.inf  # the evidence summed over all labellings, once it is known

    @property
    def evidence(self) -> float:
        """A lower bound on the log odds of these clusters against none."""
        return self.gain - self.cost

    @property
    def merit(self) -> float:
        """The gain beyond what fitting noise could give, by which to rank labellings of one k."""
        return self.gain - _CHANCE * self.cost

    @property
    def best_evidence(self) -> float:
        """The evidence by whichever estimate is the larger."""
        return max(self.evidence, self.beliefs)

    def supported_over(self, fewer: "Score | None") -> bool:
        """Whether these clusters add more than chance would to `fewer`, or to none."""
        fewer = fewer or Score(0, 0, 0, 1)
        gain, cost = self.gain - fewer.gain, self.cost - fewer.cost
        # Any input has a twig that can be cut off cleanly; only a chain can be halved so.
        even = cost > (self.even_cost - fewer.even_cost) / 2
        needed = 1 - TREE_MARGIN if even else 1 + TREE_MARGIN
        return gain > needed * cost or self.beliefs > max(0, fewer.best_evidence)

    @property
    def supported(self) -> bool:
        """Whether the clusters are more than chance would offer."""
        return self.supported_over(None)


def parameter_cost(parameters: float, observations: float) -> float:
    """Return the nats that state fitted parameters as finely as the data can tell them."""
    return parameters / 2 * math.log(math.e + observations / parameters)


def _label_cost(sizes: Array, volumes: Array) -> float:
    """Return the nats that state the clusters' shares and members, in no order.

    Members are coded by their cluster's share of the pins. That is just what an edge of a tree
    gains, so neither a dangling tree nor a few heavy edges can pay for a cluster.
    """
    sizes, shares = sizes[sizes > 0], volumes[sizes > 0] / volumes.sum()
    k = len(sizes)
    return float(-sizes @ np.log(shares)) + (k - 1) / 2 * math.log(sizes.sum()) - math.lgamma(k + 1)


def like_score(data: Observations, labels: Array, k: int) -> Score:
    """Score edges that join like nodes, by the Dirichlet-multinomial of their cluster counts.

    That is an urn: an edge's next pin is in cluster a with probability (α share[a] + its pins in a
    so far) / (α + its pins so far). The concentration α is fitted.
    """
    starts, counts = _core.count_repeats(data.context, data.edges, labels, k)
    counts *= data.worth
    cluster = np.repeat(np.arange(k + 1), np.diff(starts))
    sizes, volumes = np.bincount(labels, minlength=k), np.bincount(cluster, counts, k + 1)
    repeats = np.arange(len(counts)) - starts[cluster]
    kept = (repeats > 0) & (counts > 0)
    pulls = repeats[kept] * volumes[k] / volumes[cluster[kept]]
    if 0 < data.edges.order <= _MAX_TABLE_SIZE:  # the pins so far cannot be drawn again
        pulls /= 1 - repeats[kept] / np.append(sizes, len(labels))[cluster[kept]]
    signed = np.where(cluster == k, -counts, counts)[kept]
    concentration = _best_concentration(pulls, signed)
    gain = float(np.log1p(pulls / concentration) @ signed)
    total, size = counts[starts[k]], data.edges.order
    gain = max(0.0, gain - parameter_cost(1, total))
    if size:
        within = np.where(sizes >= size, counts[starts[1 : k + 1] - 1], 0)
        gain = max(gain, _planted_gain(within, volumes[:k], sizes, size) - parameter_cost(k, total))
    return Score(gain, _label_cost(sizes, volumes[:k]), len(labels) * math.log(k), concentration)


def _best_concentration(pulls: Array, counts: Array) -> float:
    """Return the α that maximises Σ counts × log(1 + pulls / α)."""
    if len(pulls) > _MAX_TERMS:  # huge edges; pulls within 1% of each other are pooled
        pools = (100 * np.log(pulls / pulls.min()) + 0.5).astype(np.intp)
        counts = np.bincount(pools, counts)
        pulls = pulls.min() * np.exp(np.arange(len(counts)) / 100)
    grid = _CONCENTRATIONS
    for _ in range(2):
        slopes = -(pulls / (pulls + grid[:, None])) @ counts
        above = 1 + int(np.argmax(slopes[1:] <= 0)) if slopes[-1] <= 0 else len(grid) - 1
        grid = grid[above - 1] * (grid[above] / grid[above - 1]) ** _STEPS
    return float(grid[len(grid) // 2])


def _planted_gain(within: Array, volumes: Array, sizes: Array, size: int) -> float:
    """Return the gain if each cluster has edges of its own, and the others fall anywhere.

    One urn misreads clusters that differ in how many edges they keep within them.
    """
    total, shares = volumes.sum() / size, np.maximum(volumes / volumes.sum(), 1e-300)
    across, loose = max(total - within.sum(), 1e-9), np.maximum(volumes - size * within, 1e-12)
    drawn = np.arange(size)
    distinct = (
        np.maximum(1 - drawn / np.maximum(sizes, 1)[:, None], 0) / (1 - drawn / sizes.sum())
    ).prod(axis=1)
    rest = loose / loose.sum()
    for _ in range(3):  # the others' shares, allowing for those that fell within a cluster
        fell = distinct * rest**size
        apart = max(1 - fell.sum(), 1e-9)
        rest = loose + size * across * fell / apart
        rest /= rest.sum()
    some = within > 0
    chance = np.log(np.maximum(distinct[some], 1e-300)) + size * np.log(shares[some])
    own = within[some] @ (np.log(within[some] / total) - chance)
    return float(own + across * math.log(across / total / apart) + loose @ np.log(rest / shares))


def largest_table(edges: _core.Edges, k: int) -> int:
    """Return the largest size of edge that a table can hold, or 0 if most pins are in larger."""
    size = min(_MAX_TABLE_SIZE, int(math.log(_MAX_CELLS + 0.5, k)))
    if edges.order:
        return edges.order if edges.order <= size else 0
    small = np.searchsorted(np.diff(edges.offsets) > size, True)  # the smallest come first
    return size if 2 * edges.offsets[small] >= edges.pins.size else 0


def split_tables(flat: Array, k: int, largest: int) -> list[Array]:
    """Return each size's table, made symmetric."""
    tables, start = [], 0
    for size in range(2, largest + 1):
        table = flat[start : (start := start + k**size)].reshape((k,) * size)
        for last in range(1, size):
            table = np.mean([table.swapaxes(axis, last) for axis in range(last + 1)], axis=0)
        tables.append(table)
    return tables


def chance_of(shares: Array, size: int, taken: Array | None = None) -> Array:
    """Return the table of label combinations for pins drawn by degree.

    A pin uses up the part `taken` of its cluster's share, as an edge cannot hold a node twice.
    """
    axes = np.ix_(*[np.arange(len(shares))] * size)
    used = np.zeros(len(shares)) if taken is None else taken
    table: Array = np.ones((1,) * size)
    for j, label in enumerate(axes):
        repeats = sum(label == earlier for earlier in axes[:j])
        table = table * shares[label] * np.maximum(1 - repeats * used[label], 1e-3)
    return table / table.sum()


def table_score(data: Observations, labels: Array, k: int) -> Score:
    """Score small edges by the full table of their label combinations, which can be any pattern."""
    largest = largest_table(data.edges, k)
    flat = data.worth * _core.count_combinations(data.context, data.edges, labels, k, largest)
    tables = [table for table in split_tables(flat, k, largest) if table.any()]
    volumes = np.sum([t.ndim * t.reshape(k, -1).sum(axis=1) for t in tables], axis=0)
    squares = np.bincount(labels, data.degrees**2, k)
    taken = squares / np.maximum(np.bincount(labels, data.degrees, k) ** 2, 1e-300)
    gain = 0.0
    for table in tables:
        seen, total = table > 0, table.sum()
        expected = total * chance_of(volumes / volumes.sum(), table.ndim, taken)
        saved = table[seen] @ np.log(table[seen] / expected[seen])
        gain += max(0, saved - parameter_cost(math.comb(k + table.ndim - 1, k - 1) - k, total))
    return replace(like_score(data, labels, k), gain=gain, table_size=largest)
