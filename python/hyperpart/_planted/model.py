"""The planted partition model: its arguments, its shortcuts and its samples."""

import math
from typing import Any

import numpy as np

from hyperpart import _core
from hyperpart._hypergraph.edges import NO_WEIGHTS
from hyperpart._hypergraph.hypergraph import Hypergraph
from hyperpart._planted.blocks import Blocks, TensorBlocks, TwoLevelBlocks, kesten_stigum
from hyperpart._planted.bounds import BoundsReport, bounds_report
from hyperpart._planted.population import Population, population_of
from hyperpart._runtime.arguments import Array, checked_seed, real_array, whole_number
from hyperpart._runtime.execution import Context, execution

_TRIALS_FROM = 0.15  # about where a trial for every set was measured to overtake draws
_ROUNDING = 1e-12  # the relative error allowed in a number that the caller computed


class PlantedModel:
    """Random hypergraphs in which each set of `order` nodes is an edge independently.

    The probability depends only on the blocks that the set's nodes lie in. Give it either as `p`
    and `q`, or as `B`.

    Parameters
    ----------
    sizes
        The number of nodes in each of the k blocks.
    order
        The number of nodes in an edge. By default, 3, or the number of axes of `B`.
    p
        The probability of a set within one block: one number, or one for each block.
    q
        The probability of any other set.
    B
        A symmetric k × … × k tensor of probabilities.

    Examples
    --------
    >>> model = PlantedModel([3, 4], order=3, p=1, q=0)
    >>> H, labels = model.sample(seed=0)
    >>> H, labels.tolist()
    (Hypergraph(7 nodes, 5 edges of size 3), [0, 0, 0, 1, 1, 1, 1])
    """

    def __init__(
        self, sizes: Any, order: int | None = None, p: Any = None, q: Any = None, *, B: Any = None
    ) -> None:
        sizes = _checked_sizes(sizes)
        self._blocks: Blocks
        if B is not None and p is None and q is None:
            B = _checked_tensor(B, len(sizes))
            if order is not None and order != B.ndim:
                raise ValueError(f"order is {order!r}, but B has {B.ndim} axes; leave order out")
            self._blocks = TensorBlocks(sizes, _checked_order(B.ndim, sizes), B)
        elif B is None and p is not None and q is not None:
            p, q = _probabilities(p, "p"), _probabilities(q, "q")
            if p.shape not in ((), sizes.shape) or q.shape:
                raise ValueError(
                    f"p must be one number or {len(sizes)}, one for each block, and q one number; "
                    "for anything else, give the tensor B"
                )
            order = _checked_order(3 if order is None else order, sizes)
            self._blocks = TwoLevelBlocks(sizes, order, np.broadcast_to(p, sizes.shape), float(q))
        else:
            raise TypeError("give either both p and q, or the tensor B")

    @classmethod
    def dense_block(
        cls, n: int, order: int = 3, *, p: float, q: float, size: int | None = None
    ) -> PlantedModel:
        """Hide one block of `size` nodes, by default ⌊√n⌋, among n (the paper's Corollary 3).

        Sets within that block have probability `p`, and all others `q`.

        Examples
        --------
        >>> PlantedModel.dense_block(100, p=0.9, q=0.1)
        PlantedModel([10, 90], order=3, p=[0.9, 0.1], q=0.1)
        """
        n = whole_number(n, "n", 2)
        size = math.isqrt(n) if size is None else whole_number(size, "size", 1)
        if size >= n:
            raise ValueError(f"size must be less than n = {n:,}, not {size:,}")
        inside, outside = float(_number(p, "p")), float(_number(q, "q"))
        return cls([size, n - size], order, [inside, outside], outside)

    @classmethod
    def sparse(cls, sizes: Any, order: int = 3, *, degree: float, snr: float) -> PlantedModel:
        """Choose p ≥ q to give a mean of `degree` edges a node and a Kesten–Stigum ratio of `snr`.

        Equal blocks can be detected efficiently where `snr` exceeds 1. It can be at most about
        (order − 1) × degree, where no edge joins two blocks.

        Examples
        --------
        >>> model = PlantedModel.sparse([5000, 5000], degree=10, snr=2)
        >>> round(model.expected_edges()), round(model.kesten_stigum(), 6)
        (33333, 2.0)
        """
        sizes = _checked_sizes(sizes)
        order = _checked_order(order, sizes)
        degree, snr = _number(degree, "degree"), _number(snr, "snr")
        if len(sizes) < 2 or np.sort(sizes)[-2] < order:
            raise ValueError(f"a signal needs two or more blocks of at least {order} nodes")
        n = int(sizes.sum())
        distinct, counts = np.unique(sizes, return_counts=True)
        within = sum(math.comb(s, order) * int(c) for s, c in zip(distinct, counts, strict=True))
        edges, sets = degree * n / order, math.comb(n, order)
        if sets > 1e300:
            raise ValueError(f"at order {order} the probabilities underflow; use a lower order")

        def blocks(share: float) -> TwoLevelBlocks:
            """Spread `share` of the edges within blocks, and the rest over all sets."""
            q = (1 - share) * edges / sets
            return TwoLevelBlocks(sizes, order, np.full(len(sizes), q + share * edges / within), q)

        most = kesten_stigum(blocks(1))
        if snr > most * (1 + _ROUNDING):
            raise ValueError(
                f"snr can be at most {most:.6g} at degree {degree:g}, not {snr:g}; "
                "lower snr or raise degree"
            )
        share, step = 0.0, 1.0
        while snr and step > 2**-53:
            if share + step <= 1 and kesten_stigum(blocks(share + step)) <= snr:
                share += step
            step /= 2
        chosen = blocks(share)
        if chosen.p[0] > 1:
            raise ValueError(
                f"degree {degree:g} at snr {snr:g} needs p = {chosen.p[0]:.3g}, above 1; "
                "lower them or use larger blocks"
            )
        return cls(sizes, order, chosen.p, chosen.q)

    @property
    def sizes(self) -> Array:
        """The number of nodes in each block."""
        return self._blocks.sizes

    @property
    def order(self) -> int:
        """The number of nodes in an edge."""
        return self._blocks.order

    @property
    def labels(self) -> Array:
        """Each node's block."""
        Context().require(8.0 * self.sizes.sum(), "the labels")
        return np.repeat(np.arange(len(self.sizes)), self.sizes)

    def expected_edges(self) -> float:
        """Return the mean number of edges in a sample."""
        regions = self._blocks.regions(Context())
        return float(_scaled(regions.log_sizes(), regions.probability).sum())

    def sample(self, seed: int = 0, threads: int | None = None) -> tuple[Hypergraph, Array]:
        """Draw a hypergraph, and return it with each node's block.

        Its nodes are 0..n−1 in block order, isolated ones included. The draw is exact, takes time
        in proportion to its edges and is the same for any `threads`.
        """
        seed, context, n = checked_seed(seed), Context(threads), int(self.sizes.sum())
        regions = self._blocks.regions(context)
        log_sizes = regions.log_sizes()
        edges = _scaled(log_sizes, regions.probability).sum()
        # The pins are held as drawn, sorted and final, beside a sort record and a weight.
        context.require(
            edges * (12 * self.order + 32) + 16 * n,
            f"a sample of {n:,} nodes and about {edges:.3g} edges",
        )
        possible = (regions.probability > 0) & (log_sizes > -np.inf)
        low, high, probability = (column[possible] for column in regions)
        draws, rare = np.full(len(low), -1, np.int64), probability < _TRIALS_FROM
        means = _scaled(log_sizes[possible][rare], -np.log1p(-probability[rare]))
        draws[rare] = np.random.default_rng(seed).poisson(means)
        pins = _core.draw_sets(context, self.order, low, high, probability, draws, seed)
        H = Hypergraph._from_positions(np.arange(n), pins, self.order, threads=threads)
        H._edges = H._edges.with_weights(context, NO_WEIGHTS)  # a set hit twice is one edge
        return H, self.labels

    def population(self, *, repeats: bool = False) -> Population:
        """Return the expected degrees, P, C, the spectrum of 𝓛 and the paper's δ.

        They are exact for edges of distinct nodes. With `repeats`, they follow the paper, whose
        sums also run over tuples that hold a node twice.

        Examples
        --------
        >>> PlantedModel([10, 10], p=0.5, q=0.25).population(repeats=True).C.round(6).tolist()
        [[437.5, 375.0], [375.0, 437.5]]
        """
        return population_of(self._blocks, repeats)

    def expected_cooccurrence(self) -> Array:
        """Return E[W] as an n × n array, for edges of distinct nodes."""
        return self.population().cooccurrence()

    def eigengap(self) -> float:
        """Return λ_k − λ_(k+1) of the population matrix 𝓛."""
        return self.population().eigengap

    def kesten_stigum(self, *, repeats: bool = False) -> float:
        """Return the signal-to-noise ratio of the sparse limit; 1 is the detection threshold.

        It is λ₂² / λ₁ of the matrix that counts a node's expected neighbours in each block.
        `repeats` is as for `population`.
        """
        with execution():
            return kesten_stigum(self._blocks, repeats)

    def bounds(self, seed: int = 0, threads: int | None = None) -> BoundsReport:
        """Run the paper's algorithm on `sample(seed)`, and set each step beside its bound.

        The report says which premises hold and which bounds are vacuous. It needs W as a dense
        n × n array, and raises ValueError where `method="hosvd"` does.

        Examples
        --------
        >>> report = PlantedModel([60, 60], p=0.9, q=0.1).bounds()
        >>> report.bounds["Lemma 8"].measured, report.bounds["Theorem 1"].vacuous
        (0, True)
        """
        return bounds_report(
            self.population(), *self.sample(seed, threads), self.order, seed, threads
        )

    def __repr__(self) -> str:
        blocks = self._blocks
        if isinstance(blocks, TensorBlocks):
            return f"PlantedModel({_listed(self.sizes)}, B=<tensor of order {self.order}>)"
        p = f"{blocks.p[0]:.6g}" if np.ptp(blocks.p) == 0 else _listed(blocks.p)
        return f"PlantedModel({_listed(self.sizes)}, order={self.order}, p={p}, q={blocks.q:.6g})"


def _listed(values: Array) -> str:
    return str(values.tolist()) if len(values) <= 8 else f"<{len(values):,} values>"


def _scaled(log_sizes: Array, rates: Array) -> Array:
    with np.errstate(divide="ignore", over="ignore"):
        return np.exp(log_sizes + np.log(rates))


def _checked_sizes(sizes: Any) -> Array:
    if isinstance(sizes, str | bytes | dict | set) or not np.iterable(sizes):
        raise TypeError(f"sizes must list each block's size, as in [50, 50], not {sizes!r}")
    checked = [whole_number(size, f"sizes[{a}]", 1) for a, size in enumerate(sizes)]
    if not 0 < sum(checked) < 2**31:
        raise ValueError(f"sizes must add up to between 1 and 2³¹ − 1 nodes, not {sum(checked):,}")
    array = np.array(checked, np.int64)
    array.flags.writeable = False
    return array


def _checked_order(order: Any, sizes: Array) -> int:
    most = min(int(sizes.sum()), _core.max_order)
    if whole_number(order, "order", 2) > most:
        raise ValueError(f"with {sizes.sum():,} nodes, order can be at most {most:,}, not {order}")
    return int(order)


def _reals(values: Any, name: str) -> Array:
    return real_array(values, name).astype(np.float64, order="C")


def _number(value: Any, name: str) -> float:
    array = _reals(value, name)
    if array.ndim or not 0 <= array < np.inf:
        raise ValueError(f"{name} must be one finite number, not negative, but is {value!r}")
    return float(array)


def _probabilities(values: Any, name: str) -> Array:
    array = _reals(values, name)
    valid = (array >= 0) & (array <= 1)
    if not valid.all():
        at = _first(~valid)
        raise ValueError(
            f"{name}{at or ''} is {array[tuple(at)]}, but a probability must lie in [0, 1]"
        )
    return array


def _first(mask: Array) -> list[int]:
    return [int(i) for i in np.unravel_index(mask.argmax(), mask.shape)]


def _checked_tensor(tensor: Any, k: int) -> Array:
    B = _probabilities(tensor, "B")
    if B.ndim < 2 or set(B.shape) != {k}:
        raise ValueError(
            f"B has shape {B.shape}, but needs two or more axes of length {k}, the number of blocks"
        )
    for axis in range(B.ndim - 1):  # swaps of neighbouring axes generate every permutation
        differs = np.abs(B - B.swapaxes(axis, axis + 1)) > _ROUNDING * B
        if differs.any():
            at = _first(differs)
            twin = [*at[:axis], at[axis + 1], at[axis], *at[axis + 2 :]]
            raise ValueError(
                f"B is not symmetric: B{at} is {B[tuple(at)]} but B{twin} is {B[tuple(twin)]}; "
                "an edge is a set, so give every order of its blocks the same probability"
            )
    return B
