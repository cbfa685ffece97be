"""A sort and a grouping on names, in which case does not count.

The .dtsx uses Windows' word sort. For letters and spaces, that is the order which the peers get
by comparing the lower case.
"""

from __future__ import annotations

from bench import dtsx, text_format
from bench.job import Job
from bench.lazy import pl
from bench.peers import Polars, read_csv
from bench.synthetic import AMOUNT, DAY, ID, table, words
from bench.tables import MONEY, UINT64, Output

NAMES = (
    "Ada Allen Anderson Baker Brown Campbell Carter Clark Davis Evans Garcia Green Hall Harris "
    "Hernandez Hill Jackson Johnson Jones King Lee Lewis Lopez Martin Martinez McDonald Miller "
    "Moore Nguyen Roberts Robinson Scott Smith Taylor Thomas Thompson Walker White Wilson Young "
    "SMITH JONES LEE smith brown Mcdonald"
)
CUSTOMER = words(NAMES, 3)
SALES = table(
    "named_sales", 6_000_000, {"customer": CUSTOMER, "id": ID, "sold_on": DAY, "amount": AMOUNT}
)
SORTED = Output("sorted", SALES.columns, ordered=True)
TOTALS = Output("totals", {"customer": CUSTOMER[0], "lines": UINT64, "total": MONEY})
KEY = {"customer": {"ignore": "case"}}
UNUSED = ["id", "sold_on"]


def sort_package(package: dtsx.Package) -> None:
    rows, _ = dtsx.read(package.flow("Sort names"), SALES)
    dtsx.write(dtsx.sort(rows, "Sort", ["customer", "id"], ignore_case=True), SORTED)


def sort_query(polars: Polars) -> list[pl.LazyFrame]:
    rows = polars.scan(SALES).sort(pl.col("customer").str.to_lowercase(), "id")
    return [polars.sink(rows, SORTED)]


def group_package(package: dtsx.Package) -> None:
    rows, _ = dtsx.read(package.flow("Totals"), SALES, unused=UNUSED)
    totals = dtsx.aggregate(
        rows,
        "Aggregate",
        {
            "customer": (CUSTOMER[0], "group by", "customer"),
            "lines": (UINT64, "count all", None),
            "total": (MONEY, "sum", "amount"),
        },
        ignore_case=True,
    )
    dtsx.write(totals, TOTALS)


def group_query(polars: Polars) -> list[pl.LazyFrame]:
    customer, total = pl.col("customer"), pl.col("amount").sum()
    rows = polars.scan(SALES).with_columns(key=customer.str.to_lowercase())
    totals = polars.group(rows, ["key"], customer=customer.min(), lines=pl.len(), total=total)
    return [polars.sink(totals, TOTALS)]


SORT = {"by": {**KEY, "id": "asc"}}
GROUP = {"group_by": [KEY], "compute": {"lines": "count(*)", "total": "sum(amount)"}}
GROUP_SQL = f"""
    select min(customer) customer, count(*) lines, sum(amount) total
    from {read_csv(SALES)} group by lower(customer)"""

JOBS = [
    Job(
        "sort_text",
        [SALES],
        [SORTED],
        sort_package,
        text_format.package(
            sort_names=[text_format.read(SALES), {"sort": SORT}, text_format.write(SORTED)]
        ),
        f"copy (from {read_csv(SALES)} order by lower(customer), id) to '{SORTED.file}'",
        sort_query,
    ),
    Job(
        "group_text",
        [SALES],
        [TOTALS],
        group_package,
        text_format.package(
            totals=[
                text_format.read(SALES, unused=UNUSED),
                {"aggregate": GROUP},
                text_format.write(TOTALS),
            ]
        ),
        f"copy ({GROUP_SQL}) to '{TOTALS.file}'",
        group_query,
    ),
]
