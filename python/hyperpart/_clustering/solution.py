"""What a method returns."""

from dataclasses import dataclass

from hyperpart._model.urn import Score
from hyperpart._runtime.arguments import Array
from hyperpart._spectral.chebyshev import Eigenspace, Spectrum


@dataclass(frozen=True)
class Solution:
    """A method's answer for the linked nodes, with clusters in any order."""

    labels: Array
    method: str
    eigenspace: Eigenspace | None
    confidence: Array | None = None
    strength: float | None = None
    supported: int | None = None
    alike: bool = True


@dataclass(frozen=True)
class Candidates:
    """Labellings by their origin, and the score of the finer one that most were merged from."""

    labels: dict[str, Array]
    finer: Score


@dataclass(frozen=True)
class Clusters:
    """The default's labels for some components, and what is known of them."""

    labels: Array
    origin: str
    confidence: Array
    supported: int  # how many of them have evidence
    score: Score | None = None
    evidence: float = 0.0  # the score's, or belief propagation's where that is more
    spectrum: Spectrum | None = None
    alike: bool = True
    fit: float = 0.0  # belief propagation's evidence before the cost of its parameters
    candidates: Candidates | None = None
