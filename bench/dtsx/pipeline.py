"""What all data-flow components share: inputs, outputs, their columns, and the paths between."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self
from xml.etree.ElementTree import Element

from bench.dtsx.elements import Value, add, add_properties, section, type_attributes
from bench.dtsx.package import Flow
from bench.tables import INT32, Columns, Type


@dataclass(frozen=True)
class Column:
    lineage: str
    type: Type

    @property
    def reference(self) -> str:
        """How a property refers to it."""
        return f"#{{{self.lineage}}}"


@dataclass(frozen=True)
class Port:
    """An input or an output, and the columns that its rows have there."""

    flow: Flow
    element: Element
    columns: dict[str, Column]

    @property
    def ref(self) -> str:
        return self.element.attrib["refId"]

    def use(
        self, name: str, properties: Mapping[str, Value] | None = None, *, external: str = ""
    ) -> None:
        """Lists an upstream column, unless it is there, and maps it to any `external` column."""
        listed, column = section(self.element, "inputColumns"), self.columns[name]
        if any(other.get("cachedName") == name for other in listed):
            return
        element = add(
            listed,
            "inputColumn",
            refId=f"{self.ref}.Columns[{name}]",
            cachedName=name,
            lineageId=column.lineage,
            externalMetadataColumnId=self.external(external, column.type) if external else None,
            cachedDataType=column.type.ssis,
            cachedLength=column.type.length or None,
            cachedPrecision=column.type.precision or None,
            cachedScale=column.type.scale or None,
            cachedCodepage=column.type.code_page or None,
        )
        add_properties(element, **(properties or {}))

    def expression(self, friendly: str) -> dict[str, str]:
        """The properties that hold an expression over this input's `[columns]`."""

        def by_lineage(match: re.Match[str]) -> str:
            self.use(match[1])
            return self.columns[match[1]].reference

        saved = re.sub(r"\[(\w+)\]", by_lineage, friendly)
        return {"Expression": saved, "FriendlyExpression": friendly}

    def add_column(self, name: str, type_: Type, /, **attributes: str | int) -> Element:
        """Adds a column to this output."""
        lineage = f"{self.ref}.Columns[{name}]"
        self.columns[name] = Column(lineage, type_)
        return add(
            section(self.element, "outputColumns"),
            "outputColumn",
            refId=lineage,
            lineageId=lineage,
            name=name,
            **type_attributes(type_),
            **attributes,
        )

    def sorted_by(self, keys: Sequence[str]) -> Self:
        """Says that this output's rows are in the ascending order of these columns."""
        self.element.set("isSorted", "true")
        for column in section(self.element, "outputColumns"):
            if (name := column.attrib["name"]) in keys:
                column.set("sortKeyPosition", str(keys.index(name) + 1))
        return self

    def external(self, name: str, type_: Type) -> str:
        """Records a column of the file or table behind this port, and returns its id."""
        ref = f"{self.ref}.ExternalColumns[{name}]"
        columns = section(self.element, "externalMetadataColumns")
        columns.set("isUsed", "True")
        add(columns, "externalMetadataColumn", refId=ref, name=name, **type_attributes(type_))
        return ref


class Component:
    """A component being added to a flow. Its outputs are synchronous once it has an input."""

    def __init__(self, flow: Flow, class_id: str, name: str, /, **attributes: str | int) -> None:
        self._flow = flow
        self._ref = f"{flow.ref}\\{name}"
        self._input: Port | None = None
        self.element = add(
            section(flow.pipeline, "components"),
            "component",
            refId=self._ref,
            componentClassID=f"Microsoft.{class_id}",
            name=name,
            **attributes,
        )

    def connect(self, name: str, manager: str) -> None:
        add(
            section(self.element, "connections"),
            "connection",
            refId=f"{self._ref}.Connections[{name}]",
            connectionManagerID=manager,
            connectionManagerRefId=manager,
            name=name,
        )

    def input(self, name: str, upstream: Port, /, **attributes: str) -> Port:
        """Adds the input, and the path that leads to it."""
        ref = f"{self._ref}.Inputs[{name}]"
        element = add(section(self.element, "inputs"), "input", refId=ref, name=name, **attributes)
        add(element, "inputColumns")
        add(element, "externalMetadataColumns")
        paths = section(self._flow.pipeline, "paths")
        path = f"Path {len(paths) + 1}"
        path_ref = f"{self._flow.ref}.Paths[{path}]"
        add(paths, "path", refId=path_ref, endId=ref, name=path, startId=upstream.ref)
        self._input = Port(self._flow, element, upstream.columns)
        return self._input

    def output(self, name: str, attributes: Mapping[str, str | None] | None = None) -> Port:
        """Adds an output. Unless `attributes` say otherwise, a row goes to only one output."""
        synchronous = (
            {"exclusionGroup": "1", "synchronousInputId": self._input.ref} if self._input else {}
        )
        element = add(
            section(self.element, "outputs"),
            "output",
            refId=f"{self._ref}.Outputs[{name}]",
            name=name,
            **{**synchronous, **(attributes or {})},
        )
        add(element, "outputColumns")
        add(element, "externalMetadataColumns")
        return Port(self._flow, element, dict(self._input.columns) if self._input else {})

    def error_output(self, name: str, columns: Columns | None = None) -> Port:
        """Adds the error output: any columns of its own, then ErrorCode and ErrorColumn."""
        errors = self.output(name, {"isErrorOut": "true"})
        for column, type_ in (columns or {}).items():
            errors.add_column(column, type_)
        errors.add_column("ErrorCode", INT32, specialFlags=1)
        errors.add_column("ErrorColumn", INT32, specialFlags=2)
        return errors
