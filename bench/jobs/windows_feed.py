"""The commonest real shape: a Windows program's file is read as text, converted and saved."""

from dataclasses import replace
from pathlib import Path

from bench import dtsx, text_format
from bench.data import Data
from bench.job import Job
from bench.peers import read_csv
from bench.tables import Dialect, Input, Output, Table, text
from bench.tpch import ORDERS


def make_feed(data: Data, table: Input, path: Path) -> None:
    """Three copies of orders, with an accent in one row of ten."""
    header, _, body = data.path(ORDERS).read_bytes().replace(b"\n", b"\r\n").partition(b"\n")
    accented = body.replace(b"Clerk#0000001", "Employé#0000001".encode(table.dialect.encoding))
    path.write_bytes(header + b"\n" + accented * 3)


WINDOWS = Dialect(newline="\r\n", encoding="windows-1252")
FEED = Input("orders_1252", ORDERS.columns, WINDOWS, make=make_feed)
CONVERTED = Output("orders", ORDERS.columns)


def package(package: dtsx.Package) -> None:
    # The designer makes every column of a new file DT_STR, and most packages leave it so.
    raw = replace(text(100), ssis="str", code_page=1252)
    feed = Table(FEED.name, {f"raw_{name}": raw for name in FEED.columns}, WINDOWS)
    rows, _ = dtsx.read(package.flow("Convert"), feed)
    conversions = {name: (type_, f"raw_{name}") for name, type_ in FEED.columns.items()}
    dtsx.write(dtsx.convert(rows, "Data Conversion", conversions), CONVERTED)


JOB = Job(
    "windows_feed",
    inputs=[FEED],
    outputs=[CONVERTED],
    dtsx=package,
    yaml=text_format.package(convert=[text_format.read(FEED), text_format.write(CONVERTED)]),
    duckdb=f"copy (from {read_csv(FEED)}) to '{CONVERTED.file}'",
    polars=lambda polars: [polars.sink(polars.scan(FEED), CONVERTED)],
)
