"""The small pieces of XML that packages and components share."""

import uuid
from xml.etree.ElementTree import Element, SubElement

from bench.tables import Type

Value = str | int | bool | None

_PROPERTY_TYPES = {str: "String", int: "Int32", bool: "Boolean", type(None): "Null"}


def add(parent: Element, tag: str, /, **attributes: str | int | None) -> Element:
    """Appends an element, without the attributes that are `None`."""
    prefix = "DTS:" if tag.startswith("DTS:") else ""
    named = {prefix + name: str(value) for name, value in attributes.items() if value is not None}
    return SubElement(parent, tag, named)


def section(parent: Element, tag: str) -> Element:
    """The child with this tag, added if it is missing."""
    for child in parent:
        if child.tag == tag:
            return child
    child = Element(tag)
    # The designer puts properties before columns.
    parent.insert(0 if tag == "properties" else len(parent), child)
    return child


def add_properties(parent: Element, /, **properties: Value) -> None:
    """Appends the custom properties of a component, an output or a column."""
    for name, value in properties.items():
        # A lineage id is a number, though the file spells it as text.
        kind = int if name.endswith(("LineageID", "ColumnId", "ColumnID")) else type(value)
        element = add(
            section(parent, "properties"),
            "property",
            containsID="true" if "#{" in str(value) else None,
            dataType=f"System.{_PROPERTY_TYPES[kind]}",
            name=name,
        )
        if value is not None:
            element.text = str(value).lower() if isinstance(value, bool) else str(value)


def type_attributes(type_: Type) -> dict[str, str | int | None]:
    return {
        "dataType": type_.ssis,
        "length": type_.length or None,
        "precision": type_.precision or None,
        "scale": type_.scale or None,
        "codePage": type_.code_page or None,
    }


def guid(name: str) -> str:
    """An id that depends only on the name, so that a package is the same on every run."""
    return f"{{{uuid.uuid5(uuid.NAMESPACE_OID, name)}}}".upper()
