"""The fact load as SSIS packages usually have it: each Lookup's misses get -1 and rejoin."""

from dataclasses import replace

from bench import dtsx, text_format
from bench.jobs import fact_load
from bench.jobs.fact_load import CACHES, FACT, LOOKUPS, UNUSED, Lookup
from bench.tables import INT32
from bench.tpch import LINEITEM, NET, NET_SSIS


def package(package: dtsx.Package) -> None:
    caches = package.flow("Fill caches")
    for table, keys in CACHES.values():
        dtsx.fill_cache(caches, table, keys)
    rows, _ = dtsx.read(package.flow("Load facts"), LINEITEM, unused=UNUSED)
    for each in LOOKUPS:
        name, copy = f"Look up {each.role}", added(each)
        found, missed = dtsx.look_up(rows, name, each.table, each.on, copy, divert_misses=True)
        unknown = dtsx.derive(missed, f"Unknown {each.role}", {each.key: (INT32, "-1")})
        rows = dtsx.union_all([found, unknown], f"With {each.role}")
    dtsx.write(dtsx.derive(rows, "Net", {"net": (NET, NET_SSIS)}), FACT)


def added(each: Lookup) -> dict[str, str]:
    return {each.key: "sk"} | {column: column for column in each.also}


def steps(each: Lookup) -> list[text_format.Step]:
    lookup = {"cache": each.table.name, "match": each.on, "add": added(each), "on_miss": "no_match"}
    unknown = f"unknown_{each.role}"
    return [
        {"name": each.role, "lookup": lookup},
        {"name": unknown, "from": f"{each.role}.no_match", "derive": {each.key: "-1"}},
        {"union": [each.role, unknown]},
    ]


YAML = text_format.package(
    fill_caches=[step for table, _ in CACHES.values() for step in text_format.fill_cache(table)],
    load_facts=[
        text_format.read(LINEITEM, unused=UNUSED),
        *(step for each in LOOKUPS for step in steps(each)),
        {"derive": {"net": NET_SSIS}},
        text_format.write(FACT),
    ],
)

JOB = replace(fact_load.JOB, name="ten_lookups", dtsx=package, yaml=YAML)
