"""Made-up tables. A column is a type and the SQL that turns 64 random bits, `{}`, into a value."""

from collections.abc import Mapping

from bench.data import from_query
from bench.tables import CSV, DATE, INT32, INT64, MONEY, Dialect, Input, Type, text

Recipe = tuple[Type, str]

ENGLISH = "order parcel late north depot invoice returned paid urgent pallet of the customer"


def words(vocabulary: str, count: int, *, needs_quotes: bool = False) -> Recipe:
    """`count` picks from the vocabulary, whose words are separated by spaces."""
    choices = vocabulary.split(" ")
    literals = ", ".join("'" + word.replace("'", "''") + "'" for word in choices)
    picks = (f"[{literals}][(hash({{}} >> {n}) % {len(choices)})::int + 1]" for n in range(count))
    # SSIS measures text in UTF-16 units.
    longest = max(len(word.encode("utf-16-le")) // 2 for word in choices)
    type_ = text(count * (longest + 1), needs_quotes=needs_quotes)
    return type_, f"concat_ws(' ', {', '.join(picks)})"


ID: Recipe = (INT64, "{} % 10_000_000_000")
COUNT: Recipe = (INT32, "{} % 1000")
AMOUNT: Recipe = (MONEY, "(({} % 2_000_000)::int - 200_000) * 0.01")
DAY: Recipe = (DATE, "date '2015-01-01' + ({} % 4000)::int")


def table(name: str, rows: int, columns: Mapping[str, Recipe], dialect: Dialect = CSV) -> Input:
    """A table that has this many rows at scale 1."""
    values = (
        f"{sql.replace('{}', f'noise((range, {number}))')} as {column}"
        for number, (column, (_, sql)) in enumerate(columns.items())
    )
    query = f"select {', '.join(values)} from range(scaled({rows}))"
    types = {column: type_ for column, (type_, _) in columns.items()}
    return Input(name, types, dialect, make=from_query(query))
