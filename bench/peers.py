"""Other libraries' clusterings. Each takes a nodes × edges incidence matrix, k and a seed."""

import random

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, eigsh

_CLIQUE_LINKS = (
    10  # for each pin, up to which the Louvain peers get the clique expansion by default
)


def incidence(edges):
    """From an (E, m) array of the nodes 0..n−1."""
    offsets = np.arange(0, edges.size + 1, edges.shape[1], dtype=np.int32)
    return sparse.csr_array((np.ones(edges.size), edges.ravel(), offsets)).T


def _edge_lists(matrix):
    return [edge.tolist() for edge in np.split(matrix.indices, matrix.indptr[1:-1])]


def clique_expansion(matrix):
    sizes = np.diff(matrix.indptr)
    shared = matrix if np.ptp(sizes) == 0 else matrix * (1 / np.maximum(sizes - 1, 1))
    graph = sparse.csr_matrix(shared @ matrix.T)
    graph.setdiag(0)
    graph.eliminate_zeros()
    return graph


def zhou(matrix, k, seed=0):
    """Zhou's Laplacian, matrix-free in SciPy, with scikit-learn's k-means."""
    from sklearn.cluster import KMeans

    n, shares, transposed = matrix.shape[0], 1 / np.diff(matrix.indptr), matrix.T
    scale = np.maximum(matrix @ np.ones(len(shares)), 1e-12) ** -0.5
    operator = LinearOperator(
        (n, n), lambda x: scale * (matrix @ (shares * (transposed @ (scale * x)))), dtype=float
    )
    rows = eigsh(operator, k, which="LA", tol=1e-4, rng=seed)[1]
    rows /= np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-12)
    return KMeans(k, n_init=3, random_state=seed).fit_predict(rows)


def scikit_learn(matrix, k, seed=0):
    from sklearn.cluster import SpectralClustering

    return SpectralClustering(
        k,
        affinity="precomputed",
        eigen_solver="lobpcg",
        eigen_tol=1e-4,
        assign_labels="cluster_qr",
        random_state=seed,
    ).fit_predict(clique_expansion(matrix))


def leiden(matrix, k, seed=0):
    """It chooses its own k."""
    from sknetwork.clustering import Leiden

    return Leiden(random_state=seed, return_probs=False).fit_predict(clique_expansion(matrix))


def links_a_pin(matrix):
    """Of the clique expansion, before repeats are merged."""
    sizes = np.diff(matrix.indptr).astype(float)
    return sizes @ (sizes - 1) / 2 / matrix.nnz


def _links(matrix, cliques=None):
    """The clique expansion's upper triangle, or the bipartite graph."""
    if links_a_pin(matrix) <= _CLIQUE_LINKS if cliques is None else cliques:
        links = sparse.triu(clique_expansion(matrix), format="coo")
        return matrix.shape[0], links.row, links.col, links.data
    pins = matrix.tocoo()
    return sum(matrix.shape), pins.row, matrix.shape[0] + pins.col, pins.data


def networkit(matrix, k, seed=0, cliques=None):
    """Parallel Louvain with refinement, which chooses its own k."""
    import networkit

    networkit.setSeed(seed, False)
    n, rows, columns, weights = _links(matrix, cliques)
    ends = rows.astype(np.uint64), columns.astype(np.uint64)
    graph = networkit.GraphFromCoo((weights.astype(float), ends), n, weighted=True)
    labels = networkit.community.PLM(graph, refine=True).run().getPartition().getVector()
    return np.array(labels[: matrix.shape[0]])


def igraph(matrix, k, seed=0):
    """Leiden by modularity, which chooses its own k."""
    import igraph

    random.seed(seed)  # igraph draws from Python's generator
    n, rows, columns, weights = _links(matrix)
    found = igraph.Graph(n, np.c_[rows, columns]).community_leiden("modularity", weights)
    return np.array(found.membership[: matrix.shape[0]])


def mt_kahypar(matrix, k, seed=0):
    """The default preset, with clusters up to 30% over an even share."""
    import mtkahypar

    import hyperpart as hp

    library = mtkahypar.initialize(hp.build_info()["threads"], False)
    mtkahypar.set_seed(seed)
    context = library.context_from_preset(mtkahypar.PresetType.DEFAULT)
    context.set_partitioning_parameters(k, 0.3, mtkahypar.Objective.KM1)
    hypergraph = library.create_hypergraph(context, *matrix.shape, _edge_lists(matrix))
    return np.array(hypergraph.partition(context).get_partition())


def xgi(matrix, k, seed=0):
    import xgi

    labels = xgi.communities.spectral_clustering(xgi.Hypergraph(_edge_lists(matrix)), k, seed=seed)
    return np.array([labels[node] for node in range(matrix.shape[0])])


def hypernetx(matrix, k, seed=0):
    """Kumar's reweighted Louvain, which chooses its own k."""
    import hypernetx
    from hypernetx.algorithms.clustering.hypergraph_modularity import kumar

    labels = np.full(matrix.shape[0], -1)
    for label, nodes in enumerate(kumar(hypernetx.Hypergraph(_edge_lists(matrix)))):
        labels[list(nodes)] = label
    return labels


def hypergraphx(matrix, k, seed=0):
    import hypergraphx
    from hypergraphx.communities.hy_sc.model import HySC

    hypergraph = hypergraphx.Hypergraph([tuple(edge) for edge in _edge_lists(matrix)])
    memberships = HySC(seed=seed).fit(hypergraph, K=k)
    memberships = getattr(memberships, "memberships", memberships)
    labels = np.full(matrix.shape[0], -1)
    for place, node in hypergraph.binary_incidence_matrix(return_mapping=True)[1].items():
        labels[node] = memberships[place].argmax()
    return labels


# With the modules to import before the clock starts.
PEERS = {
    "Zhou": (zhou, "sklearn.cluster"),
    "scikit-learn": (scikit_learn, "sklearn.cluster"),
    "Leiden": (leiden, "sknetwork.clustering"),
    "NetworKit": (networkit, "networkit"),
    "igraph": (igraph, "igraph"),
    "Mt-KaHyPar": (mt_kahypar, "mtkahypar"),
    "XGI": (xgi, "xgi"),
    "HyperNetX": (hypernetx, "hypernetx"),
    "hypergraphx": (hypergraphx, "hypergraphx.communities.hy_sc.model"),
}
FIND_K = {"Leiden", "NetworKit", "igraph", "HyperNetX"}
