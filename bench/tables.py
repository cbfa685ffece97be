"""Column types and files, described once for every engine."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar, Literal

from bench.lazy import pl

if TYPE_CHECKING:
    from bench.data import Data


@dataclass(frozen=True)
class Type:
    """A column's type, as SSIS, the text format, DuckDB and Polars each name it."""

    ssis: str
    yaml: str
    sql: str
    polars: Callable[[], pl.DataType]
    length: int = 0
    precision: int = 0
    scale: int = 0
    code_page: int = 0
    needs_quotes: bool = False

    @property
    def width(self) -> int:
        """The characters that it takes in a fixed-width file."""
        return self.length or 12


INT32 = Type("i4", "int32", "integer", lambda: pl.Int32())
INT64 = Type("i8", "int64", "bigint", lambda: pl.Int64())
UINT64 = Type("ui8", "uint64", "ubigint", lambda: pl.UInt64())
FLOAT = Type("r8", "float64", "double", lambda: pl.Float64())
DATE = Type("dbDate", "date", "date", lambda: pl.Date())
TIMESTAMP = Type("dbTimeStamp", "timestamp(3)", "timestamp", lambda: pl.Datetime("ms"))


def decimal(precision: int, scale: int) -> Type:
    name = f"decimal({precision},{scale})"
    return Type(
        "numeric",
        name,
        name,
        lambda: pl.Decimal(precision, scale),
        precision=precision,
        scale=scale,
    )


def text(length: int, *, needs_quotes: bool = False) -> Type:
    """Unicode text. It `needs_quotes` if it can hold a delimiter, a quote or a line break."""
    return Type(
        "wstr", f"text({length})", "text", lambda: pl.String(), length, needs_quotes=needs_quotes
    )


MONEY = decimal(15, 2)

Columns = Mapping[str, Type]


@dataclass(frozen=True)
class Dialect:
    """How a file spells its rows. The quote is `"`."""

    delimiter: str = ","
    newline: str = "\n"
    encoding: Literal["utf-8", "utf-16", "windows-1252"] = "utf-8"
    quote_all: bool = False
    # Decimal commas, and dates such as 31.12.2024.
    german: bool = False
    # Such a file has no header. Its delimiter is a character that is nowhere in it.
    fixed: bool = False


CSV = Dialect()
GERMAN_DATE = "%d.%m.%Y"


@dataclass(frozen=True)
class Table:
    """A file, whose extension says its format."""

    name: str
    columns: Columns
    dialect: Dialect = CSV
    extension: str = "csv"

    @property
    def file(self) -> str:
        return f"{self.name}.{self.extension}"

    @property
    def is_flat(self) -> bool:
        return self.extension.startswith("csv")

    @property
    def is_workbook(self) -> bool:
        return self.extension == "xlsx"


@dataclass(frozen=True, kw_only=True)
class Input(Table):
    """A file that jobs read, and the recipe that writes it at a given path."""

    make: Callable[[Data, Input, Path], None]


@dataclass(frozen=True, kw_only=True)
class Output(Table):
    """A file that a job writes. Engines word `rejects` differently, so those are only counted."""

    rejects: bool = False
    # Whether the order of the rows is part of the work, so that the peers must give it too.
    ordered: bool = False


@dataclass(frozen=True, kw_only=True)
class Stored(Output):
    """A table that a job changes in a database. It is copied to a file to be checked."""


@dataclass(frozen=True, kw_only=True)
class Columnstore(Output):
    """A Parquet file, or a table's folder of them, with Snappy and full row groups."""

    GROUP_ROWS: ClassVar[int] = 1_048_576
    extension: str = field(default="parquet", init=False)
