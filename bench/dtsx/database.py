"""The components that work on the package's one database, or on a workbook."""

from collections.abc import Mapping, Sequence
from typing import Literal

from bench.dtsx.components import dispositions
from bench.dtsx.elements import add_properties
from bench.dtsx.package import Flow
from bench.dtsx.pipeline import Component, Port
from bench.tables import Table

Role = Literal["key", "changing", "historical"]

_COLUMN_TYPES: Mapping[Role, int] = {"key": 1, "changing": 2, "historical": 3}


def _component(flow: Flow, class_id: str, name: str, version: int) -> Component:
    component = Component(flow, class_id, name, usesDispositions="true", version=version)
    component.connect("OleDbConnection", flow.package.warehouse())
    return component


def _sheet(flow: Flow, class_id: str, folder: Literal["In", "Out"], table: Table) -> Component:
    component = Component(flow, class_id, table.file, usesDispositions="true", version=1)
    component.connect("OleDbConnection", flow.package.workbook(folder, table))
    add_properties(component.element, OpenRowset="Sheet1$", AccessMode=0)
    return component


def extract(flow: Flow, table: Table) -> Port:
    """OLE DB Source or Excel Source, in table mode."""
    if table.is_workbook:
        source = _sheet(flow, "ExcelSource", "In", table)
    else:
        source = _component(flow, "OLEDBSource", f"Extract {table.name}", version=7)
        add_properties(source.element, OpenRowset=f"[dbo].[{table.name}]", AccessMode=0)
    rows = source.output("OLE DB Source Output")
    for column, type_ in table.columns.items():
        external = rows.external(column, type_)
        rows.add_column(
            column, type_, externalMetadataColumnId=external, **dispositions("Conversion")
        )
    source.error_output("OLE DB Source Error Output", table.columns)
    return rows


def load(rows: Port, table: Table, *, fast: bool = True, redirect: bool = False) -> Port:
    """OLE DB Destination, by fast load or row by row, or Excel's. Returns its error output."""
    if table.is_workbook:
        destination = _sheet(rows.flow, "ExcelDestination", "Out", table)
    else:
        destination = _component(rows.flow, "OLEDBDestination", f"Load {table.name}", version=4)
        add_properties(
            destination.element,
            OpenRowset=f"[dbo].[{table.name}]",
            AccessMode=3 if fast else 0,
            FastLoadOptions="TABLOCK,CHECK_CONSTRAINTS" if fast else "",
        )
    disposition = "RedirectRow" if redirect else "FailComponent"
    port = destination.input("OLE DB Destination Input", rows, errorRowDisposition=disposition)
    for column in table.columns:
        port.use(column, external=column)
    return destination.error_output("OLE DB Destination Error Output")


def command(rows: Port, name: str, sql: str, parameters: Sequence[str]) -> Port:
    """OLE DB Command, with a column for each `?`."""
    component = _component(rows.flow, "OLEDBCommand", name, version=2)
    add_properties(component.element, SqlCommand=sql)
    port = component.input("OLE DB Command Input", rows, errorRowDisposition="FailComponent")
    for number, column in enumerate(parameters):
        port.use(column, external=f"Param_{number}")
    output = component.output("OLE DB Command Output")
    component.error_output("OLE DB Command Error Output")
    return output


def changing_dimension(
    rows: Port, table: Table, roles: Mapping[str, Role], current: str
) -> tuple[Port, Port, Port]:
    """Slowly Changing Dimension, against the rows for which the condition `current` holds.

    Returns the new members, those with a type 1 change, and those with a type 2 change.
    """
    component = Component(rows.flow, "SCD", "Slowly Changing Dimension", version=3)
    columns = ", ".join(f"[{column}]" for column in table.columns)
    add_properties(
        component.element,
        SqlCommand=f"SELECT {columns} FROM [dbo].[{table.name}]",
        CurrentRowWhere=current,
        UpdateChangingAttributeHistory=False,
        FailOnFixedAttributeChange=True,
        InferredMemberIndicator="",
        EnableInferredMember=False,
        FailOnLookupFailure=False,
        IncomingRowChangeType=1,
    )
    component.connect("LookupConnection", rows.flow.package.warehouse())
    port = component.input("Slowly Changing Dimension Input", rows)
    for column, role in roles.items():
        port.use(column, {"ColumnType": _COLUMN_TYPES[role]}, external=column)
    component.output("Unchanged Output")
    new = component.output("New Output")
    component.output("Fixed Attribute Output")
    changed = component.output("Changing Attribute Updates Output")
    historical = component.output("Historical Attribute Inserts Output", {"exclusionGroup": "2"})
    component.output("Inferred Member Updates Output")
    return new, changed, historical
