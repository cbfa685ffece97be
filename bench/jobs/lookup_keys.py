"""One lookup in a large table whose keys are not small, dense integers. 1% of the rows miss."""

from __future__ import annotations

from bench import dtsx, text_format
from bench.data import from_query
from bench.job import Job
from bench.lazy import pl
from bench.peers import Polars, read_csv
from bench.synthetic import AMOUNT, DAY, table
from bench.tables import INT32, INT64, Input, Output, Type, text

ROWS = 6_000_000
KEYS = 1_000_000
ON = {"code": "code"}


def look_up(name: str, key_type: Type, key: str) -> Job:
    """`key` is the SQL that turns a member's number, `{}`, into its key."""
    members = f"select range + 1 sk, {key.format('range')} code from range(scaled({KEYS * 0.99}))"
    dimension = Input(f"{name}_members", {"sk": INT32, "code": key_type}, make=from_query(members))
    code = (key_type, key.format(f"({{}} % scaled({KEYS}))::bigint"))
    sales = table(name, ROWS, {"code": code, "sold_on": DAY, "amount": AMOUNT})
    keyed = Output("keyed", {**sales.columns, "sk": INT32})

    def package(package: dtsx.Package) -> None:
        dtsx.fill_cache(package.flow("Fill cache"), dimension, ["code"])
        rows, _ = dtsx.read(package.flow("Look up"), sales)
        rows, _ = dtsx.look_up(rows, "Look up code", dimension, ON, {"sk": "sk"})
        dtsx.write(rows, keyed)

    def query(polars: Polars) -> list[pl.LazyFrame]:
        rows = polars.join(polars.scan(sales), polars.scan(dimension), ON, "left")
        return [polars.sink(rows, keyed)]

    lookup = {"cache": dimension.name, "match": ON, "add": ["sk"], "on_miss": "ignore"}
    yaml = text_format.package(
        fill_cache=text_format.fill_cache(dimension),
        look_up=[text_format.read(sales), {"lookup": lookup}, text_format.write(keyed)],
    )
    joined = f"from {read_csv(sales)} f left join {read_csv(dimension)} d using (code)"
    sql = f"copy ({joined}) to '{keyed.file}'"
    return Job(name, [sales, dimension], [keyed], package, yaml, sql, query)


JOBS = [
    look_up("text_keys", text(24), "'CUST-' || hex(noise({}))"),
    look_up("sparse_keys", INT64, "(noise({}) >> 1)::bigint"),
]
