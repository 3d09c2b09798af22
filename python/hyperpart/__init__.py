"""Fast, accurate clustering of hypergraphs."""

from hyperpart._core import version as __version__
from hyperpart._execution import build_info
from hyperpart._hypergraph import Hypergraph
from hyperpart._misclustered import misclustered
from hyperpart._planted import PlantedModel

__all__ = [
    "Hypergraph",
    "PlantedModel",
    "__version__",
    "build_info",
    "misclustered",
]
