"""Writes packages in Rowmill's YAML format. A step is a mapping, spelled as in the manual."""

from collections.abc import Mapping, Sequence

import yaml

from bench.tables import CSV, Output, Table

Step = Mapping[str, object]

WAREHOUSE = {"connection": "Warehouse"}


def package(**flows: Sequence[Step]) -> str:
    """A package with the parameters In and Out, whose flows run in the order given."""
    return _package(flows)


def database_package(**flows: Sequence[Step]) -> str:
    """The same with the connection Warehouse, whose real target is given when it is run."""
    return _package(flows, connections={"Warehouse": "sqlite:warehouse.db"})


def _package(flows: Mapping[str, Sequence[Step]], **more: object) -> str:
    document = {
        "rowmill": 1,
        "parameters": {"In": ".", "Out": "."},
        **more,
        "tasks": [{"name": name, "flow": list(steps)} for name, steps in flows.items()],
    }
    return yaml.safe_dump(document, sort_keys=False)


def read(table: Table, *, unused: Sequence[str] = (), folder: str = "In") -> Step:
    dialect, used = table.dialect, {c: t for c, t in table.columns.items() if c not in unused}
    settings: dict[str, object] = {"path": f"${{@{folder}}}/{table.file}"}
    if dialect.delimiter != CSV.delimiter and not dialect.fixed:
        settings["delimiter"] = dialect.delimiter
    if dialect.encoding != CSV.encoding:
        settings["encoding"] = dialect.encoding
    if dialect.german:
        settings["locale"] = "de-DE"
    if table.extension == "xml":
        settings["rows"] = "row"
    settings["columns"] = {
        name: {"type": type_.yaml, "width": type_.width} if dialect.fixed else type_.yaml
        for name, type_ in used.items()
    }
    return {f"read_{_format(table)}": settings}


def write(table: Output) -> Step:
    """A file of rejects takes every column of the error output."""
    path = f"${{@Out}}/{table.file}"
    settings = path if table.rejects else {"path": path, "columns": list(table.columns)}
    return {f"write_{_format(table)}": settings}


def _format(table: Table) -> str:
    if table.is_flat:
        return "fixed" if table.dialect.fixed else "csv"
    return {"jsonl": "json", "xlsx": "excel"}.get(table.extension, table.extension)


def fill_cache(table: Table) -> list[Step]:
    """The steps that put the table in a cache of the same name."""
    return [read(table), {"write_cache": table.name}]
