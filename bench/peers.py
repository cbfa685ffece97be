"""How DuckDB and Polars read and write a job's files: typed up front, with nothing to guess."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from bench.lazy import pl
from bench.tables import Output, Table

# DuckDB has no code page 1252 built in. Latin-1 is the same on the characters in our data.
_DUCKDB_ENCODINGS = {"utf-8": "utf-8", "utf-16": "utf-16", "windows-1252": "latin-1"}


def read_csv(table: Table, *options: str) -> str:
    """A DuckDB table function that reads the file."""
    arguments = [
        f"'{table.file}'",
        "header = true, auto_detect = false, quote = '\"', escape = '\"'",
        f"delim = '{table.dialect.delimiter}'",
        f"encoding = '{_DUCKDB_ENCODINGS[table.dialect.encoding]}'",
        f"columns = { {name: type_.sql for name, type_ in table.columns.items()} }",
        *options,
    ]
    return f"read_csv({', '.join(arguments)})"


@dataclass(frozen=True)
class Polars:
    """The steps of a Polars query that depend on where the inputs are and whether order is kept."""

    inputs: Path
    keep_order: bool

    def scan(self, table: Table, *, ignore_errors: bool = False) -> pl.LazyFrame:
        path, dialect = self.inputs / table.file, table.dialect
        # A scan reads UTF-8 only, so anything else is decoded first.
        utf8 = dialect.encoding == "utf-8"
        return pl.scan_csv(
            path if utf8 else path.read_bytes().decode(dialect.encoding).encode(),
            schema={name: type_.polars() for name, type_ in table.columns.items()},
            separator=dialect.delimiter,
            ignore_errors=ignore_errors,
        )

    def join(
        self,
        left: pl.LazyFrame,
        right: pl.LazyFrame,
        on: Mapping[str, str],
        how: Literal["inner", "left"],
    ) -> pl.LazyFrame:
        return left.join(
            right,
            how=how,
            left_on=list(on),
            right_on=list(on.values()),
            maintain_order="left" if self.keep_order else "none",
        )

    def group(self, rows: pl.LazyFrame, keys: Sequence[str], **results: pl.Expr) -> pl.LazyFrame:
        """The order that is kept is Rowmill's, which is that of the keys."""
        groups = rows.group_by(keys).agg(**results)
        return groups.sort(keys) if self.keep_order else groups

    def sink(self, rows: pl.LazyFrame, table: Output) -> pl.LazyFrame:
        rows = rows.select(*table.columns)
        return rows.sink_csv(table.file, maintain_order=self.keep_order or table.ordered, lazy=True)
