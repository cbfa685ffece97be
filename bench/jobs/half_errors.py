"""Half the rows have a value that its type rejects, and go to a file of their own."""

from __future__ import annotations

from dataclasses import replace

from bench import dtsx, text_format
from bench.job import Job
from bench.lazy import pl
from bench.peers import Polars, read_csv
from bench.synthetic import AMOUNT, DAY, ENGLISH, ID, table, words
from bench.tables import INT32, Output, text

SPOILED = (INT32, "if({} % 2 = 0, 'n/a', ({} // 2 % 1000)::text)")
SALES = table(
    "half_errors",
    3_000_000,
    {"id": ID, "sold_on": DAY, "quantity": SPOILED, "note": words(ENGLISH, 7), "amount": AMOUNT},
)
GOOD = Output("good", SALES.columns)
ERRORS = Output("errors", SALES.columns, rejects=True)
# The peers are quickest when they read the column as text, and cast it themselves.
UNCHECKED = replace(SALES, columns={**SALES.columns, "quantity": text(3)})


def package(package: dtsx.Package) -> None:
    rows, errors = dtsx.read(package.flow("Check"), SALES, redirect=True)
    dtsx.write(rows, GOOD)
    dtsx.write(errors, ERRORS)


def query(polars: Polars) -> list[pl.LazyFrame]:
    rows, bad = polars.scan(UNCHECKED), pl.col("quantity").cast(pl.Int32, strict=False).is_null()
    return [polars.sink(rows.filter(~bad), GOOD), polars.sink(rows.filter(bad), ERRORS)]


YAML = text_format.package(
    check=[
        {"name": "sales", **text_format.read(SALES), "on_error": "redirect"},
        text_format.write(GOOD),
        {"from": "sales.errors", **text_format.write(ERRORS)},
    ]
)

SQL = f"""
    copy (
        select *, if(try_cast(quantity as integer) is null, '{ERRORS.name}', '{GOOD.name}') route
        from {read_csv(UNCHECKED)}
    ) to '.' (format csv, partition_by route)"""

JOB = Job("half_errors", [SALES], [GOOD, ERRORS], package, YAML, SQL, query)
