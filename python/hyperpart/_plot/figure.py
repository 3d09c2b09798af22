"""The five panels, as one figure."""

import os

from matplotlib.backend_bases import FigureCanvasBase
from matplotlib.figure import Figure
from matplotlib.gridspec import SubplotSpec

from hyperpart._io.files import replacing
from hyperpart._plot import affinity, cluster_map, spectral, tree
from hyperpart._plot.colours import colours_of
from hyperpart._result import Partition


def picture_format(path: str | os.PathLike[str]) -> str:
    """Return the format that the name asks for, or raise."""
    extension = os.path.splitext(path)[1][1:].lower() or "png"
    if extension not in FigureCanvasBase.get_supported_filetypes():
        raise ValueError(f"a picture cannot be saved as .{extension}; use .png, .svg or .pdf")
    return extension


def plot_partition(result: Partition, path: str | os.PathLike[str] | None = None) -> Figure:
    """Draw the panels, and save them if there is a path."""
    format = None if path is None else picture_format(path)
    figure = Figure(figsize=(13, 10.5), dpi=120, layout="constrained")
    rows = figure.add_gridspec(2, 1, height_ratios=[1.6, 1])
    spectrum, embedding, matrix = map(figure.add_subplot, _cells(rows[1], [1, 1, 1]))
    overview, merges = map(figure.add_subplot, _cells(rows[0], [1.7, 1]))
    colours = colours_of(result)
    # Hundreds of eigenvectors take long to find, and show no more than the groups' few.
    found = vars(result).get("eigenvalues") is not None
    spectral.draw_spectrum(spectrum, result if found else colours.groups)
    spectral.draw_embedding(embedding, result if found else colours.groups, colours)
    affinity.draw(matrix, result, colours)
    cluster_map.draw(overview, result, colours)
    tree.draw(merges, result, colours)
    for axes in (spectrum, embedding, merges):
        axes.spines[["top", "right"]].set_visible(False)
    if path is not None:
        with replacing(path) as stream:
            figure.savefig(stream, format=format)
    return figure


def _cells(row: SubplotSpec, widths: list[float]) -> list[SubplotSpec]:
    grid = row.subgridspec(1, len(widths), width_ratios=widths)
    return [grid[column] for column in range(len(widths))]
