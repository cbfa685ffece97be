"""The TPC-H tables that several jobs read. At scale 1, lineitem has 6.0 million rows."""

from __future__ import annotations

import subprocess
import sys
from pathlib import Path

from bench.data import Data
from bench.lazy import pl
from bench.tables import DATE, INT32, INT64, MONEY, Input, decimal, text


def _generate(data: Data, table: Input, path: Path) -> None:
    generator = Path(sys.executable).with_name("tpchgen-cli")
    options = [f"--scale-factor={data.scale}", f"--tables={table.name}"]
    subprocess.run([generator, "csv", *options, f"--output-dir={path.parent}"], check=True)


LINEITEM = Input(
    "lineitem",
    {
        "l_orderkey": INT64,
        "l_partkey": INT32,
        "l_suppkey": INT32,
        "l_linenumber": INT32,
        "l_quantity": INT32,
        "l_extendedprice": MONEY,
        "l_discount": MONEY,
        "l_tax": MONEY,
        "l_returnflag": text(1),
        "l_linestatus": text(1),
        "l_shipdate": DATE,
        "l_commitdate": DATE,
        "l_receiptdate": DATE,
        "l_shipinstruct": text(25),
        "l_shipmode": text(10),
        "l_comment": text(44, needs_quotes=True),
    },
    make=_generate,
)

ORDERS = Input(
    "orders",
    {
        "o_orderkey": INT64,
        "o_custkey": INT32,
        "o_orderstatus": text(1),
        "o_totalprice": MONEY,
        "o_orderdate": DATE,
        "o_orderpriority": text(15),
        "o_clerk": text(30),
        "o_shippriority": INT32,
        "o_comment": text(79, needs_quotes=True),
    },
    make=_generate,
)

CUSTOMER = Input(
    "customer",
    {
        "c_custkey": INT32,
        "c_name": text(25),
        "c_address": text(40, needs_quotes=True),
        "c_nationkey": INT32,
        "c_phone": text(15),
        "c_acctbal": MONEY,
        "c_mktsegment": text(10),
        "c_comment": text(117, needs_quotes=True),
    },
    make=_generate,
)

PARTSUPP = Input(
    "partsupp",
    {
        "ps_partkey": INT32,
        "ps_suppkey": INT32,
        "ps_availqty": INT32,
        "ps_supplycost": MONEY,
        "ps_comment": text(199, needs_quotes=True),
    },
    make=_generate,
)

# A line's price after its discount, in each engine's language.
NET = decimal(18, 4)
NET_SSIS = "(DT_NUMERIC,18,4)([l_extendedprice] * (1 - [l_discount]))"
NET_SQL = "l_extendedprice * (1 - l_discount)"


def net_polars() -> pl.Expr:
    # Polars keeps the larger operand's scale in a product, so one side is widened to stay exact.
    return pl.col("l_extendedprice").cast(pl.Decimal(38, 4)) * (1 - pl.col("l_discount"))
