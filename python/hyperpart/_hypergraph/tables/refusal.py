"""The error for a table that could be two hypergraphs: its columns, and what to type for each."""

from typing import Any, NoReturn

from hyperpart._hypergraph.tables import words
from hyperpart._hypergraph.tables.table import Table

Readings = dict[str, dict[str, Any]]  # a meaning, and the options that ask for it

COLUMNS_SHOWN = 12


def refuse(table: Table, finding: str, readings: Readings, row: int = 0) -> NoReturn:
    """Raise it. The likeliest reading comes first."""
    spelled = {meaning: table.spell(options) for meaning, options in readings.items()}
    lines = [f"{table.place(row)}: {finding}; try {[*spelled.values()][0]}", "The columns begin:"]
    width = max(table.width, len(table.header))
    for j in range(min(width, COLUMNS_SHOWN)):
        lines.append(
            f"  {column_name(table, j)}: {', '.join(map(words.shown, table.column(j)[:3]))}"
        )
    lines += [f"  and {width - COLUMNS_SHOWN:,} more"] * (width > COLUMNS_SHOWN)
    lines.append("Say which is meant:")
    lines += [f"  if {meaning}: {typed}" for meaning, typed in spelled.items()]
    raise ValueError("\n".join(lines))


def column_name(table: Table, j: int) -> str:
    """Name a column in a message; -1 is each row's last cell."""
    heading = "".join(table.header[j : j + 1]) if j >= 0 else ""
    return words.shown(heading) if heading else f"column {j}" if j >= 0 else "the last column"
