"""The same rows come in each format and are saved as CSV, or go the other way."""

import gzip
import shutil
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from bench import text_format
from bench.copying import copy
from bench.data import Data, from_query
from bench.job import Job
from bench.peers import Polars
from bench.tables import Input, Output
from bench.tpch import LINEITEM, ORDERS

# A sheet holds a million rows at most, and the peer that writes one is slow.
SOME_ORDERS = Input(
    "some_orders",
    ORDERS.columns,
    make=from_query("from orders limit least(scaled(150_000), 1_000_000)", ORDERS),
)


def saved_as(table: Input, extension: str, save: Callable[[Data, Path], None]) -> Input:
    return replace(table, extension=extension, make=lambda data, _, path: save(data, path))


def exported(table: Input, extension: str) -> Input:
    return replace(table, extension=extension, make=from_query(f"from {table.name}", table))


def save_gzip(data: Data, path: Path) -> None:
    with data.path(ORDERS).open("rb") as plain, gzip.open(path, "wb", compresslevel=6) as packed:
        shutil.copyfileobj(plain, packed)


def save_workbook(data: Data, path: Path) -> None:
    rows = Polars(data.path(SOME_ORDERS).parent, keep_order=True).scan(SOME_ORDERS)
    rows.collect().write_excel(path)


def save_xml(data: Data, path: Path) -> None:
    rows = Polars(data.path(ORDERS).parent, keep_order=True).scan(ORDERS)
    key, *others = ORDERS.columns
    # TPC-H's text has no character that XML escapes.
    line = f'  <row {key}="{{}}">{"".join(f"<{name}>{{}}</{name}>" for name in others)}</row>\n'
    with path.open("w", encoding="utf-8") as file:
        file.write('<?xml version="1.0" encoding="utf-8"?>\n<rows>\n')
        file.writelines(line.format(*row) for row in rows.collect().iter_rows())
        file.write("</rows>\n")


def alone(job: Job) -> Job:
    """A job that no peer can do. It is checked against a plain copy of the orders."""
    return replace(job, peers=(), polars=copy(job.name, ORDERS).polars)


def through_raw_file() -> Job:
    job, raw = copy("raw_file", ORDERS), Output("staged", ORDERS.columns, extension="raw")
    stage = [text_format.read(ORDERS), text_format.write(raw)]
    save = [text_format.read(raw, folder="Out"), text_format.write(job.outputs[0])]
    return replace(job, dtsx=None, yaml=text_format.package(stage=stage, save=save))


JOBS = [
    copy("gzip", saved_as(ORDERS, "csv.gz", save_gzip)),
    copy("gzip_write", ORDERS, "csv.gz"),
    copy("zstd", exported(ORDERS, "csv.zst")),
    copy("json_lines", exported(ORDERS, "jsonl")),
    copy("json_write", ORDERS, "jsonl"),
    copy("parquet_read", exported(LINEITEM, "parquet")),
    copy("excel_read", saved_as(SOME_ORDERS, "xlsx", save_workbook)),
    copy("excel_write", SOME_ORDERS, "xlsx"),
    alone(copy("xml_read", saved_as(ORDERS, "xml", save_xml))),
    alone(through_raw_file()),
]
