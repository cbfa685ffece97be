"""Files of many shapes, each read into typed columns and written as plain UTF-8 CSV."""

from bench.copying import copy
from bench.synthetic import AMOUNT, COUNT, DAY, ENGLISH, ID, Recipe, table, words
from bench.tables import FLOAT, MONEY, TIMESTAMP, Dialect

ROWS = 3_000_000
WORLD = "Zürich São crème brûlée Łódź straße İzmir Αθήνα Москва заказ 東京 注文 서울 📦 depot"
LINES = 'order parcel late, north depot. "urgent" paid\n returned\n of the customer'

# Up to 17 digits, between 0.001 and a million.
MEASURE: Recipe = (FLOAT, "({} / pow(2, 64) * 9 + 1) * pow(10, ({} % 9)::int - 3)")
MOMENT: Recipe = (TIMESTAMP, "epoch_ms(1_400_000_000_000 + ({} % 400_000_000_000)::bigint)")
WITH_COMMAS: dict[str, Recipe] = {"amount": (MONEY, f"replace(({AMOUNT[1]})::text, '.', ',')")}


def sales(vocabulary: str, *, needs_quotes: bool = False) -> dict[str, Recipe]:
    return {
        "id": ID,
        "customer": words(vocabulary, 2, needs_quotes=needs_quotes),
        "sold_on": DAY,
        "quantity": COUNT,
        "note": words(vocabulary, 7, needs_quotes=needs_quotes),
        "amount": AMOUNT,
    }


def repeated(count: int, *recipes: Recipe) -> dict[str, Recipe]:
    return {f"c{number + 1}": recipes[number % len(recipes)] for number in range(count)}


SHAPES = [
    table("crlf_pipes", ROWS, sales(ENGLISH), Dialect(delimiter="|", newline="\r\n")),
    table("non_ascii", ROWS, sales(WORLD)),
    table("utf16", ROWS, sales(WORLD), Dialect(newline="\r\n", encoding="utf-16")),
    table("all_quoted", ROWS, sales(ENGLISH), Dialect(quote_all=True)),
    table("line_breaks", ROWS, sales(LINES, needs_quotes=True)),
    table("german", ROWS, {**sales(ENGLISH), **WITH_COMMAS}, Dialect(delimiter=";", german=True)),
    table("wide", ROWS // 10, repeated(120, ID, words(ENGLISH, 1), AMOUNT, DAY, COUNT)),
    table("floats", ROWS, repeated(6, MEASURE)),
    table("timestamps", ROWS, repeated(4, MOMENT)),
]

JOBS = [copy(shape.name, shape) for shape in SHAPES]
