"""One sample of a planted model, set against the paper's chain of bounds."""

import math
from dataclasses import dataclass

import numpy as np

from hyperpart._clustering.misclustered import misclustered
from hyperpart._hypergraph import Hypergraph
from hyperpart._partition import partition
from hyperpart._planted.population import Population, inverse_roots
from hyperpart._runtime.arguments import Array
from hyperpart._runtime.execution import execution
from hyperpart._spectral.cooccurrence import cooccurrence


@dataclass(frozen=True)
class Premise:
    """A condition, whether it holds here, and the numbers that decide it."""

    statement: str
    holds: bool
    evidence: str


@dataclass(frozen=True)
class Bound:
    """A measured quantity, its bound, and the `trivial` bound that holds without any theory."""

    quantity: str
    measured: float
    bound: float
    trivial: float
    premises: tuple[Premise, ...]

    @property
    def applies(self) -> bool:
        """Whether all its premises hold."""
        return all(premise.holds for premise in self.premises)

    @property
    def vacuous(self) -> bool:
        """Whether it says no more than the trivial bound."""
        return not self.bound < self.trivial


@dataclass(frozen=True)
class BoundsReport:
    """Bounds by the name of their result, and all their premises. Print it for a table."""

    bounds: dict[str, Bound]
    premises: tuple[Premise, ...]

    def __repr__(self) -> str:
        letters = dict(zip(self.premises, "abcdefgh", strict=False))
        layout = "{:<23} {:<13} {:>9} {:>9} {:>8}  {}"
        lines = [layout.format("result", "quantity", "measured", "bound", "trivial", "verdict")]
        for name, row in self.bounds.items():
            failed = ", ".join(letters[premise] for premise in row.premises if not premise.holds)
            faults = ["vacuous"] * row.vacuous + [f"unproved: needs {failed}"] * bool(failed)
            faults += ["exceeded"] * (row.measured > row.bound + 1e-6)
            numbers = (f"{x:.3g}" for x in (row.measured, row.bound, row.trivial))
            verdict = "; ".join(faults) or "informative"
            lines.append(layout.format(name, row.quantity, *numbers, verdict))
        lines.append("")
        for premise, letter in letters.items():
            verdict = "holds" if premise.holds else "FAILS"
            lines.append(f"{letter}  {verdict}  {premise.statement}  ({premise.evidence})")
        return "\n".join(lines)


def _matrix_distance(W: Array, population: Population, truth: Array) -> tuple[float, float]:
    """Return ‖L − 𝓛‖_F, and the most it can be for non-negative matrices of their norms."""
    scale, expected_scale = inverse_roots(W.sum(axis=1)), inverse_roots(population.degrees)[truth]
    apart = norms = 0.0
    for i, expected_row in enumerate(population.cooccurrence_rows()):
        row, expected = scale[i] * W[i] * scale, expected_scale[i] * expected_row * expected_scale
        apart += np.square(row - expected).sum()
        norms += row @ row + expected @ expected
    return math.sqrt(apart), math.sqrt(norms)


def _procrustes_distance(X: Array, target: Array) -> float:
    U, _, Vt = np.linalg.svd(target.T @ X)
    return float(np.linalg.norm(X - target @ U @ Vt))


def _kmeans_cost(X: Array, labels: Array) -> float:
    clusters = (X[labels == label] for label in np.unique(labels))
    return float(sum(np.square(rows - rows.mean(axis=0)).sum() for rows in clusters))


def bounds_report(
    population: Population, H: Hypergraph, truth: Array, m: int, seed: int, threads: int | None
) -> BoundsReport:
    """Run the paper's algorithm on H, whose edges have m nodes, and measure each step."""
    n, k = len(truth), len(population.sizes)
    with execution(threads):
        W = cooccurrence(H, dense=True, threads=threads)
        norm, largest_norm = _matrix_distance(W, population, truth)
        result = partition(H, k, method="hosvd", seed=seed, threads=threads)
        X = result.embedding[:, :k].astype(np.float64)
        distance = _procrustes_distance(X, population.eigenvectors[truth])
    wrong, cost = misclustered(truth, result.labels), _kmeans_cost(X, result.labels)
    assigned = int(np.count_nonzero(result.labels >= 0))

    delta, gap, log_n = population.delta, population.eigengap, math.log(n)
    with np.errstate(divide="ignore", over="ignore"):
        size, least_degree = np.float64(n), population.degrees.min()
        lemma5 = 4 * size ** ((m + 1) / 2) * log_n / least_degree
        needed = 2 * (np.arange(1.0, m).prod() * size**m / least_degree) ** 2
        beta = log_n / size ** ((m - 1) / 2)
    kth = population.eigenvalues[-1]
    bulk = population.bulk_eigenvalues[population.sizes > 1].max(initial=0)

    premises = dense, concentrated, positive, separated, leading, close, optimal = (
        _less("2 ((m−1)! n^m / Dmin)² < log n", needed, log_n),
        _less("log n / n^((m−1)/2) < 1/2", beta, 0.5),
        _less("0 < δ", 0, delta),
        _less("Lemma 5's bound < δ/2", lemma5, delta / 2),
        _less("the blocks' eigenvalues lead: max P/𝒟 < the least of them", bulk + 1e-12, kth),
        _less("‖L − 𝓛‖ < gap/2", norm, gap / 2),
        # This is all that the proof asks of the k-means optimum.
        Premise(
            "no node is left out, and the k-means cost ≤ Procrustes²",
            bool(assigned == n and cost <= distance**2 + 1e-12),
            f"{cost:.3g} against {distance**2:.3g}",
        ),
    )

    def lemma6(norm: float, gap: float) -> float:
        return 4 * float(norm) / gap if gap > 0 else math.inf

    def lemma8(distance: float) -> float:
        return 8 * int(population.sizes.max()) * distance * distance

    def on_distance(bound: float, *needs: Premise) -> Bound:
        return Bound("Procrustes", distance, bound, math.sqrt(2 * k), needs)

    def on_count(bound: float, *needs: Premise) -> Bound:
        # Some matching of k labels always gets a k-th of the assigned nodes right.
        return Bound("misclustered", wrong, bound, n - assigned / k, (*needs, optimal))

    bounds = {
        "Lemma 5": Bound("‖L − 𝓛‖", norm, float(lemma5), largest_norm, (dense, concentrated)),
        "Lemma 6": on_distance(lemma6(norm, delta), positive, close),
        "Lemma 6, exact gap": on_distance(lemma6(norm, gap), leading, close),
        "Lemma 8": on_count(lemma8(distance)),
        "Lemmas 6, 8, exact gap": on_count(lemma8(lemma6(norm, gap)), leading, close),
        "Theorem 1": on_count(
            lemma8(lemma6(lemma5, delta)), dense, concentrated, positive, separated
        ),
    }
    return BoundsReport(bounds, premises)


def _less(statement: str, left: float, right: float) -> Premise:
    return Premise(statement, bool(left < right), f"{left:.3g} against {right:.3g}")
