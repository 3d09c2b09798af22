"""What a method returns."""

from dataclasses import dataclass

import numpy as np

from hyperpart._runtime.arguments import Array


@dataclass(frozen=True)
class Solution:
    """A method's answer for the linked nodes, with clusters in any order."""

    labels: Array
    embedding: Array
    eigenvalues: Array
    method: str
    confidence: Array | None = None
    strength: float | None = None
    eigengap: float = np.nan
