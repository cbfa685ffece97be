"""A file is loaded into an empty table."""

from dataclasses import replace
from importlib import import_module
from pathlib import Path

from bench import dtsx, text_format
from bench.data import from_query
from bench.db.databases import Sqlite, copy_in, create
from bench.db.job import DatabaseJob, Psql, Python
from bench.lazy import pl
from bench.peers import Polars
from bench.tables import Input, Output, Stored
from bench.text_format import WAREHOUSE
from bench.tpch import ORDERS

LOADED = Stored(ORDERS.name, ORDERS.columns)
WRITE = {"write_table": {**WAREHOUSE, "table": LOADED.name, "table_lock": True}}
COPY = copy_in(ORDERS.name, f"{{In}}/{ORDERS.file}")


def package(package: dtsx.Package) -> None:
    rows, _ = dtsx.read(package.flow("Load"), ORDERS)
    dtsx.load(rows, LOADED)


def polars_adbc(driver: str, *, as_text: tuple[str, ...] = ()) -> Python:
    def ingest(target: str, inputs: Path) -> None:
        rows = Polars(inputs, keep_order=False).scan(ORDERS).cast(dict.fromkeys(as_text, pl.String))
        connect = import_module(driver).connect
        with connect(target.removeprefix("sqlite:")) as db, db.cursor() as cursor:
            cursor.adbc_ingest(LOADED.name, rows.collect().to_arrow(), mode="append")
            db.commit()

    return Python(ingest, ["polars", "pyarrow", driver])


def executemany(target: str, inputs: Path) -> None:
    Sqlite.at(target).fill(inputs / ORDERS.file)


POSTGRES = DatabaseJob(
    "db_load",
    inputs=[ORDERS],
    outputs=[LOADED],
    dtsx=package,
    yaml=text_format.database_package(load=[text_format.read(ORDERS), WRITE]),
    setup=[create(LOADED)],
    expected=["from orders"],
    peers={
        "psql_copy": Psql([COPY]),
        "binary_copy": Psql(
            before=[COPY, r"\copy orders to 'orders.bin' binary", "truncate orders", "checkpoint"],
            timed=[r"\copy orders from '../orders.bin' binary"],
        ),
        "polars_adbc": polars_adbc("adbc_driver_postgresql.dbapi"),
    },
)

SQLITE = replace(
    POSTGRES,
    name="sqlite_load",
    database=Sqlite,
    peers={
        # The driver binds no decimals.
        "polars_adbc": polars_adbc("adbc_driver_sqlite.dbapi", as_text=("o_totalprice",)),
        "python_sqlite3": Python(executemany),
    },
)

# The bad rows are extra, so the table ends as it does after a clean load.
SPOILED = Input(
    "orders_spoiled",
    ORDERS.columns,
    make=from_query(
        """
        from orders union all
        (select * replace (-o_totalprice as o_totalprice) from orders
         qualify row_number() over (order by o_orderkey) % 1_000_000
            = least(scaled(750_000), 600_000))
        order by o_orderkey""",
        ORDERS,
    ),
)
REJECTS = Output("rejects", ORDERS.columns, rejects=True)


def redirecting_package(package: dtsx.Package) -> None:
    rows, _ = dtsx.read(package.flow("Load"), SPOILED)
    dtsx.write(dtsx.load(rows, LOADED, redirect=True), REJECTS)


BAD_ROW = DatabaseJob(
    "db_bad_row",
    inputs=[ORDERS, SPOILED],
    outputs=[LOADED, REJECTS],
    dtsx=redirecting_package,
    yaml=text_format.database_package(
        load=[
            text_format.read(SPOILED),
            {"name": "table", **WRITE, "on_error": "redirect"},
            {"from": "table.errors", **text_format.write(REJECTS)},
        ]
    ),
    setup=[create(LOADED, "check (o_totalprice > 0)")],
    expected=["from orders", "from orders_spoiled where o_totalprice < 0"],
    peers={"clean_load": POSTGRES},
)

JOBS = POSTGRES, SQLITE, BAD_ROW
