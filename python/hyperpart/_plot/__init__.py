"""Pictures of a partition. Each panel draws a bounded amount, however large the hypergraph."""

try:
    import matplotlib  # noqa: F401
except ImportError as error:
    raise ImportError("pictures need matplotlib: pip install 'hyperpart[plot]'") from error

from hyperpart._plot.figure import picture_format, plot_partition

__all__ = ["picture_format", "plot_partition"]
