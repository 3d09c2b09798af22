"""A result in words and a table, as text and for notebooks."""

import html
from typing import Any, Self

import numpy as np

from hyperpart import _core
from hyperpart._analysis.score import linked_degrees
from hyperpart._hypergraph import Hypergraph
from hyperpart._hypergraph.labels import cluster_sums
from hyperpart._runtime.arguments import Array
from hyperpart._runtime.execution import Context

_LONGEST_NAME = 32


class Summary(str):
    """Text that also shows as a table in a notebook."""

    _html = ""

    @classmethod
    def of(cls, sentences: list[str], columns: dict[str, list[str]], footer: str) -> Self:
        """The last column is text, and the others are aligned to the right."""
        rows = [list(columns), *zip(*columns.values(), strict=True)]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)][:-1] + [0]
        lines = ["  ".join(map(str.rjust, row, widths, strict=True)) for row in rows]
        self = cls("\n".join([*sentences, "", *lines, footer]).rstrip())

        def tagged(tag: str, cells: Any) -> str:
            *numbers, text = map(html.escape, cells)
            cells = "".join(f"<{tag}>{cell}</{tag}>" for cell in numbers)
            return f'<tr>{cells}<{tag} style="text-align: left">{text}</{tag}></tr>'

        # The classes keep MathJax from reading $ in a name as mathematics.
        self._html = (
            '<div class="tex2jax_ignore mathjax_ignore">'
            f"<p>{'<br>'.join(map(html.escape, sentences))}</p>"
            f"<table><thead>{tagged('th', rows[0])}</thead>"
            f"<tbody>{''.join(tagged('td', row) for row in rows[1:])}</tbody></table>"
            f"<p>{html.escape(footer)}</p></div>"
        )
        return self

    def _repr_html_(self) -> str:
        return self._html

    def __repr__(self) -> str:
        return str(self)


def shown_name(name: Any, longest: int = _LONGEST_NAME) -> str:
    """Return a short name that cannot break a line or steer a terminal."""
    text = str(name)
    text = text if len(text) <= longest else text[: longest - 1] + "…"
    return "".join(letter if letter.isprintable() else repr(letter)[1:-1] for letter in text)


def central_first(H: Hypergraph, labels: Array) -> Array:
    """Order the labelled nodes by label, then by links within the cluster, then by degree."""
    context = Context()
    inside = _core.links_inside(context, H._edges, np.maximum(labels, 0).astype(np.int32))[:-2]
    order = np.lexsort((-linked_degrees(H, context), -inside, labels))
    return order[np.count_nonzero(labels < 0) :]


def _counted(count: int, thing: str) -> str:
    return f"{count:,} {thing}{'' if count == 1 else 's'}"


def summarise(result: Any, rows: int, members: int) -> Summary:
    """Describe a `Partition`, with its largest clusters."""
    labels, sizes = result.labels, cluster_sums(result.labels)
    shown = np.argsort(-sizes, kind="stable")[:rows]
    columns = {"label": [str(a) for a in shown], "nodes": [f"{sizes[a]:,}" for a in shown]}
    if result.names is not None:
        columns["name"] = ["" if (x := result.names[a]) is None else shown_name(x) for a in shown]
    if result.confidence is not None:
        means = cluster_sums(labels, result.confidence) / sizes
        columns["confidence"] = [f"{means[a]:.2f}" for a in shown]
    columns["most central members"] = [
        ", ".join(map(shown_name, names)) + (", …" if sizes[a] > members else "")
        for a, names in zip(shown, result._leaders(shown, members), strict=True)
    ]
    rest = sizes.sum() - sizes[shown].sum()
    footer = (
        f"… and {_counted(result.k - len(shown), 'smaller cluster')} with {_counted(rest, 'node')}"
    )
    sentences = [
        f"{_counted(result.k, 'cluster')} of {_counted(sizes.sum(), 'node')}.",
        *_on_evidence(result),
        _on_components(result.hypergraph),
    ]
    return Summary.of(sentences, columns, footer if rest else "")


def _on_evidence(result: Any) -> list[str]:
    strength, supported, k = result._judgement[0], result.supported, result.k
    if strength is None:
        why = " Where k was not given, that means that any division could be chance."
        return ["No component is divided." + (why if k == 1 else "")]
    strength = result.strength or strength
    if supported is not None and supported < k:
        verdict = (
            "These clusters could be chance: the edges give no evidence for them"
            if supported == 1
            else f"The edges give evidence for only {supported:,}; the others could be chance"
        )
    elif strength >= 1:
        verdict = "The edges give evidence for these clusters"
    elif supported is None:
        verdict = "These clusters could be chance: they save less than their labels cost"
    else:
        verdict = "The clusters are real but weak, so many single labels are doubtful"
    sentences = [f"{verdict} (strength {strength:.3g})."]
    if not result._judgement[1]:
        sentences.append(
            "These clusters hold nodes that avoid each other, or are at least not drawn together: "
            "members play the same role in their edges, rather than appear together."
        )
    return sentences


def _on_components(H: Hypergraph) -> str:
    unlinked, *sizes = np.bincount(H._edges.components(Context()) + 1).tolist()
    text = f"The input has {_counted(len(sizes), 'component')}"
    text += f", the largest of {max(sizes):,} nodes" * (len(sizes) > 1)
    return text + f", and {_counted(unlinked, 'node')} that no edge links" * bool(unlinked) + "."
