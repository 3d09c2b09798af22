"""The hypergraph, its ids, and conversions from other shapes of data."""

from hyperpart._hypergraph.hypergraph import Hypergraph, _unpickle, as_hypergraph

__all__ = ["Hypergraph", "as_hypergraph"]

_unpickle.__module__ = __name__  # stored pickles name it here
