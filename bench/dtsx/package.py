"""The package: its parameters, its connection managers, and its flows in order."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal
from xml.etree.ElementTree import Element, indent, tostring

from bench.dtsx.elements import add, guid, section
from bench.tables import Table

_TYPE_CODES = {
    "i4": 3,
    "r8": 5,
    "i8": 20,
    "ui8": 21,
    "str": 129,
    "wstr": 130,
    "numeric": 131,
    "dbDate": 133,
    "dbTimeStamp": 135,
    "text": 302,
}
_CODE_PAGES = {"utf-8": 65001, "utf-16": 1252, "windows-1252": 1252}


class Package:
    """A package with the parameters In and Out, which are the folders of its files."""

    def __init__(self, name: str) -> None:
        self._root = add(
            Element("document"),
            "DTS:Executable",
            refId="Package",
            CreationName="Microsoft.Package",
            DTSID=guid(name),
            ExecutableType="Microsoft.Package",
            LocaleID=1033,
            ObjectName=name,
            PackageType=5,
            ProtectionLevel=0,
            VersionGUID=guid(f"{name} version"),
        )
        self._root.attrib = {"xmlns:DTS": "www.microsoft.com/SqlServer/Dts", **self._root.attrib}
        add(self._root, "DTS:Property", Name="PackageFormatVersion").text = "8"
        self._connections = add(self._root, "DTS:ConnectionManagers")
        parameters = add(self._root, "DTS:PackageParameters")
        for folder in ("In", "Out"):
            parameter = _add_object(parameters, "DTS:PackageParameter", folder, DataType=8)
            add(parameter, "DTS:Property", DataType=8, Name="ParameterValue").text = "."
        add(self._root, "DTS:Variables")
        self._last_flow: str | None = None

    def xml(self) -> bytes:
        indent(self._root)
        document: bytes = tostring(self._root, encoding="utf-8", xml_declaration=True)
        return document

    def flow(self, name: str) -> "Flow":
        """Adds a Data Flow Task that starts when the one before it has succeeded."""
        ref = f"Package\\{name}"
        task = _add_object(
            section(self._root, "DTS:Executables"),
            "DTS:Executable",
            name,
            "Microsoft.Pipeline",
            refId=ref,
            ExecutableType="Microsoft.Pipeline",
            LocaleID=-1,
        )
        add(task, "DTS:Variables")
        if self._last_flow:
            _add_object(
                section(self._root, "DTS:PrecedenceConstraints"),
                "DTS:PrecedenceConstraint",
                f"Before {name}",
                refId=f"Package.PrecedenceConstraints[Before {name}]",
                From=self._last_flow,
                LogicalAnd="True",
                To=ref,
            )
        self._last_flow = ref
        return Flow(self, ref, add(add(task, "DTS:ObjectData"), "pipeline", version=1))

    def flat_file(self, folder: Literal["In", "Out"], table: Table) -> str:
        """Adds a flat file connection manager, and returns its id."""
        name, dialect = f"{folder} {table.name}", table.dialect
        quoted = {c for c, type_ in table.columns.items() if folder == "In" or type_.needs_quotes}
        if dialect.fixed:
            quoted.clear()
        manager = self._add_connection("FLATFILE", name)
        path = f'@[$Package::{folder}] + "/{table.file}"'
        add(manager, "DTS:PropertyExpression", Name="ConnectionString").text = path
        settings = add(
            add(manager, "DTS:ObjectData"),
            "DTS:ConnectionManager",
            Format="RaggedRight" if dialect.fixed else "Delimited",
            LocaleID=locale_id(table),
            Unicode="True" if dialect.encoding == "utf-16" else None,
            HeaderRowDelimiter=_escape(dialect.newline),
            ColumnNamesInFirstDataRow=None if dialect.fixed else "True",
            RowDelimiter="",
            TextQualifier=_escape('"') if quoted else "_x003C_none_x003E_",
            CodePage=_CODE_PAGES[dialect.encoding],
            ConnectionString=f"C:\\Data\\{table.file}",
        )
        for number, (column, type_) in enumerate(table.columns.items(), start=1):
            is_last = number == len(table.columns)
            is_fixed = dialect.fixed and not is_last
            delimiter = "" if is_fixed else dialect.newline if is_last else dialect.delimiter
            _add_object(
                section(settings, "DTS:FlatFileColumns"),
                "DTS:FlatFileColumn",
                column,
                scope=name,
                ColumnType=None if is_fixed else "Delimited",
                ColumnDelimiter=_escape(delimiter),
                ColumnWidth=type_.width if is_fixed else None,
                MaximumWidth=type_.length or None,
                DataType=_TYPE_CODES[type_.ssis],
                DataPrecision=type_.precision or None,
                DataScale=type_.scale or None,
                TextQualified="True" if column in quoted else None,
            )
        return connection_id(name)

    def workbook(self, folder: Literal["In", "Out"], table: Table) -> str:
        """Adds an Excel connection manager, and returns its id."""
        name = f"{folder} {table.name}"
        manager = self._add_connection("EXCEL", name)
        path = f'@[$Package::{folder}] + "/{table.file}"'
        add(manager, "DTS:PropertyExpression", Name="ExcelFilePath").text = path
        target = f"Provider=Microsoft.ACE.OLEDB.12.0;Data Source=C:\\Data\\{table.file};"
        target += 'Extended Properties="Excel 12.0 XML;HDR=YES";'
        add(add(manager, "DTS:ObjectData"), "DTS:ConnectionManager", ConnectionString=target)
        return connection_id(name)

    def cache(self, table: Table, keys: Sequence[str]) -> str:
        """Adds a cache connection manager with the table's name, and returns its id."""
        manager = self._add_connection("CACHE", table.name)
        settings = add(add(manager, "DTS:ObjectData"), "DTS:ConnectionManager")
        for column, type_ in table.columns.items():
            _add_object(
                section(settings, "DTS:CacheColumns"),
                "DTS:CacheColumn",
                column,
                scope=table.name,
                DataType=_TYPE_CODES[type_.ssis],
                Length=type_.length or None,
                IndexPosition=keys.index(column) + 1 if column in keys else None,
            )
        return connection_id(table.name)

    def warehouse(self) -> str:
        """The id of the OLE DB connection, whose tables are by default Parquet files in Out."""
        ref = connection_id("Warehouse")
        if all(manager.get("DTS:refId") != ref for manager in self._connections):
            manager = self._add_connection("OLEDB", "Warehouse")
            target = '"parquet:" + @[$Package::Out]'
            add(manager, "DTS:PropertyExpression", Name="ConnectionString").text = target
            add(add(manager, "DTS:ObjectData"), "DTS:ConnectionManager")
        return ref

    def _add_connection(self, kind: str, name: str) -> Element:
        tag = "DTS:ConnectionManager"
        return _add_object(self._connections, tag, name, kind, refId=connection_id(name))


@dataclass(frozen=True)
class Flow:
    """A Data Flow Task."""

    package: Package
    ref: str
    pipeline: Element


def connection_id(name: str) -> str:
    return f"Package.ConnectionManagers[{name}]"


def locale_id(table: Table) -> int:
    return 1031 if table.dialect.german else 1033


def _add_object(
    parent: Element,
    tag: str,
    name: str,
    kind: str = "",
    /,
    scope: str = "",
    **attributes: str | int | None,
) -> Element:
    identity = guid(f"{tag}/{scope}/{name}")
    return add(parent, tag, **attributes, CreationName=kind, DTSID=identity, ObjectName=name)


def _escape(delimiter: str) -> str:
    return "".join(f"_x{ord(character):04X}_" for character in delimiter)
