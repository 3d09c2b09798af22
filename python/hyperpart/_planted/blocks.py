"""The two forms of a planted model's probabilities, and the sums over node sets that each gives.

Sums run over ordered tuples. With `repeats`, a tuple may hold a node twice, as in the paper;
without, its nodes are distinct and differ from the nodes that complete it.
"""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from hyperpart._runtime.arguments import Array
from hyperpart._runtime.execution import Context


class Regions(NamedTuple):
    """Disjoint families of sets: the j-th smallest node of row r is in low[r, j]..high[r, j]-1."""

    low: Array
    high: Array
    probability: Array

    def log_sizes(self) -> Array:
        """Return the log of each region's number of sets, which may itself overflow."""
        total, earlier = np.zeros(len(self.low)), np.zeros(len(self.low))
        for j in range(self.low.shape[1]):
            if j:
                earlier = (earlier + 1) * (self.low[:, j] == self.low[:, j - 1])
            choices = np.maximum(self.high[:, j] - self.low[:, j] - earlier, 0)
            with np.errstate(divide="ignore"):
                total += np.log(choices / (earlier + 1))
        return total


def _tuples(nodes: Any, length: int, taken: int, repeats: bool, times: Any) -> Array:
    """Return `times` the number of tuples from `nodes` nodes, `taken` of which are in use."""
    count = np.asarray(times, np.float64)
    for i in range(length):
        count = count * (nodes if repeats else np.maximum(nodes - taken - i, 0))
    return count


def finite(sums: Array) -> Array:
    """Return `sums`, unless they have overflowed."""
    if not np.isfinite(sums).all():
        raise ValueError("this model's expected counts overflow float64; use a lower order")
    return sums


def _unordered(count: Array, length: int) -> Array:
    for i in range(2, length + 1):
        count = count / i
    return count


@dataclass(frozen=True)
class TwoLevelBlocks:
    """Probability p[a] for a set within block a, and q for any other. Nothing here is k^m."""

    sizes: Array
    order: int
    p: Array
    q: float

    def regions(self, context: Context) -> Regions:
        """Split the sets by their first block, and by how many of their nodes it holds."""
        k, m = len(self.sizes), self.order
        context.require(k * m * (24.0 * m + 80), "listing the kinds of edge")
        ends = np.cumsum(self.sizes)[:, None, None]
        inside = np.tri(m, dtype=bool)
        low = np.where(inside, ends - self.sizes[:, None, None], ends).astype(np.int32)
        high = np.where(inside, ends, ends[-1]).astype(np.int32)
        probability = np.where(inside[:, -1], self.p[:, None], self.q)
        return Regions(low.reshape(-1, m), high.reshape(-1, m), probability.reshape(-1))

    def face_sums(self, repeats: bool) -> tuple[Array, Array]:
        """Return E[W[i, i]] by block, and E[W[i, j]] by pair of blocks."""
        s, n, p, q, face = self.sizes, self.sizes.sum(), self.p, self.q, self.order - 1
        excess = _tuples(s, face, 1, repeats, p - q)
        shared = q * (_tuples(n, face, 2, repeats, q) + excess[:, None] + excess)
        within = q * _tuples(n, face, 2, repeats, q) + (p + q) * _tuples(s, face, 2, repeats, p - q)
        np.fill_diagonal(shared, within)
        return _tuples(n, face, 1, repeats, q) + excess, shared

    def branching_spectrum(self, repeats: bool) -> Array:
        """Return the eigenvalues of S K, where K[a, b] is the expected edges on a pair of nodes."""
        s, rest = self.sizes, self.order - 2
        everywhere = _unordered(_tuples(s.sum(), rest, 2, repeats, self.q), rest)
        excess = s * _unordered(_tuples(s, rest, 2, repeats, self.p - self.q), rest)
        # Diagonal plus rank one: blocks with one diagonal value merge, and leave it as eigenvalue.
        values, group, counts = np.unique(excess, return_inverse=True, return_counts=True)
        roots = np.sqrt(np.bincount(group, s))
        merged = np.linalg.eigvalsh(finite(np.diag(values) + everywhere * np.outer(roots, roots)))
        return np.concatenate([merged, np.repeat(values, counts - 1)])


@dataclass(frozen=True)
class TensorBlocks:
    """Probability B[a, b, ...] for a set whose nodes lie in blocks a, b, ..."""

    sizes: Array
    order: int
    B: Array

    def regions(self, context: Context) -> Regions:
        """Split the sets by their nodes' blocks, in ascending order."""
        k, m = len(self.sizes), self.order
        context.require(math.comb(k + m - 1, m) * (24.0 * m + 80), "listing the kinds of edge")
        blocks = np.arange(k)[:, None]
        for _ in range(m - 1):
            rows, following = np.nonzero(blocks[:, -1:] <= np.arange(k))
            blocks = np.column_stack([blocks[rows], following])
        bounds = np.concatenate([[0], np.cumsum(self.sizes)]).astype(np.int32)
        flat = self.B.reshape(-1)[blocks @ k ** np.arange(m - 1, -1, -1)]
        return Regions(bounds[blocks], bounds[blocks + 1], flat)

    def _tuple_counts(self, length: int, repeats: bool) -> tuple[Array, Array, Array]:
        """Count the node tuples of each of the k^length block patterns.

        Also return, by block and pattern, the share of them that avoid a given node of the block,
        and the share of those that avoid a second one.
        """
        k, s = len(self.sizes), self.sizes[:, None]
        count, used = np.ones(1), np.zeros((k, 1))
        for _ in range(length):
            count = (np.maximum(s - used, 0) * count).reshape(-1)
            used = (used[:, None, :] + (not repeats) * np.eye(k)[:, :, None]).reshape(k, -1)
        first, second = np.maximum(1 - used / s, 0), np.maximum(1 - used / np.maximum(s - 1, 1), 0)
        return count, first, second

    def face_sums(self, repeats: bool) -> tuple[Array, Array]:
        """Return E[W[i, i]] by block, and E[W[i, j]] by pair of blocks."""
        count, first, second = self._tuple_counts(self.order - 1, repeats)
        unfolded = self.B.reshape(len(self.sizes), -1)
        completed = unfolded * first * count
        shared = completed @ (unfolded * first).T
        np.fill_diagonal(shared, (completed * unfolded * second).sum(axis=1))
        return completed.sum(axis=1), shared

    def branching_spectrum(self, repeats: bool) -> Array:
        """Return the eigenvalues of S K, where K[a, b] is the expected edges on a pair of nodes."""
        k, rest = len(self.sizes), self.order - 2
        count, first, second = self._tuple_counts(rest, repeats)
        B = self.B.reshape(k, k, -1)
        pairs = np.einsum("abf,af,bf->ab", B, first * count, first)
        np.fill_diagonal(pairs, np.einsum("aaf,af->a", B, first * second * count))
        roots = np.sqrt(self.sizes)
        return np.linalg.eigvalsh(finite(_unordered(pairs, rest) * np.outer(roots, roots)))


Blocks = TwoLevelBlocks | TensorBlocks


def kesten_stigum(blocks: Blocks, repeats: bool = False) -> float:
    """Return λ₂² / λ₁ of the branching matrix, with its eigenvalues ordered by magnitude."""
    with np.errstate(over="ignore", invalid="ignore"):
        spectrum = blocks.branching_spectrum(repeats)
    *_, second, first = np.sort(np.abs(np.append(spectrum, 0)))
    return float(second / first * second) if first else 0.0
