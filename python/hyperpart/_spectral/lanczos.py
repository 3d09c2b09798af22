"""The leading eigenpairs of a symmetric operator, with none missed."""

import functools
from typing import Any

import numpy as np

from hyperpart._runtime.arguments import Array

_DENSE_LIMIT = 300  # LAPACK beats ARPACK up to here
_DENSE_FALLBACK = 2000  # and still answers within a second here
_TOLERANCE = 1e-9
_MAX_PRODUCTS = 5000  # a planted model takes about 100; a chain of 4,000 nodes takes 561,000


class NotConverged(ValueError):
    """The eigenvalues lie too close together for the solver's bounded effort."""


def leading_eigenpairs(operator: Any, k: int, seed: int) -> tuple[Array, Array]:
    """Return the k largest eigenvalues, descending, and their vectors as columns.

    `operator` is an array, a sparse matrix or a LinearOperator.
    """
    return eigenpairs_beyond(np.empty((operator.shape[0], 0)), operator, k, seed)[:2]


def eigenpairs_beyond(known: Array, operator: Any, k: int, seed: int) -> tuple[Array, Array, float]:
    """Return the k leading eigenpairs beside the `known` vectors, and about where the next lies.

    If any vectors are known, they are orthonormal and the eigenvalues lie in [-1, 1].
    """
    n = operator.shape[0]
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
    count = min(k + 1, n - known.shape[1])
    values, vectors = eigh(matrix, subset_by_index=(n - max(count, 1), n - 1))
    if len(values) < count:  # LAPACK can return too few of a subset where eigenvalues are equal
        values, vectors = eigh(matrix, driver="evd")
    values, vectors = values[::-1], vectors[:, ::-1]
    return values[:k].copy(), vectors[:, :k].copy(), values[k] if count > k else np.nan


def _lanczos(
    operator: Any, k: int, rng: np.random.Generator, known: Array, budget: int
) -> tuple[Array, Array, float]:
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
    if k == 0:
        return np.empty(0), known[:, :0], solve(1, known, known_drops, 1e-2)[0][0]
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
                return values, vectors, extra[0]
        if extra[0] <= values[-1] + 10 * _TOLERANCE * unit:
            return values, vectors, extra[0]
        values, vectors = np.r_[values, extra], np.hstack([vectors, vector])
