"""Fast, accurate clustering of hypergraphs."""

from hyperpart._core import version as __version__
from hyperpart._execution import build_info
from hyperpart._hypergraph import Hypergraph

__all__ = ["Hypergraph", "__version__", "build_info"]
