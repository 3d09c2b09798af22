"""The leading eigenpairs of a symmetric operator, with none missed."""

import functools
from typing import Any

import numpy as np

from hyperpart._types import Array

_DENSE_LIMIT = 300  # LAPACK beats ARPACK up to here
_DENSE_FALLBACK = 2000  # and still answers within a second here
_TOLERANCE = 1e-9
_MAX_PRODUCTS = 5000  # a planted model takes about 100; a chain of 4,000 nodes takes 561,000


class NotConverged(ValueError):
    """The eigenvalues lie too close together for the solver's bounded effort."""


def leading_eigenpairs(
    operator: Any, k: int, seed: int, known: Array | None = None
) -> tuple[Array, Array]:
    """Return the k largest eigenvalues, descending, and their vectors as columns.

    `operator` is an array, a sparse matrix or a LinearOperator. `known` holds orthonormal
    eigenvectors to leave out; the eigenvalues must then lie in [-1, 1].
    """
    n = operator.shape[0]
    known = np.empty((n, 0)) if known is None else known
    if n > max(_DENSE_LIMIT, 4 * (k + known.shape[1])):
        try:
            budget = _MAX_PRODUCTS + 50 * k if n > _DENSE_FALLBACK else n
            return _lanczos(operator, k, np.random.default_rng(seed), known, budget)
        except NotConverged:
            if n > _DENSE_FALLBACK:
                raise
    from scipy.linalg import eigh

    matrix = operator if isinstance(operator, np.ndarray) else operator @ np.eye(n)
    matrix = matrix - 3 * known @ known.T if known.size else matrix
    # Asking LAPACK for a subset can return too few where eigenvalues are equal.
    values, vectors = eigh(matrix, subset_by_index=(n - k, n - 1))
    if len(values) < k:
        values, vectors = eigh(matrix, driver="evd")
    return values[: -k - 1 : -1].copy(), vectors[:, : -k - 1 : -1].copy()


def _lanczos(
    operator: Any, k: int, rng: np.random.Generator, known: Array, budget: int
) -> tuple[Array, Array]:
    """Run eigsh, then look again with its answer deflated.

    One Krylov space holds only one vector of a repeated eigenvalue, and no residual shows that
    another is missing. A fresh start finds it.
    """
    from scipy.sparse.linalg import ArpackError, LinearOperator, eigsh

    n = operator.shape[0]
    probe = rng.standard_normal(n)
    scale = 1.0 if known.size else float(np.linalg.norm(operator @ probe) / np.linalg.norm(probe))
    products = 0

    def solve(count: int, basis: Array, drops: Array, tol: float) -> tuple[Array, Array]:
        rows = np.ascontiguousarray(basis.T)

        def product(x: Array) -> Array:
            nonlocal products
            products += 1
            if products > budget:
                raise NotConverged(f"the eigenvectors did not converge in {budget:,} products")
            # The shift keeps ARPACK's relative tolerance meaningful at eigenvalue 0.
            return operator @ x + scale * x - (drops * (rows @ x)) @ rows

        shifted = LinearOperator((n, n), product, dtype=np.float64)
        space = min(n, max(2 * count + 1, 24))
        try:
            values, vectors = eigsh(
                shifted, count, which="LA", v0=rng.standard_normal(n), ncv=space, tol=tol, rng=rng
            )
        except ArpackError as error:
            raise NotConverged(f"the eigenvectors did not converge ({error})") from None
        return values - scale, vectors

    known_drops = np.full(known.shape[1], 2.5)
    values, vectors = solve(k, known, known_drops, _TOLERANCE)
    while True:
        order = np.argsort(-values, kind="stable")[:k]
        values, vectors = values[order], vectors[:, order]
        deflation = functools.partial(
            solve, 1, np.hstack([known, vectors]), np.r_[known_drops, values - values[-1] + scale]
        )
        unit = abs(values[-1]) + scale
        for tol in (1e-2, 1e-4, _TOLERANCE):
            extra, vector = deflation(tol)
            if extra[0] + 4 * tol * unit < values[-1]:
                return values, vectors
        if extra[0] <= values[-1] + 10 * _TOLERANCE * unit:
            return values, vectors
        values, vectors = np.r_[values, extra], np.hstack([vectors, vector])
