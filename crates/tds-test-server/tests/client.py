"""Uses the server that the argument names as an application would, and fails on any fault."""

import sys
from datetime import date, datetime, time, timedelta, timezone
from decimal import Decimal
from uuid import UUID

import mssql_python

mssql_python.pooling(enabled=False)
GUID = "00112233-4455-6677-8899-aabbccddeeff"
KATHMANDU = timezone(timedelta(hours=5, minutes=45))

# A type, a literal that tests what the server sends, and its value, which tests what it reads.
VALUES = [
    ("bit", "1", True),
    ("tinyint", "255", 255),
    ("smallint", "-32768", -32768),
    ("int", "-2147483647", -2147483647),
    ("bigint", "9007199254740993", 9007199254740993),
    ("real", "1.5", 1.5),
    ("float", "0.1", 0.1),
    ("decimal(9,2)", "-7.45", Decimal("-7.45")),
    ("numeric(28,13)", "123456789012345.6789012345678", Decimal("123456789012345.6789012345678")),
    ("money", "-429496.7297", Decimal("-429496.7297")),
    ("smallmoney", "214748.3647", Decimal("214748.3647")),
    ("date", "'1753-01-02'", date(1753, 1, 2)),
    ("time(2)", "'23:59:59.99'", time(23, 59, 59, 990000)),
    ("smalldatetime", "'2079-06-06 23:59'", datetime(2079, 6, 6, 23, 59)),
    ("datetime", "'1753-01-01 10:00:00.997'", datetime(1753, 1, 1, 10, 0, 0, 997000)),
    ("datetime2(7)", "'9999-12-31 23:59:59.999999'", datetime(9999, 12, 31, 23, 59, 59, 999999)),
    (
        "datetimeoffset(3)",
        "'2027-01-02 03:00:00 +05:45'",
        datetime(2027, 1, 2, 3, tzinfo=KATHMANDU),
    ),
    ("uniqueidentifier", f"'{GUID}'", UUID(GUID)),
    ("char(3)", "'a'", "a  "),
    ("varchar(9)", "'Café €'", "Café €"),
    ("text", "'long'", "long"),
    ("nvarchar(9)", "N'中😀'", "中😀"),
    ("nvarchar(max)", f"N'{'中' * 9000}'", "中" * 9000),
    ("ntext", "N'中'", "中"),
    ("xml", "'<a/>'", "<a/>"),
    ("varbinary(3)", "0x00FF", b"\x00\xff"),
    ("image", "0x01", b"\x01"),
    ("sql_variant", "N'Zoë'", "Zoë"),
]


def rows(sql, *parameters):
    return [tuple(row) for row in cursor.execute(sql, *parameters).fetchall()]


def assert_refused(words, action):
    try:
        action()
    except mssql_python.Error as error:
        assert words in str(error), error
    else:
        raise AssertionError("it was not refused")


assert_refused("Login failed", lambda: mssql_python.connect(sys.argv[1].replace("PWD=", "PWD=x")))
connection = mssql_python.connect(sys.argv[1], autocommit=True)
cursor = connection.cursor()

for declared, literal, value in VALUES:
    cursor.execute(
        f"CREATE TABLE t (id int, v {declared}); INSERT INTO t VALUES (1, {literal}), (3, NULL)"
    )
    cursor.execute("INSERT INTO t VALUES (2, ?)", value)
    found = rows("SELECT v FROM t ORDER BY id")
    assert found == [(value,), (value,), (None,)], (declared, found)
    cursor.execute("DROP TABLE t")

cursor.execute("CREATE TABLE t (id int PRIMARY KEY)")
cursor.executemany("INSERT INTO t VALUES (?)", [(key,) for key in range(3000)])
assert rows("SELECT id FROM t WHERE id >= ? ORDER BY id", 1) == [(key,) for key in range(1, 3000)]
assert_refused("duplicate key", lambda: cursor.execute("INSERT INTO t VALUES (?)", 1))
assert_refused("Invalid object name", lambda: cursor.execute("SELECT * FROM absent"))

cursor.execute("BEGIN TRANSACTION")
assert cursor.execute("DELETE FROM t WHERE id >= 10").rowcount == 2990
cursor.execute("SAVE TRANSACTION ten DELETE FROM t ROLLBACK TRANSACTION ten COMMIT")
assert rows("SELECT COUNT(*), @@TRANCOUNT FROM t") == [(10, 0)]

assert rows("SELECT 1 SELECT 2") == [(1,)] and cursor.nextset() and cursor.fetchval() == 2
