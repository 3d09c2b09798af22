"""A planted model's expected W and the spectrum of its 𝓛, from k × k matrices."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from hyperpart._planted.blocks import Blocks, finite
from hyperpart._runtime.arguments import Array
from hyperpart._runtime.execution import Context, execution


@dataclass(frozen=True, eq=False)
class Population:
    """Expected quantities of a planted model. Arrays have one entry, or row, for each block.

    With Z the n × k membership matrix and S = ZᵀZ, E[W] = Z S^-½ C S^-½ Zᵀ + diag(Z P).

    Attributes
    ----------
    sizes
        The diagonal of S.
    edges_per_node
        The expected number of edges that hold a node.
    degrees
        𝒟, the row sums of E[W].
    P, C
        The diagonal and the block-constant part of E[W].
    eigenvalues, eigenvectors
        The k eigenpairs of 𝓛 that are constant on blocks, descending. `eigenvectors` is S^-½ U:
        index its rows by the nodes' labels to get orthonormal eigenvectors of 𝓛.
    bulk_eigenvalues
        P / 𝒟. Block a gives 𝓛 this eigenvalue sizes[a] − 1 times.
    eigengap
        λ_k − λ_(k+1) over all the eigenvalues of 𝓛.
    delta
        The paper's lower bound on that gap, λ_k(C) / max 𝒟 − 2 n^(m−1) / min 𝒟.
    """

    sizes: Array
    edges_per_node: Array
    degrees: Array
    P: Array
    C: Array
    eigenvalues: Array
    eigenvectors: Array
    bulk_eigenvalues: Array
    eigengap: float
    delta: float

    def cooccurrence_rows(self) -> Iterator[Array]:
        """Yield the n rows of E[W]."""
        roots, node = np.sqrt(self.sizes), 0
        for block, size in enumerate(self.sizes):
            shared = np.repeat(self.C[block] / (roots[block] * roots), self.sizes)
            for _ in range(size):
                row = shared.copy()
                row[node] += self.P[block]
                node += 1
                yield row

    def cooccurrence(self) -> Array:
        """Expand to the n × n matrix E[W]."""
        n = int(self.sizes.sum())
        Context().require(8.0 * n * n, f"the {n:,} × {n:,} expected W")
        return np.fromiter(self.cooccurrence_rows(), np.dtype((np.float64, (n,))), n)


def inverse_roots(degrees: Array) -> Array:
    """Return degrees^-½, and 0 for a degree of 0."""
    return np.where(degrees > 0, degrees, np.inf) ** -0.5


def population_of(blocks: Blocks, repeats: bool) -> Population:
    """Apply Lemma 4."""
    s, m = blocks.sizes, blocks.order
    k, n = len(s), np.float64(s.sum())
    with execution() as context, np.errstate(all="ignore"):
        context.require(64.0 * k * k, f"the algebra of {k:,} blocks")
        diagonal, shared = blocks.face_sums(repeats)
        roots = np.sqrt(s)
        P, C = diagonal - shared.diagonal(), finite(shared * np.outer(roots, roots))
        degrees = finite(P + shared @ s)
        scale = inverse_roots(degrees)
        values, U = np.linalg.eigh(scale[:, None] * (C + np.diag(P)) * scale)
        bulk = P * scale * scale
        # Only the k + 1 largest matter. The 0 stands in for λ_(k+1) where n = k.
        spectrum = np.sort(np.concatenate([values, np.repeat(bulk, np.minimum(s - 1, k + 1)), [0]]))
        delta = np.linalg.eigvalsh(C)[0] / degrees.max() - 2 * n ** (m - 1) / degrees.min()
        return Population(
            sizes=s,
            edges_per_node=diagonal / np.arange(1.0, m).prod(),
            degrees=degrees,
            P=P,
            C=C,
            eigenvalues=values[::-1],
            eigenvectors=U[:, ::-1] / roots[:, None],
            bulk_eigenvalues=bulk,
            eigengap=float(spectrum[-k] - spectrum[-k - 1]),
            delta=float(delta) if degrees.min() > 0 else -np.inf,
        )
