"""Hypergraphs as plain dicts, to compare what was read with what was meant."""

import io

import hyperpart as hp


def content(H):
    return {frozenset(edge): w for edge, w in zip(H.edges(), H.weights.tolist(), strict=True)}


def parse(text, **options):
    return hp.read(io.BytesIO(text if isinstance(text, bytes) else text.encode()), **options)


def expect(*edges, weights=None):
    return content(
        hp.Hypergraph(
            [edge.split("|") if isinstance(edge, str) else edge for edge in edges], weights
        )
    )
