"""How DuckDB and Polars read and write a job's files: typed up front, with nothing to guess."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from bench.lazy import pl
from bench.tables import DATE, GERMAN_DATE, Output, Table

PEERS = ("duckdb", "polars")

# DuckDB has no code page 1252 built in. Latin-1 is the same on the characters in our data.
_DUCKDB_ENCODINGS = {"utf-8": "utf-8", "utf-16": "utf-16", "windows-1252": "latin-1"}
# The level that Rowmill writes.
_GZIP_LEVEL = 3


def read(table: Table) -> str:
    """A DuckDB table function that reads a file of any format."""
    if table.extension == "jsonl":
        return f"read_json('{table.file}', format = 'newline_delimited', {_columns(table)})"
    return f"read_parquet('{table.file}')" if table.extension == "parquet" else read_csv(table)


def read_csv(table: Table, *options: str) -> str:
    """A DuckDB table function that reads a flat file."""
    arguments = [
        f"'{table.file}'",
        f"header = {not table.dialect.fixed}",
        "auto_detect = false, quote = '\"', escape = '\"'",
        f"delim = '{table.dialect.delimiter}'",
        f"encoding = '{_DUCKDB_ENCODINGS[table.dialect.encoding]}'",
        _columns(table),
        *options,
    ]
    if table.dialect.german:
        arguments.append(f"decimal_separator = ',', dateformat = '{GERMAN_DATE}'")
    return f"read_csv({', '.join(arguments)})"


def _columns(table: Table) -> str:
    return f"columns = { {name: type_.sql for name, type_ in table.columns.items()} }"


def copy_to(query: str, table: Table) -> str:
    """The DuckDB statement that writes a query's rows."""
    return f"copy ({query}) to '{table.file}' ({write_options(table)})"


def write_options(table: Table) -> str:
    if not table.is_flat:
        return "format json" if table.extension == "jsonl" else "format parquet"
    dialect = table.dialect
    options = [f"format csv, delimiter '{dialect.delimiter}', new_line '{dialect.newline}'"]
    if dialect.quote_all:
        options.append("force_quote *")
    if dialect.german:
        options.append(f"dateformat '{GERMAN_DATE}'")
    if dialect.fixed:
        options.append("header false, quote ''")
    return ", ".join(options)


@dataclass(frozen=True)
class Polars:
    """The steps of a Polars query that depend on where the inputs are and whether order is kept."""

    inputs: Path
    keep_order: bool

    def scan(self, table: Table, *, ignore_errors: bool = False) -> pl.LazyFrame:
        path = self.inputs / table.file
        schema = {name: type_.polars() for name, type_ in table.columns.items()}
        # Polars reads no number of JSON or of a workbook as a decimal.
        decimals = [pl.col(c).cast(type_) for c, type_ in schema.items() if type_.is_decimal()]
        floats = {c: pl.Float64() if type_.is_decimal() else type_ for c, type_ in schema.items()}
        match table.extension:
            case "parquet":
                return pl.scan_parquet(path)
            case "jsonl":
                return pl.scan_ndjson(path, schema=floats).with_columns(decimals)
            case "xlsx":
                return pl.read_excel(path, schema_overrides=floats).lazy().with_columns(decimals)
        dialect = table.dialect
        # A scan reads ISO dates only.
        dates = [c for c, type_ in table.columns.items() if dialect.german and type_ == DATE]
        # A scan reads UTF-8 only, so anything else is decoded first.
        utf8 = dialect.encoding == "utf-8"
        rows = pl.scan_csv(
            path if utf8 else path.read_bytes().decode(dialect.encoding).encode(),
            schema=schema | dict.fromkeys(dates, pl.String()),
            has_header=not dialect.fixed,
            decimal_comma=dialect.german,
            separator=dialect.delimiter,
            ignore_errors=ignore_errors,
        )
        return rows.with_columns(pl.col(dates).str.to_date(GERMAN_DATE)) if dates else rows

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
        """A query that writes the file. A workbook is written at once, and leaves nothing to do."""
        rows, ordered = rows.select(*table.columns), self.keep_order or table.ordered
        match table.extension:
            case "xlsx":
                rows.collect().write_excel(table.file)
                return pl.LazyFrame()
            case "jsonl":
                return rows.sink_ndjson(table.file, maintain_order=ordered, lazy=True)
            case "csv.gz":
                return rows.sink_csv(
                    table.file,
                    compression="gzip",
                    compression_level=_GZIP_LEVEL,
                    maintain_order=ordered,
                    lazy=True,
                )
        return rows.sink_csv(table.file, maintain_order=ordered, lazy=True)
