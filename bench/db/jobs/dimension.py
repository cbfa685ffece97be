"""A full list of customers is loaded into a dimension, with type 1 and type 2 changes."""

from pathlib import Path

from bench import dtsx, text_format
from bench.data import from_query
from bench.db.databases import create, read_rows, stage
from bench.db.job import DatabaseJob, Psql, Python
from bench.dtsx.database import Role
from bench.lazy import psycopg
from bench.tables import DATE, Input, Stored
from bench.text_format import WAREHOUSE
from bench.tpch import CUSTOMER

ROLES: dict[str, Role] = {"c_custkey": "key", "c_phone": "changing", "c_mktsegment": "historical"}
ATTRIBUTES = {name: CUSTOMER.columns[name] for name in ROLES}
FIRST_DAY, TODAY = "2020-01-01", "2024-06-01"
TODAY_SSIS = f'(DT_DBDATE)"{TODAY}"'

FEED = Input(
    "customer_feed",
    ATTRIBUTES,
    make=from_query(f"select {', '.join(ROLES)} from customer", CUSTOMER),
)
# Of every ten customers, one is missing, one has another phone, and one has another segment.
BEFORE = Input(
    "dim_customers",
    {**ATTRIBUTES, "valid_from": DATE, "valid_to": DATE},
    make=from_query(
        f"""
        select c_custkey,
            if(lot = 1, 'unlisted', c_phone) c_phone,
            if(lot = 2, 'RETAIL', c_mktsegment) c_mktsegment,
            date '{FIRST_DAY}' valid_from, null::date valid_to
        from (select *, noise(c_custkey) % 10 lot from customer_feed) where lot > 0""",
        FEED,
    ),
)
DIMENSION = Stored(BEFORE.name, BEFORE.columns)
EXPECTED = f"""
    select f.*, if(d.c_mktsegment = f.c_mktsegment, valid_from, '{TODAY}') valid_from, valid_to
    from customer_feed f left join dim_customers d using (c_custkey)
    union all
    select * replace (date '{TODAY}' as valid_to)
    from dim_customers where c_mktsegment = 'RETAIL'"""


def package(package: dtsx.Package) -> None:
    """What the wizard makes, down to its destination in row-by-row mode."""
    rows, _ = dtsx.read(package.flow("Load customers"), FEED)
    current = "[valid_from] IS NOT NULL AND [valid_to] IS NULL"
    new, changed, historical = dtsx.changing_dimension(rows, DIMENSION, ROLES, current)

    def update(column: str) -> str:
        member = "[c_custkey] = ? AND [valid_to] IS NULL"
        return f"UPDATE [dbo].[{DIMENSION.name}] SET [{column}] = ? WHERE {member}"

    dtsx.command(changed, "Overwrite", update("c_phone"), ["c_phone", "c_custkey"])
    ended = dtsx.derive(historical, "End date", {"valid_to": (DATE, TODAY_SSIS)})
    expired = dtsx.command(ended, "Expire", update("valid_to"), ["valid_to", "c_custkey"])
    members = dtsx.union_all([new, expired], "Union All")
    started = dtsx.derive(members, "Start date", {"valid_from": (DATE, TODAY_SSIS)})
    dtsx.load(started, Stored(DIMENSION.name, {**ATTRIBUTES, "valid_from": DATE}), fast=False)


STEP = {
    **WAREHOUSE,
    "table": DIMENSION.name,
    "business_key": ["c_custkey"],
    "type_1": ["c_phone"],
    "type_2": ["c_mktsegment"],
    "valid_from": "valid_from",
    "valid_to": "valid_to",
    "as_of": f"${{{TODAY_SSIS}}}",
}


def load_each(target: str, inputs: Path) -> None:
    member = "where c_custkey = %(c_custkey)s and valid_to is null"
    find = f"select c_phone, c_mktsegment from dim_customers {member}"
    overwrite = f"update dim_customers set c_phone = %(c_phone)s {member}"
    expire = f"update dim_customers set valid_to = '{TODAY}' {member}"
    values = f"%(c_custkey)s, %(c_phone)s, %(c_mktsegment)s, '{TODAY}'"
    insert = f"insert into dim_customers values ({values})"
    with psycopg.connect(target, autocommit=True, prepare_threshold=0) as db:
        for row in read_rows(FEED, inputs):
            match db.execute(find, row).fetchone():
                case None:
                    db.execute(insert, row)
                case _, segment if segment != row["c_mktsegment"]:
                    db.execute(expire, row)
                    db.execute(insert, row)
                case phone, _ if phone != row["c_phone"]:
                    db.execute(overwrite, row)


MEMBER = "d.c_custkey = f.c_custkey and d.valid_to is null"
STAGED = [
    *stage(FEED),
    f"""
    update dim_customers d set valid_to = '{TODAY}' from customer_feed f
    where {MEMBER} and d.c_mktsegment <> f.c_mktsegment;
    update dim_customers d set c_phone = f.c_phone from customer_feed f
    where {MEMBER} and d.c_phone <> f.c_phone;
    insert into dim_customers select *, '{TODAY}' from customer_feed f
    where not exists (select from dim_customers d where {MEMBER})""",
]

JOB = DatabaseJob(
    "db_dimension",
    inputs=[FEED, BEFORE],
    outputs=[DIMENSION],
    dtsx=package,
    yaml=text_format.database_package(load=[text_format.read(FEED), {"write_dimension": STEP}]),
    setup=[
        create(BEFORE),
        BEFORE,
        "alter table dim_customers add customer_key int generated always as identity primary key",
        "create index on dim_customers (c_custkey)",
    ],
    expected=[EXPECTED],
    peers={"staged": Psql(STAGED), "row_by_row": Python(load_each, ["psycopg"])},
)
