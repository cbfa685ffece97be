"""A file of fixed-width lines is cut into typed columns, which lose their padding."""

from __future__ import annotations

from dataclasses import replace
from itertools import accumulate

from bench import dtsx
from bench.copying import copy
from bench.data import from_query
from bench.lazy import pl
from bench.peers import Polars, copy_to, read_csv
from bench.tables import Dialect, Input, Table, text
from bench.tpch import ORDERS

WIDTHS = {name: type_.width for name, type_ in ORDERS.columns.items()}
STARTS = dict(zip(WIDTHS, accumulate(WIDTHS.values(), initial=0), strict=False))
TEXTS = {name: type_ for name, type_ in ORDERS.columns.items() if type_.length}
PADDED = (f"{'rpad' if c in TEXTS else 'lpad'}({c}::text, {n}, ' ')" for c, n in WIDTHS.items())
FEED = Input(
    "orders_fixed",
    ORDERS.columns,
    Dialect(delimiter="|", fixed=True),
    make=from_query(f"select concat({', '.join(PADDED)}) from orders", ORDERS),
)
# The peers have no reader for such a file, so they read whole lines and cut those.
LINES = Table(FEED.name, {"line": text(sum(WIDTHS.values()))}, FEED.dialect)
COPY = copy("fixed_width", FEED)
(TARGET,) = COPY.outputs


def package(package: dtsx.Package) -> None:
    rows, _ = dtsx.read(package.flow("Copy"), FEED)
    trimmed = {name: (type_, f"TRIM([{name}])") for name, type_ in TEXTS.items()}
    dtsx.write(dtsx.derive(rows, "Trim", trimmed), TARGET)


def query(polars: Polars) -> list[pl.LazyFrame]:
    def cut(name: str) -> pl.Expr:
        field = pl.col("line").str.slice(STARTS[name], WIDTHS[name]).str.strip_chars(" ")
        type_ = FEED.columns[name].polars()
        return field.str.to_date("%F") if type_ == pl.Date else field.cast(type_)

    return [polars.sink(polars.scan(LINES).select(**{name: cut(name) for name in WIDTHS}), TARGET)]


def cut_sql(name: str) -> str:
    field = f"substring(line, {STARTS[name] + 1}, {WIDTHS[name]})"
    return f"trim({field}) {name}" if name in TEXTS else f"{field}::{FEED.columns[name].sql} {name}"


SQL = copy_to(f"select {', '.join(map(cut_sql, WIDTHS))} from {read_csv(LINES)}", TARGET)

JOB = replace(COPY, dtsx=package, duckdb=SQL, polars=query)
