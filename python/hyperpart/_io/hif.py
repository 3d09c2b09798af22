"""HIF, the Hypergraph Interchange Format: JSON with incidences, and perhaps nodes and edges."""

import itertools
import json
import math
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from hyperpart._hypergraph import Hypergraph
from hyperpart._hypergraph.ids import id_array, index_ids
from hyperpart._hypergraph.listing import Listing, grouped
from hyperpart._io.cells import as_ids
from hyperpart._io.files import Contents, Request, Sink
from hyperpart._runtime.arguments import Array

_FIELDS = {
    "incidences": {"edge", "node", "weight", "direction", "attrs"},
    "nodes": {"node", "weight", "attrs"},
    "edges": {"edge", "weight", "attrs"},
}
_BYTES_PER_BYTE = 12.0  # allowed for Python's objects, for each byte of JSON
_LARGEST = np.finfo(float).max.item()
_BATCH = 1 << 14


def _parsed(data: bytes) -> Any:
    try:
        # Calling a Python function for each object lets Ctrl-C through.
        document = json.loads(data.decode(), object_hook=lambda fields: fields)
    except json.JSONDecodeError as error:
        raise ValueError(
            f"line {error.lineno}, column {error.colno}: the JSON is malformed or truncated "
            f"({error.msg})"
        ) from None
    except RecursionError:
        raise ValueError("the JSON is nested too deeply to be HIF") from None
    if isinstance(document, dict) and "edge-dict" in document:
        document = _from_xgi(document)
    _check(document)
    return document


def node_labels(data: bytes) -> dict[Any, Any]:
    """Return the node attribute "label", where there is one."""
    document = _parsed(data)
    records = zip(_ids(document, "nodes", "node"), document.get("nodes", []), strict=True)
    return {node: x["attrs"]["label"] for node, x in records if "label" in x.get("attrs", {})}


def read(data: bytes, request: Request) -> Contents:
    context = request.context
    context.require(_BYTES_PER_BYTE * len(data), "the JSON document")
    document = _parsed(data)
    incidences = document["incidences"]
    members = _ids(document, "incidences", "node")
    nodes, pins = index_ids(id_array(members + _ids(document, "nodes", "node")), context)
    places: dict[Any, int] = {}
    edge_of = [
        places.setdefault(edge, len(places)) for edge in _ids(document, "incidences", "edge")
    ]
    weight_of = _edge_weights(document)
    weights = np.array([weight_of.get(edge, 1.0) for edge in places])
    values = np.array([record.get("weight", 1) for record in incidences], np.float64)
    edges = grouped(pins[: len(members)], np.array(edge_of, np.int32), len(places), context, values)
    notes = ["ignored the incidences' directions"] * any("direction" in x for x in incidences)
    return Contents(nodes, edges._replace(weights=weights, ids=id_array(places)), notes, document)


def _from_xgi(document: dict[str, Any]) -> dict[str, Any]:
    """Restate XGI's own JSON as HIF. It writes integer ids as text."""
    members, nodes, edges = (document.get(x, {}) for x in ("edge-dict", "node-data", "edge-data"))
    if not all(isinstance(part, dict) for part in (members, nodes, edges)):
        raise ValueError('"edge-dict", "node-data" and "edge-data" must be JSON objects')
    for edge, listed in members.items():
        if not isinstance(listed, list) or not {*map(type, listed)} <= {str, int}:
            raise ValueError(f'"edge-dict" must give edge {edge!r} a list of strings or integers')
    names = [*dict.fromkeys([*nodes, *(str(x) for listed in members.values() for x in listed)])]
    node_id, edge_id = (dict(zip(x, as_ids(x), strict=True)) for x in (names, [*(members | edges)]))
    return {
        "metadata": document.get("hypergraph-data", {}),
        "nodes": [{"node": node_id[x], "attrs": attrs} for x, attrs in nodes.items()],
        "edges": [{"edge": edge_id[x], "attrs": attrs} for x, attrs in edges.items()],
        "incidences": [
            {"edge": edge_id[edge], "node": node_id[str(node)]}
            for edge, listed in members.items()
            for node in listed
        ],
    }


def _check(document: Any) -> None:
    if not isinstance(document, dict) or "incidences" not in document:
        raise ValueError('HIF is a JSON object with a list of "incidences", and this has none')
    if unknown := document.keys() - {*_FIELDS, "network-type", "metadata"}:
        raise ValueError(f'HIF has no field {min(unknown)!r}; move it into "metadata"')
    if (kind := document.get("network-type", "asc")) not in ("undirected", "directed", "asc"):
        raise ValueError(f'"network-type" is {kind!r}; write "undirected", "directed" or "asc"')
    if not isinstance(document.get("metadata", {}), dict):
        raise ValueError('"metadata" must be a JSON object')
    for part, fields in _FIELDS.items():
        if not isinstance(records := document.get(part, []), list):
            raise ValueError(f'"{part}" must be a list')
        for at, record in enumerate(records):
            if type(record) is not dict:
                fault = "must be a JSON object"
            elif not record.keys() <= fields:
                fault = f'has the field {min(record.keys() - fields)!r}; move it into "attrs"'
            elif "weight" in record and type(record["weight"]) not in (int, float):
                fault = f"has the weight {record['weight']!r}; write a number"
            elif part == "incidences" and not abs(record.get("weight", 1)) <= _LARGEST:
                fault = f"has the weight {record['weight']!r}; write a finite number"
            elif "direction" in record and record["direction"] not in ("head", "tail"):
                fault = f'has the direction {record["direction"]!r}; write "head" or "tail"'
            elif "attrs" in record and type(record["attrs"]) is not dict:
                fault = 'has "attrs" that are not a JSON object'
            else:
                continue
            raise ValueError(f"{part}[{at}] {fault}")


def _ids(document: dict[str, Any], part: str, key: str) -> list[Any]:
    ids = [record.get(key) for record in document.get(part, [])]
    for at, name in enumerate(ids):
        if type(name) is not int and type(name) is not str:
            if type(name) is not float or not name.is_integer():
                found = f'no "{key}"' if name is None else f"the {key} {name!r}"
                raise ValueError(f"{part}[{at}] has {found}; it needs a string or an integer")
            ids[at] = int(name)
    return ids


def _edge_weights(document: dict[str, Any]) -> dict[Any, float]:
    weights: dict[Any, float] = {}
    for at, edge in enumerate(_ids(document, "edges", "edge")):
        record = document["edges"][at]
        weight = record.get("weight", record.get("attrs", {}).get("weight"))
        if weight is None:
            continue
        if type(weight) not in (int, float) or not 0 <= weight <= _LARGEST:
            raise ValueError(
                f"edges[{at}] has the weight {weight!r}; write a finite number, not negative"
            )
        if weights.setdefault(edge, float(weight)) != float(weight):
            raise ValueError(f"edges[{at}] gives edge {edge!r} a second weight; keep one")
    return weights


def write(
    H: Hypergraph, sink: Sink, labels: Array | None, document: dict[str, Any] | None
) -> str | None:
    """Write `document` if there is one, else `H`. Return the attribute that holds the labels."""
    names = [_json_id(node) for node in H.nodes.tolist()]
    if len(set(names)) < len(names):
        raise ValueError("HIF ids are strings or integers, and two nodes are the same as text")
    parts = {"network-type": "undirected"} if document is None else dict[str, Any](document)
    records = {part: map(json.dumps, parts.pop(part)) for part in _FIELDS if part in parts}
    nodes = [] if document is None else document.get("nodes", [])
    key = None
    if labels is not None:
        taken = {name for record in nodes for name in record.get("attrs", ())}
        choices = itertools.chain(["label"], (f"label_{i}" for i in itertools.count(2)))
        key = next(name for name in choices if name not in taken)
    streams: dict[str, Iterable[str]] = dict(records)
    if labels is not None or document is None:
        streams["nodes"] = _node_records(nodes, names, key, labels)
    if document is None:
        edges = H._listing
        ids = (
            []
            if edges.ids is None
            else [None if x is None else _json_id(x) for x in edges.ids.tolist()]
        )
        if len(set(ids) - {None}) < edges.n_edges:
            ids = list(range(edges.n_edges))
        spelled, edge_ids = (
            np.array([n if type(n) is int else json.dumps(n) for n in x], object)
            for x in (names, ids)
        )
        weights = edges.weights if edges.weights.size else np.ones(edges.n_edges)
        streams["edges"] = (
            f'{{"edge": {e}, "weight": {weight}, "attrs": {{"weight": {weight}}}}}'
            for e, weight in zip(edge_ids, map(_json_weight, weights), strict=True)
        )
        streams["incidences"] = _incidence_records(edges, spelled, edge_ids)
    sink(b"{")
    for name, value in parts.items():
        sink(f'\n"{name}": {json.dumps(value)},'.encode())
    for at, (name, stream) in enumerate(streams.items()):
        sink(f'{"," * (at > 0)}\n"{name}": ['.encode())
        lines, lead = iter(stream), "\n"
        while batch := list(itertools.islice(lines, _BATCH)):
            sink((lead + ",\n".join(batch)).encode())
            lead = ",\n"
        sink(b"\n]")
    sink(b"\n}\n")
    return key


def _json_id(node: Any) -> int | str:
    whole = isinstance(node, int | np.integer) and not isinstance(node, bool)
    return int(node) if whole else str(node)


def _json_weight(weight: float) -> float:
    return int(weight) if weight == math.floor(weight) and weight < 2**53 else float(weight)


def _node_records(
    records: list[dict[str, Any]], names: list[Any], key: str | None, labels: Array | None
) -> Iterator[str]:
    listed = {record["node"] for record in records}
    label_of = {} if labels is None else dict(zip(names, labels.tolist(), strict=True))
    for record in itertools.chain(records, ({"node": x} for x in names if x not in listed)):
        if key:
            record = record | {"attrs": record.get("attrs", {}) | {key: label_of[record["node"]]}}
        yield json.dumps(record)


def _incidence_records(edges: Listing, spelled: Array, edge_ids: Array) -> Iterator[str]:
    ends = edges.offsets[1:]
    for first in range(0, len(edges.pins), _BATCH):
        batch = edges.pins[first : first + _BATCH]
        edge_of = ends.searchsorted(np.arange(first, first + len(batch)), "right")
        values = [f', "weight": {_json_weight(x)}' for x in edges.values[first : first + _BATCH]]
        rows = zip(
            edge_ids[edge_of].tolist(),
            spelled[batch].tolist(),
            values or [""] * len(batch),
            strict=True,
        )
        for edge, node, value in rows:
            yield f'{{"edge": {edge}, "node": {node}{value}}}'
