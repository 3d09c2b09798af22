"""Fast, accurate clustering of hypergraphs."""

from hyperpart._cooccurrence import cooccurrence
from hyperpart._core import version as __version__
from hyperpart._execution import build_info
from hyperpart._formats import read, write
from hyperpart._hypergraph import Hypergraph
from hyperpart._matching import match_points
from hyperpart._misclustered import misclustered
from hyperpart._motion import segment_motion
from hyperpart._partition import partition
from hyperpart._planted import PlantedModel
from hyperpart._result import Partition
from hyperpart._subspaces import cluster_subspaces

__all__ = [
    "Hypergraph",
    "Partition",
    "PlantedModel",
    "__version__",
    "build_info",
    "cluster_subspaces",
    "cooccurrence",
    "match_points",
    "misclustered",
    "partition",
    "read",
    "segment_motion",
    "write",
]
