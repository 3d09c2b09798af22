"""Fast, accurate clustering of hypergraphs."""

# From Python 3.15 on, these load on first use.
__lazy_modules__ = [
    "hyperpart._io.formats",
    "hyperpart._planted.model",
    "hyperpart._vision.matching",
    "hyperpart._vision.motion",
    "hyperpart._vision.subspaces",
]

from hyperpart._analysis.score import Score, score
from hyperpart._clustering.misclustered import misclustered
from hyperpart._core import version as __version__
from hyperpart._hypergraph import Hypergraph
from hyperpart._io.formats import read, write
from hyperpart._partition import partition
from hyperpart._planted.model import PlantedModel
from hyperpart._result import Partition
from hyperpart._runtime.arguments import InputNote
from hyperpart._runtime.execution import build_info
from hyperpart._spectral.cooccurrence import cooccurrence
from hyperpart._vision.matching import match_points
from hyperpart._vision.motion import segment_motion
from hyperpart._vision.subspaces import cluster_subspaces

__all__ = [
    "Hypergraph",
    "InputNote",
    "Partition",
    "PlantedModel",
    "Score",
    "__version__",
    "build_info",
    "cluster_subspaces",
    "cooccurrence",
    "match_points",
    "misclustered",
    "partition",
    "read",
    "score",
    "segment_motion",
    "write",
]
