"""A table is written to a file."""

from dataclasses import replace
from pathlib import Path

from bench import dtsx, text_format
from bench.db.databases import Sqlite, copy_out, create, select
from bench.db.job import DatabaseJob, Psql, Python
from bench.lazy import pl
from bench.tables import Output
from bench.text_format import WAREHOUSE
from bench.tpch import ORDERS

EXTRACTED = Output(ORDERS.name, ORDERS.columns)


def package(package: dtsx.Package) -> None:
    dtsx.write(dtsx.extract(package.flow("Extract"), ORDERS), EXTRACTED)


def connectorx(target: str, _: Path) -> None:
    rows = pl.read_database_uri(select(ORDERS), target.replace("sqlite:", "sqlite://"))
    # It reads a decimal with a scale of its own choice, or from SQLite as a float.
    rows.cast({"o_totalprice": ORDERS.columns["o_totalprice"].polars()}).write_csv(EXTRACTED.file)


def adbc(target: str, _: Path) -> None:
    rows = pl.read_database_uri(select(ORDERS), target, engine="adbc")
    # It reads a decimal as text inside an extension type.
    rows.with_columns(pl.col("o_totalprice").ext.storage()).write_csv(EXTRACTED.file)


def fetch(target: str, _: Path) -> None:
    Sqlite.at(target).dump(EXTRACTED, Path())


CONNECTORX = Python(connectorx, ["polars", "pyarrow", "connectorx"])

POSTGRES = DatabaseJob(
    "db_extract",
    inputs=[ORDERS],
    outputs=[EXTRACTED],
    dtsx=package,
    yaml=text_format.database_package(
        extract=[{"read_table": {**WAREHOUSE, "table": ORDERS.name}}, text_format.write(EXTRACTED)]
    ),
    setup=[create(ORDERS), ORDERS],
    expected=["from orders"],
    peers={
        "psql_copy": Psql([copy_out(select(ORDERS), EXTRACTED.file)]),
        "binary_copy": Psql(
            timed=[r"\copy orders to 'orders.bin' binary"],
            after=[
                "create temp table copied (like orders)",
                r"\copy copied from 'orders.bin' binary",
                copy_out("table copied", EXTRACTED.file),
            ],
        ),
        "polars_adbc": Python(adbc, ["polars", "pyarrow", "adbc_driver_postgresql.dbapi"]),
        "polars_connectorx": CONNECTORX,
    },
)

SQLITE = replace(
    POSTGRES,
    name="sqlite_extract",
    database=Sqlite,
    peers={"polars_connectorx": CONNECTORX, "python_sqlite3": Python(fetch)},
)

JOBS = POSTGRES, SQLITE
