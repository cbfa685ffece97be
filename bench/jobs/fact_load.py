"""A warehouse's fact load: ten lookups of surrogate keys, with -1 for an unknown member."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from bench import dtsx, text_format
from bench.data import from_query
from bench.job import Job
from bench.lazy import pl
from bench.peers import Polars, read_csv
from bench.tables import DATE, INT32, INT64, MONEY, Input, Output, Type, text
from bench.tpch import LINEITEM, NET, NET_SQL, NET_SSIS, ORDERS, PARTSUPP, net_polars


def dimension(name: str, rows: str, *sources: Input, **columns: Type) -> Input:
    """The rows, shuffled and numbered with the surrogate key `sk`."""
    query = f"select row_number() over (order by noise(d)) sk, * from ({rows}) d order by sk"
    return Input(f"dim_{name}", {"sk": INT32, **columns}, make=from_query(query, *sources))


def most(rows: str) -> str:
    """All but 1% of the rows, so that some lookups miss."""
    return f"from ({rows}) r where noise(r) % 100 > 0"


ORDER = dimension(
    "order",
    most("select o_orderkey orderkey, o_custkey custkey from orders"),
    ORDERS,
    orderkey=INT64,
    custkey=INT32,
)
CUSTOMER = dimension(
    "customer", most("select range + 1 custkey from range(scaled(150_000))"), custkey=INT32
)
PART = dimension(
    "part", most("select range + 1 partkey from range(scaled(200_000))"), partkey=INT32
)
SUPPLIER = dimension(
    "supplier", most("select range + 1 suppkey from range(scaled(10_000))"), suppkey=INT32
)
SUPPLY = dimension(
    "partsupp",
    most("select distinct ps_partkey partkey, ps_suppkey suppkey from partsupp"),
    PARTSUPP,
    partkey=INT32,
    suppkey=INT32,
)
DAY = dimension(
    "date",
    "select range::date as day from range(date '1992-01-01', date '1998-11-01', interval 1 day)",
    day=DATE,
)
MODE = dimension(
    "shipmode",
    "select distinct l_shipmode shipmode from lineitem where l_shipmode <> 'FOB'",
    LINEITEM,
    shipmode=text(10),
)
STATUS = dimension(
    "status",
    "select distinct l_returnflag returnflag, l_linestatus linestatus from lineitem",
    LINEITEM,
    returnflag=text(1),
    linestatus=text(1),
)


@dataclass(frozen=True)
class Lookup:
    """Finds `{role}_sk`. `on` maps the flow's columns to the table's; `also` come along."""

    role: str
    table: Input
    on: Mapping[str, str]
    also: Sequence[str] = ()

    @property
    def key(self) -> str:
        return f"{self.role}_sk"


LOOKUPS = [
    Lookup("order", ORDER, {"l_orderkey": "orderkey"}, also=["custkey"]),
    Lookup("customer", CUSTOMER, {"custkey": "custkey"}),
    Lookup("part", PART, {"l_partkey": "partkey"}),
    Lookup("supplier", SUPPLIER, {"l_suppkey": "suppkey"}),
    Lookup("partsupp", SUPPLY, {"l_partkey": "partkey", "l_suppkey": "suppkey"}),
    Lookup("ship", DAY, {"l_shipdate": "day"}),
    Lookup("commit", DAY, {"l_commitdate": "day"}),
    Lookup("receipt", DAY, {"l_receiptdate": "day"}),
    Lookup("mode", MODE, {"l_shipmode": "shipmode"}),
    Lookup("status", STATUS, {"l_returnflag": "returnflag", "l_linestatus": "linestatus"}),
]
CACHES = {each.table.name: (each.table, list(each.on.values())) for each in LOOKUPS}
UNUSED = ["l_linenumber", "l_tax", "l_shipinstruct", "l_comment"]
MEASURES = {"l_quantity": INT32, "l_extendedprice": MONEY, "net": NET}
FACT = Output("fact", {each.key: INT32 for each in LOOKUPS} | MEASURES)


def package(package: dtsx.Package) -> None:
    caches = package.flow("Fill caches")
    for table, keys in CACHES.values():
        dtsx.fill_cache(caches, table, keys)
    rows, _ = dtsx.read(package.flow("Load facts"), LINEITEM, unused=UNUSED)
    for each in LOOKUPS:
        copy = {f"{each.role}_found": "sk"} | {column: column for column in each.also}
        rows, _ = dtsx.look_up(rows, f"Look up {each.role}", each.table, each.on, copy)
    members = {each.key: (INT32, f"REPLACENULL([{each.role}_found],-1)") for each in LOOKUPS}
    dtsx.write(dtsx.derive(rows, "Unknown members", members | {"net": (NET, NET_SSIS)}), FACT)


def lookup_step(each: Lookup) -> text_format.Step:
    add = {each.key: {"from": "sk", "otherwise": -1}, **{column: column for column in each.also}}
    return {"lookup": {"cache": each.table.name, "match": each.on, "add": add}}


YAML = text_format.package(
    fill_caches=[step for table, _ in CACHES.values() for step in text_format.fill_cache(table)],
    load_facts=[
        text_format.read(LINEITEM, unused=UNUSED),
        *map(lookup_step, LOOKUPS),
        {"derive": {"net": NET_SSIS}},
        text_format.write(FACT),
    ],
)


def sql() -> str:
    rows = read_csv(LINEITEM)
    for each in LOOKUPS:
        added = ", ".join([f"coalesce(d.sk, -1) {each.key}", *(f"d.{c}" for c in each.also)])
        on = " and ".join(f"f.{column} = d.{key}" for column, key in each.on.items())
        rows = f"(select f.*, {added} from {rows} f left join {read_csv(each.table)} d on {on})"
    columns = ", ".join(FACT.columns)
    return f"copy (select {columns} from (select *, {NET_SQL} net from {rows})) to '{FACT.file}'"


def query(polars: Polars) -> list[pl.LazyFrame]:
    rows = polars.scan(LINEITEM)
    for each in LOOKUPS:
        rows = polars.join(rows, polars.scan(each.table).rename({"sk": each.key}), each.on, "left")
    members = pl.col(*(each.key for each in LOOKUPS)).fill_null(-1)
    return [polars.sink(rows.with_columns(members, net=net_polars()), FACT)]


INPUTS = [LINEITEM, *(table for table, _ in CACHES.values())]
JOB = Job("fact_load", INPUTS, [FACT], package, YAML, sql(), query)
