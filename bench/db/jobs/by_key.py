"""Each row of a file updates, or looks up, one row of a large table by its primary key."""

from pathlib import Path

from bench import dtsx, text_format
from bench.data import from_query
from bench.db.databases import copy_out, create, read_rows, stage, write_rows
from bench.db.job import DatabaseJob, Psql, Python
from bench.lazy import psycopg
from bench.tables import INT64, MONEY, Input, Output, Stored
from bench.text_format import WAREHOUSE
from bench.tpch import ORDERS

CHANGES = Input(
    "order_changes",
    {"orderkey": INT64, "price": MONEY},
    make=from_query(
        """
        select o_orderkey orderkey, o_totalprice + 1 price from orders
        order by noise(o_orderkey) limit scaled(50_000)""",
        ORDERS,
    ),
)
SETUP: list[str | Input] = [
    create(ORDERS),
    ORDERS,
    "alter table orders add primary key (o_orderkey)",
]


def update_package(package: dtsx.Package) -> None:
    rows, _ = dtsx.read(package.flow("Update"), CHANGES)
    sql = "UPDATE [dbo].[orders] SET [o_totalprice] = ? WHERE [o_orderkey] = ?"
    dtsx.command(rows, "Set price", sql, ["price", "orderkey"])


def update_each(target: str, inputs: Path) -> None:
    sql = "update orders set o_totalprice = %(price)s where o_orderkey = %(orderkey)s"
    with psycopg.connect(target, autocommit=True, prepare_threshold=0) as db:
        for row in read_rows(CHANGES, inputs):
            db.execute(sql, row)


UPDATE_SQL = "update orders set o_totalprice = ${price} where o_orderkey = ${orderkey}"
UPDATE = DatabaseJob(
    "db_update",
    inputs=[ORDERS, CHANGES],
    outputs=[Stored(ORDERS.name, ORDERS.columns)],
    dtsx=update_package,
    yaml=text_format.database_package(
        update=[text_format.read(CHANGES), {"run_sql": {**WAREHOUSE, "sql": UPDATE_SQL}}]
    ),
    setup=SETUP,
    expected=[
        """
        select orders.* replace (coalesce(price, o_totalprice) as o_totalprice)
        from orders left join order_changes on o_orderkey = orderkey"""
    ],
    peers={
        "staged": Psql(
            [
                *stage(CHANGES),
                "update orders set o_totalprice = price from order_changes"
                " where o_orderkey = orderkey",
            ]
        ),
        "row_by_row": Python(update_each, ["psycopg"]),
    },
)

ADDED = {name: ORDERS.columns[name] for name in ("o_custkey", "o_orderdate")}
FOUND = Output("found", {**CHANGES.columns, **ADDED})
JOIN = (
    f"select {', '.join(FOUND.columns)}"
    " from order_changes left join orders on o_orderkey = orderkey"
)


def lookup_package(package: dtsx.Package) -> None:
    rows, _ = dtsx.read(package.flow("Look up"), CHANGES)
    on, copy = {"orderkey": "o_orderkey"}, {name: name for name in ADDED}
    found, _ = dtsx.look_up(rows, "Order", ORDERS, on, copy, uncached=True)
    dtsx.write(found, FOUND)


def look_up_each(target: str, inputs: Path) -> None:
    sql = f"select {', '.join(ADDED)} from orders where o_orderkey = %(orderkey)s"
    with psycopg.connect(target, autocommit=True, prepare_threshold=0) as db:
        rows = read_rows(CHANGES, inputs)
        found = ([*row.values(), *match] for row in rows for match in db.execute(sql, row))
        write_rows(FOUND, found, Path())


LOOKUP_STEP = {
    **WAREHOUSE,
    "table": ORDERS.name,
    "cache": "none",
    "match": {"orderkey": "o_orderkey"},
    "add": list(ADDED),
}
LOOKUP = DatabaseJob(
    "db_lookup",
    inputs=[ORDERS, CHANGES],
    outputs=[FOUND],
    dtsx=lookup_package,
    yaml=text_format.database_package(
        look_up=[text_format.read(CHANGES), {"lookup": LOOKUP_STEP}, text_format.write(FOUND)]
    ),
    setup=SETUP,
    expected=[JOIN],
    peers={
        "staged": Psql([*stage(CHANGES), copy_out(JOIN, FOUND.file)]),
        "row_by_row": Python(look_up_each, ["psycopg"]),
    },
)

JOBS = UPDATE, LOOKUP
