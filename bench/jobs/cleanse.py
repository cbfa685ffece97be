"""A typed parse with rejected rows, four expressions, and a three-way split."""

from __future__ import annotations

import random
from pathlib import Path

from bench import dtsx, text_format
from bench.data import Data
from bench.job import Job
from bench.lazy import pl
from bench.peers import Polars, read_csv
from bench.tables import INT32, Input, Output
from bench.tpch import LINEITEM, NET, NET_SQL, NET_SSIS, net_polars

SPOILED = {"l_quantity": b"n/a", "l_extendedprice": b"12.3.4", "l_shipdate": b"1996-13-45"}


def make_dirty(data: Data, table: Input, path: Path) -> None:
    """Lineitem, with a value that its type rejects in about one row of 1,000."""
    chance = random.Random(data.seed)
    names = list(table.columns)
    with data.path(LINEITEM).open("rb") as clean, path.open("wb") as dirty:
        dirty.write(next(clean))
        for line in clean:
            if chance.random() < 0.001:
                fields = line.split(b",")
                column = chance.choice(list(SPOILED))
                fields[names.index(column)] = SPOILED[column]
                line = b",".join(fields)
            dirty.write(line)


DIRTY = Input("lineitem_dirty", LINEITEM.columns, make=make_dirty)
DERIVED = {
    "note": (LINEITEM.columns["l_comment"], "UPPER(TRIM([l_comment]))"),
    "ship_year": (INT32, "YEAR([l_shipdate])"),
    "transit_days": (INT32, 'DATEDIFF("dd",[l_shipdate],[l_receiptdate])'),
    "net": (NET, NET_SSIS),
}
CASES = {"returned": '[l_returnflag] == "R"', "late": "[l_receiptdate] > [l_commitdate]"}
COLUMNS = {**LINEITEM.columns, **{name: type_ for name, (type_, _) in DERIVED.items()}}
ROUTES = RETURNED, LATE, ON_TIME = [Output(name, COLUMNS) for name in (*CASES, "on_time")]
ERRORS = Output("errors", LINEITEM.columns, rejects=True)


def package(package: dtsx.Package) -> None:
    rows, errors = dtsx.read(package.flow("Cleanse"), DIRTY, redirect=True)
    routes = dtsx.split(dtsx.derive(rows, "Derive", DERIVED), "Route", CASES, ON_TIME.name)
    for route in ROUTES:
        dtsx.write(routes[route.name], route)
    dtsx.write(errors, ERRORS)


YAML = text_format.package(
    cleanse=[
        {"name": "lines", **text_format.read(DIRTY), "on_error": "redirect"},
        {"derive": {name: expression for name, (_, expression) in DERIVED.items()}},
        {"name": "route", "split": CASES},
        {"from": "route.returned", **text_format.write(RETURNED)},
        {"from": "route.late", **text_format.write(LATE)},
        {"from": "route.default", **text_format.write(ON_TIME)},
        {"from": "lines.errors", **text_format.write(ERRORS)},
    ]
)

SQL = f"""
    copy (
        select *,
            upper(trim(l_comment)) note,
            year(l_shipdate) ship_year,
            datediff('day', l_shipdate, l_receiptdate) transit_days,
            {NET_SQL} net,
            case when l_returnflag = 'R' then 'returned'
                 when l_receiptdate > l_commitdate then 'late'
                 else 'on_time' end route
        from {read_csv(DIRTY, "store_rejects = true")}
    ) to '.' (format csv, partition_by route);
    copy (select csv_line from reject_errors) to '{ERRORS.file}'
"""


def query(polars: Polars) -> list[pl.LazyFrame]:
    # Polars cannot keep a rejected line: bad values become nulls, and those rows are the errors.
    rows = polars.scan(DIRTY, ignore_errors=True)
    bad = pl.any_horizontal(pl.col(*SPOILED).is_null())
    good = rows.filter(~bad).with_columns(
        note=pl.col("l_comment").str.strip_chars(" ").str.to_uppercase(),
        ship_year=pl.col("l_shipdate").dt.year(),
        transit_days=(pl.col("l_receiptdate") - pl.col("l_shipdate")).dt.total_days(),
        net=net_polars(),
    )
    returned = pl.col("l_returnflag") == "R"
    late = pl.col("l_receiptdate") > pl.col("l_commitdate")
    return [
        polars.sink(good.filter(returned), RETURNED),
        polars.sink(good.filter(~returned & late), LATE),
        polars.sink(good.filter(~returned & ~late), ON_TIME),
        polars.sink(rows.filter(bad), ERRORS),
    ]


JOB = Job("cleanse", [DIRTY], [*ROUTES, ERRORS], package, YAML, SQL, query)
