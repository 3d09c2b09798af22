"""Parquet through pyarrow, and Excel through openpyxl: the `tables` extra."""

import importlib
import io
import re
from typing import Any

from hyperpart._hypergraph.tables.assembly import edges_of
from hyperpart._hypergraph.tables.frames import Frame
from hyperpart._hypergraph.tables.words import MISSING_WORDS
from hyperpart._io import edge_list
from hyperpart._io.delimited import quoted
from hyperpart._io.files import Contents, Request, numbers

_NEEDS_QUOTES = re.compile(r'[,"\r\n]|\s#|^(#\S|[%`])')


def _library(name: str, format: str) -> Any:
    try:
        return importlib.import_module(name)
    except ImportError as error:
        raise ImportError(
            f"{format} needs {name.partition('.')[0]}: in the clone, pip install '.[tables]'"
        ) from error


def read_frame(data: Any, request: Request) -> Contents:
    """Read a DataFrame or array that a file held."""
    table = Frame(data, request.context, request.spelling)
    table.missing = request.options.missing
    nodes, edges = edges_of(table, request.options)
    if edges.ids is None:
        edges = edges._replace(ids=numbers(edges.n_edges, request.numbered))
    return Contents(nodes, edges, table.notes)


def read_parquet(data: bytes, request: Request) -> Contents:
    parquet, arrow = _library("pyarrow.parquet", "Parquet"), _library("pyarrow", "Parquet")
    try:
        file = parquet.ParquetFile(arrow.BufferReader(data))
        request.context.require(
            8.0 * file.metadata.num_rows * file.metadata.num_columns, "the table"
        )
        table = file.read()
        table.validate(full=True)
    except (arrow.ArrowException, OSError) as error:
        raise ValueError(f"not valid Parquet: {error}") from None
    # pandas stores its index as the last columns, and a CSV has it first.
    index = [
        x
        for x in (table.schema.pandas_metadata or {}).get("index_columns", [])
        if isinstance(x, str)
    ]
    table = (
        table.select(index + [name for name in table.column_names if name not in index])
        if index
        else table
    )
    names = ["" if name == "__index_level_0__" else name for name in table.column_names]
    return read_frame(table.rename_columns(names), request)


def read_excel(data: bytes, request: Request) -> Contents:
    """A sheet goes the way of the CSV that it would be saved as, with its rows as the lines."""
    openpyxl, sheet = _library("openpyxl", "Excel"), request.options.sheet
    text = io.StringIO()
    try:
        book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
        for each in book.worksheets:
            each.reset_dimensions()  # some writers state them wrongly
        filled = [
            x for x in book.worksheets if any(cell is not None for row in x.values for cell in row)
        ]
        chosen = [x for at, x in enumerate(book.worksheets) if sheet in (at, x.title)]
        chosen = filled if sheet is None else chosen[:1]
        for row in chosen[0].values if len(chosen) == 1 else ():
            text.write(",".join(map(_cell, row)) + "\n")
    except MemoryError:
        raise
    except Exception as error:  # openpyxl lets through whatever its zip and XML readers raise
        raise ValueError(f"not a valid Excel workbook: {error}") from None
    if len(chosen) != 1 and (chosen or sheet is not None):
        choices = " or ".join(request.spelling({"sheet": x.title}) for x in filled)
        raise ValueError(f"choose one of the workbook's sheets: {choices}")
    given = request.options._replace(separator=",")
    return edge_list.read(text.getvalue().encode(), request._replace(options=given))


def _cell(value: Any) -> str:
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    text = "" if value is None else str(value).strip()
    return text if text in MISSING_WORDS else quoted(text, _NEEDS_QUOTES)
