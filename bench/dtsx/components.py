"""One function for each kind of component. Each takes an output and returns the next."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from xml.etree.ElementTree import Element, tostring

from bench.dtsx.elements import add, add_properties
from bench.dtsx.package import Flow, connection_id, locale_id
from bench.dtsx.pipeline import Component, Port
from bench.tables import Output, Table, Type, text

_REJECTED_LINE = replace(text(0, needs_quotes=True), ssis="text", code_page=1252)


def dispositions(operation: str, disposition: str = "FailComponent") -> dict[str, str]:
    return {
        "errorOrTruncationOperation": operation,
        "errorRowDisposition": disposition,
        "truncationRowDisposition": disposition,
    }


def read(
    flow: Flow, table: Table, *, redirect: bool = False, unused: Sequence[str] = ()
) -> tuple[Port, Port]:
    """Flat File Source. Returns its rows, without the `unused` columns, and its error output."""
    name = f"Read {table.name}"
    source = Component(
        flow, "FlatFileSource", name, localeId=locale_id(table), usesDispositions="true", version=1
    )
    add_properties(source.element, RetainNulls=False, FileNameColumnName="")
    source.connect("FlatFileConnection", flow.package.flat_file("In", table))
    rows = source.output("Flat File Source Output")
    on_error = dispositions("Conversion", "RedirectRow" if redirect else "FailComponent")
    for column, type_ in table.columns.items():
        external = rows.external(column, type_)
        if column in unused:
            continue
        element = rows.add_column(column, type_, externalMetadataColumnId=external, **on_error)
        add_properties(element, FastParse=False, UseBinaryFormat=False)
    line = {"Flat File Source Error Output Column": _REJECTED_LINE}
    return rows, source.error_output("Flat File Source Error Output", line)


def write(rows: Port, table: Output) -> None:
    """Flat File Destination. A file of rejects takes every column of the error output."""
    if table.rejects:
        table = replace(table, columns={name: c.type for name, c in rows.columns.items()})
    destination = Component(rows.flow, "FlatFileDestination", f"Write {table.name}", localeId=1033)
    add_properties(destination.element, Overwrite=True, Header=None, EscapeQualifier=True)
    destination.connect("FlatFileConnection", rows.flow.package.flat_file("Out", table))
    port = destination.input("Flat File Destination Input", rows, hasSideEffects="true")
    for column in table.columns:
        port.use(column, external=column)


def derive(rows: Port, name: str, columns: Mapping[str, tuple[Type, str]]) -> Port:
    """Derived Column, from each new column's type and expression."""
    component = Component(rows.flow, "DerivedColumn", name, usesDispositions="true")
    port = component.input("Derived Column Input", rows)
    derived = component.output("Derived Column Output")
    for column, (type_, expression) in columns.items():
        element = derived.add_column(column, type_, **dispositions("Computation"))
        add_properties(element, **port.expression(expression))
    component.error_output("Derived Column Error Output")
    return derived


def convert(rows: Port, name: str, columns: Mapping[str, tuple[Type, str]]) -> Port:
    """Data Conversion, from each new column's type and source column."""
    component = Component(rows.flow, "DataConvert", name, usesDispositions="true")
    port = component.input("Data Conversion Input", rows)
    converted = component.output("Data Conversion Output")
    for column, (type_, source) in columns.items():
        port.use(source)
        element = converted.add_column(column, type_, **dispositions("Conversion"))
        lineage = port.columns[source].reference
        add_properties(element, SourceInputColumnLineageID=lineage, FastParse=False)
    component.error_output("Data Conversion Error Output")
    return converted


def split(rows: Port, name: str, cases: Mapping[str, str], default: str) -> dict[str, Port]:
    """Conditional Split. Returns its outputs by name."""
    component = Component(rows.flow, "ConditionalSplit", name, usesDispositions="true")
    port = component.input("Conditional Split Input", rows)
    outputs = {}
    for order, (case, condition) in enumerate(cases.items()):
        outputs[case] = component.output(case, dispositions("Computation"))
        add_properties(outputs[case].element, **port.expression(condition), EvaluationOrder=order)
    outputs[default] = component.output(default)
    add_properties(outputs[default].element, IsDefaultOut=True)
    component.error_output("Conditional Split Error Output")
    return outputs


def fill_cache(flow: Flow, table: Table, keys: Sequence[str]) -> None:
    """A source and a Cache Transform, which put the table in a cache for `look_up`."""
    rows, _ = read(flow, table)
    component = Component(flow, "Cache", f"Cache {table.name}")
    add_properties(component.element, TreatDuplicateKeysAsError=False)
    component.connect("CacheConnection", flow.package.cache(table, keys))
    port = component.input("Cache Input", rows, hasSideEffects="true")
    for column in table.columns:
        port.use(column, {"CacheColumnName": column})
    component.output("Cache Output", {"exclusionGroup": None})


def look_up(
    rows: Port,
    name: str,
    table: Table,
    on: Mapping[str, str],
    copy: Mapping[str, str],
    *,
    divert_misses: bool = False,
    uncached: bool = False,
) -> tuple[Port, Port]:
    """Lookup in the table's cache, or if `uncached` in the database. Returns two outputs.

    They are match and no-match. A miss gives NULLs on the first, unless misses are diverted.
    `on` and `copy` both map a column of the flow to a column of the table.
    """
    component = Component(rows.flow, "Lookup", name, usesDispositions="true", version=6)
    query = f"select * from [dbo].[{table.name}]"
    condition = " and ".join(f"[refTable].[{key}] = ?" for key in on.values())
    parameters = "".join(f"{rows.columns[column].reference};" for column in on)
    add_properties(
        component.element,
        SqlCommand=query if uncached else "",
        SqlCommandParam=f"select * from ({query}) [refTable] where {condition}" if uncached else "",
        ConnectionType=0 if uncached else 1,
        CacheType=2 if uncached else 0,
        NoMatchBehavior=int(divert_misses),
        NoMatchCachePercentage=0,
        MaxMemoryUsage=25,
        ReferenceMetadataXml=_reference_metadata(table),
        ParameterMap=parameters if uncached else "",
        DefaultCodePage=1252,
        TreatDuplicateKeysAsError=False,
    )
    if uncached:
        component.connect("OleDbConnection", rows.flow.package.warehouse())
    else:
        component.connect("CacheConnection", connection_id(table.name))
    port = component.input("Lookup Input", rows)
    for column, key in on.items():
        port.use(column, {"JoinToReferenceColumn": key, "CopyFromReferenceColumn": None})
    disposition = None if divert_misses else "IgnoreFailure"
    on_miss = {"errorOrTruncationOperation": "Lookup", "errorRowDisposition": disposition}
    matched = component.output("Lookup Match Output", on_miss)
    for column, source in copy.items():
        element = matched.add_column(
            column,
            table.columns[source],
            errorOrTruncationOperation="Copy Column",
            truncationRowDisposition="FailComponent",
        )
        add_properties(element, CopyFromReferenceColumn=source)
    missed = component.output("Lookup No Match Output")
    component.error_output("Lookup Error Output")
    return matched, missed


def _reference_metadata(table: Table) -> str:
    metadata = Element("referenceMetadata")
    columns = add(metadata, "referenceColumns")
    for name, type_ in table.columns.items():
        add(
            columns,
            "referenceColumn",
            length=type_.length,
            precision=type_.precision,
            scale=type_.scale,
            codePage=type_.code_page,
            dataType=f"DT_{type_.ssis.upper()}",
            name=name,
        )
    return tostring(metadata, encoding="unicode", short_empty_elements=False)
