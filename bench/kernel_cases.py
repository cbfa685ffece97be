"""The expressions and steps that `bench.kernels` times, each with the same work in SQL, if any."""

from collections.abc import Mapping, Sequence

from bench.text_format import Step

# The columns: `name` has two words and `note` seven, `id` is nearly unique and `count` is below
# 1,000, `amount` is a decimal and `ratio` a float, and `maybe` is NULL in half of the rows.
ON_TEXT: Mapping[str, str] = {
    "LEN(note)": "length(note)",
    "CODEPOINT(note)": "unicode(note)",
    "UPPER(note)": "upper(note)",
    "LOWER(note)": "lower(note)",
    "TRIM(note)": "trim(note)",
    "LTRIM(note)": "ltrim(note)",
    "RTRIM(note)": "rtrim(note)",
    "LEFT(note, 10)": "left(note, 10)",
    "RIGHT(note, 10)": "right(note, 10)",
    "SUBSTRING(note, 8, 20)": "substr(note, 8, 20)",
    "REVERSE(note)": "reverse(note)",
    "REPLICATE(name, 3)": "repeat(name, 3)",
    'LPAD(name, 30, "0")': "lpad(name, 30, '0')",
    "RPAD(name, 30)": "rpad(name, 30, ' ')",
    'FINDSTRING(note, "depot", 1)': "strpos(note, 'depot')",
    "FINDSTRING(note, name, 1)": "strpos(note, name)",
    'REPLACE(note, " ", "_")': "replace(note, ' ', '_')",
    'REPLACE(note, "depot", "store room")': "replace(note, 'depot', 'store room')",
    'TOKEN(note, " ,", 3)': "split_part(note, ' ', 3)",
    'TOKENCOUNT(note, " ,")': "len(string_split(note, ' '))",
    'SPLITPART(note, " ", 3)': "split_part(note, ' ', 3)",
    'REGEXMATCH(note, "d[a-z]+t")': "regexp_matches(note, 'd[a-z]+t')",
    'REGEXEXTRACT(note, " ([a-z]+) ", 1)': "regexp_extract(note, ' ([a-z]+) ', 1)",
    'REGEXREPLACE(note, "[aeiou]+", "-")': "regexp_replace(note, '[aeiou]+', '-', 'g')",
    "MD5(note)": "md5(note)",
    "SHA1(note)": "sha1(note)",
    "SHA256(note)": "sha256(note)",
    "SHA256(id, name, amount)": "sha256(concat_ws(',', id, name, amount))",
    'name + ", " + note': "name || ', ' || note",
    'name == "depot depot"': "name = 'depot depot'",
    "name < note": "name < note",
    "count < 500 ? name : note": "case when count < 500 then name else note end",
    'count < 500 ? "low" : "high"': "case when count < 500 then 'low' else 'high' end",
    'NULLIF(name, "depot depot")': "nullif(name, 'depot depot')",
    "(DT_WSTR, 58)note": "",
    "(DT_STR, 200, 65001)note": "",
    "(DT_NTEXT)note": "",
}

# These are timed with SSIS's conventions, which order text and print values otherwise.
AS_SSIS: Mapping[str, str] = {
    "name < note": "name collate en < note",
    "(DT_WSTR, 30)ratio": "ratio::text",
    "(DT_WSTR, 30)moment": "moment::text",
}

ON_VALUES: Mapping[str, str] = {
    "count + count": "count + count",
    "id + count": "id + count",
    "id * 3": "id * 3",
    "id / 7": "id // 7",
    "id % 7": "id % 7",
    "-id": "-id",
    "id & 255": "id & 255",
    "~id": "~id",
    "amount + amount": "amount + amount",
    "amount * count": "amount * count",
    "amount * amount": "amount * amount",
    "amount / 3": "amount / 3",
    "ratio * ratio + ratio": "ratio * ratio + ratio",
    "ratio / 3": "ratio / 3",
    "id < 5000": "id < 5000",
    "amount > 100": "amount > 100",
    "ratio > 1": "ratio > 1",
    "day < moment": "day < moment",
    "count < 500 && !(id > 5)": "count < 500 and not id > 5",
    "count < 500 ? id : 0": "case when count < 500 then id else 0 end",
    "count % 2 == 0 ? 0 : id / (count % 2)": (
        "case when count % 2 = 0 then 0 else id // (count % 2) end"
    ),
    "ISNULL(maybe)": "maybe is null",
    "REPLACENULL(maybe, 0)": "coalesce(maybe, 0)",
    "COALESCE(maybe, count, 0)": "coalesce(maybe, count, 0)",
    "count / maybe": "count // maybe",
    "ABS(amount)": "abs(amount)",
    "SIGN(amount)": "sign(amount)",
    "CEILING(amount)": "ceil(amount)",
    "FLOOR(ratio)": "floor(ratio)",
    "ROUND(amount, 1)": "round(amount, 1)",
    "ROUND(ratio, 2)": "round(ratio, 2)",
    "SQRT(ratio)": "sqrt(ratio)",
    "SQUARE(ratio)": "ratio * ratio",
    "EXP(ratio)": "exp(ratio)",
    "LN(ratio)": "ln(ratio)",
    "LOG(ratio)": "log10(ratio)",
    "POWER(ratio, 3)": "pow(ratio, 3)",
    "HEX(id)": "hex(id)",
    "YEAR(day)": "extract(year from day)",
    "MONTH(moment)": "extract(month from moment)",
    "DAY(day)": "extract(day from day)",
    'DATEPART("week", day)': "extract(week from day)",
    'DATEPART("hour", moment)': "extract(hour from moment)",
    'DATEADD("day", 30, moment)': "moment + interval '30 days'",
    'DATEADD("month", 1, day)': "day + interval '1 month'",
    'DATEDIFF("day", day, moment)': "date_diff('day', day, moment)",
    'DATEDIFF("month", day, GETDATE())': "date_diff('month', day, current_date)",
    'FORMATDATE(moment, "dd.MM.yyyy HH:mm")': "strftime(moment, '%d.%m.%Y %H:%M')",
    'PARSEDATE(day_text, "yyyy-MM-dd")': "strptime(day_text, '%Y-%m-%d')",
    "(DT_I8)count": "count::bigint",
    "(DT_I4)amount": "amount::int",
    "(DT_I4)ratio": "ratio::int",
    "(DT_BOOL)count": "count::bool",
    "(DT_R8)amount": "amount::double",
    "(DT_CY)amount": "amount::decimal(19,4)",
    "(DT_NUMERIC, 18, 4)amount": "amount::decimal(18,4)",
    "(DT_NUMERIC, 18, 4)ratio": "ratio::decimal(18,4)",
    "(DT_BYTES, 8)id": "",
    "(DT_DBDATE)moment": "moment::date",
    "(DT_DBTIMESTAMP)day": "day::timestamp",
    "(DT_DBTIME2, 3)moment": "moment::time",
    "(DT_DBTIMESTAMPOFFSET, 3)moment": "",
    "(DT_WSTR, 20)id": "id::text",
    "(DT_WSTR, 20)amount": "amount::text",
    "(DT_WSTR, 30)ratio": "ratio::text",
    "(DT_WSTR, 10)day": "day::text",
    "(DT_WSTR, 30)moment": "moment::text",
    "(DT_I8)id_text": "id_text::bigint",
    "(DT_NUMERIC, 15, 2)amount_text": "amount_text::decimal(15,2)",
    "(DT_R8)amount_text": "amount_text::double",
    "(DT_DBDATE)day_text": "day_text::date",
    "(DT_DBTIMESTAMP)day_text": "day_text::timestamp",
}

_SIDES = [
    {"name": "a", "filter": "count % 3 != 0", "sorted_by": "row"},
    {"name": "b", "from": "rows", "filter": "count % 5 != 0", "sorted_by": "row"},
]
_A, _B = (f"(select * from rows where count % {n} != 0)" for n in (3, 5))
_PAIRED = {"kind": "full", "columns": ["a.id", "a.name", "b.note"]}
_JOINED = f"select a.id, a.name, b.note from {_A} a full join {_B} b on a.row = b.row"
_SUMS = {"lines": "count(*)", "total": "sum(amount)", "mean": "avg(amount)", "most": "max(count)"}
_SUMS_SQL = ", ".join(f"{result} as {name}" for name, result in _SUMS.items())

# These see `row`, which ascends, and `id`, `name`, `note`, `count` and `amount`.
STEPS: Mapping[str, tuple[Sequence[Step], str]] = {
    "nothing": ([], "select * from rows"),
    "copy": ([{"copy": {"again": "note"}}], "select *, note as again from rows"),
    "audit": ([{"audit": ["package_name"]}], "select *, 'kernel' as package_name from rows"),
    "filter": ([{"filter": "count < 500"}], "select * from rows where count < 500"),
    "assert unique": ([{"assert": {"unique": ["row"], "not_null": ["name"]}}], ""),
    "map_characters upper": (
        [{"map_characters": {"note": "upper"}}],
        "select * replace (upper(note) as note) from rows",
    ),
    "map_characters full_width": ([{"map_characters": {"note": "full_width"}}], ""),
    "sample rows": ([{"sample": 1000}], "select * from rows using sample 1000 rows"),
    "sample percent": (
        [{"sample": {"percent": 10}}],
        "select * from rows using sample 10% (bernoulli)",
    ),
    "distinct": ([{"select": ["note"]}, {"distinct": "note"}], "select distinct note from rows"),
    "sort": ([{"sort": ["note"]}], "select * from rows order by note"),
    "sort distinct": (
        [{"sort": {"by": ["name"], "distinct": True, "columns": ["name"]}}],
        "select distinct name from rows order by name",
    ),
    "sort ignoring case": (
        [{"sort": {"by": {"note": {"ignore": ["case"]}}}}],
        "select * from rows order by lower(note)",
    ),
    "aggregate all": ([{"aggregate": {"compute": _SUMS}}], f"select {_SUMS_SQL} from rows"),
    "aggregate by name": (
        [{"aggregate": {"group_by": "name", "compute": _SUMS}}],
        f"select name, {_SUMS_SQL} from rows group by name",
    ),
    "count distinct": (
        [{"aggregate": {"group_by": "name", "compute": {"ids": "count(distinct id)"}}}],
        "select name, count(distinct id) as ids from rows group by name",
    ),
    "union": ([*_SIDES, {"union": ["a", "b"]}], f"select * from {_A} a union all {_B}"),
    "merge": (
        [*_SIDES, {"merge": ["a", "b"]}],
        f"select * from (select * from {_A} a union all {_B}) u order by row",
    ),
    "merge_join full": ([*_SIDES, {"from": ["a", "b"], "merge_join": _PAIRED}], _JOINED),
    "join full": ([*_SIDES, {"from": ["a", "b"], "join": {"on": ["row"], **_PAIRED}}], _JOINED),
}
