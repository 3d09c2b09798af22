"""Fast, accurate clustering of hypergraphs."""

from hyperpart._cooccurrence import cooccurrence
from hyperpart._core import version as __version__
from hyperpart._execution import build_info
from hyperpart._formats import read, write
from hyperpart._hypergraph import Hypergraph
from hyperpart._misclustered import misclustered
from hyperpart._partition import partition
from hyperpart._planted import PlantedModel
from hyperpart._result import Partition

__all__ = [
    "Hypergraph",
    "Partition",
    "PlantedModel",
    "__version__",
    "build_info",
    "cooccurrence",
    "misclustered",
    "partition",
    "read",
    "write",
]
