"""How far one labelling is from another."""

from collections.abc import Mapping, Set
from typing import Any

import numpy as np

from hyperpart import _core
from hyperpart._hypergraph.ids import BadId, id_array, index_ids
from hyperpart._runtime.arguments import Array
from hyperpart._runtime.execution import Context


def misclustered(truth: Any, labels: Any) -> int:
    """Count the nodes that are wrong under the best one-to-one matching of labels to classes.

    Parameters
    ----------
    truth, labels
        One integer, string or other hashable for each node, in the same order. They may differ
        in their number of clusters. A node with −1 in `labels` is unassigned, and counts as wrong.

    Examples
    --------
    >>> misclustered(["a", "a", "b", "b", "b"], [1, 1, 0, 1, -1])
    2
    """
    context = Context()
    _, rows = _indexed(truth, "truth", context)
    names, columns = _indexed(labels, "labels", context)
    if len(rows) != len(columns):
        raise ValueError(
            f"truth has {len(rows):,} entries but labels has {len(columns):,}; "
            "give one of each for every node"
        )
    unassigned = np.flatnonzero(names == -1)
    ignored = int(unassigned[0]) if len(unassigned) else -1
    return len(rows) - _core.best_overlap(context, rows, columns, ignored)


def _indexed(values: Any, name: str, context: Context) -> tuple[Array, Array]:
    if isinstance(values, str | bytes | Mapping | Set) or not np.iterable(values):
        raise TypeError(
            f"{name} must list one label for each node, in order, not be a {type(values).__name__}"
        )
    if getattr(values, "ndim", 1) != 1:
        raise ValueError(
            f"{name} has shape {np.asarray(values).shape}; give one label for each node"
        )
    array = id_array(values)
    try:
        return index_ids(array, context)
    except BadId as error:
        at = error.position
        raise ValueError(
            f"{name}[{at}] is {array[at]}, which is no label; use integers or strings"
        ) from None
