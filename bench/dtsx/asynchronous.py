"""Components whose output has its own columns: Sort, Aggregate, Pivot, the joins and the like."""

from collections.abc import Mapping, Sequence
from typing import Literal

from bench.dtsx.elements import add_properties
from bench.dtsx.pipeline import Component, Port
from bench.tables import Columns, Type

Operation = Literal["group by", "count all", "sum", "maximum"]

_OPERATIONS: Mapping[Operation, int] = {"group by": 0, "count all": 2, "sum": 4, "maximum": 7}
_OWN_ROWS = {"exclusionGroup": None, "synchronousInputId": None}
_INNER_JOIN = 2
_SET_KEY, _PIVOT_KEY, _PIVOTED = 1, 2, 3


def _output(component: Component, name: str) -> Port:
    output = component.output(name, _OWN_ROWS)
    output.columns.clear()
    return output


def _flags(type_: Type, ignore_case: bool) -> int:
    return int(ignore_case and type_.length > 0)


def sort(rows: Port, name: str, keys: Sequence[str], *, ignore_case: bool = False) -> Port:
    """Sort, ascending, which passes every column on."""
    component = Component(rows.flow, "Sort", name, version=1)
    add_properties(component.element, EliminateDuplicates=False, MaximumThreads=-1)
    port, output = component.input("Sort Input", rows), _output(component, "Sort Output")
    for column, source in rows.columns.items():
        position = keys.index(column) + 1 if column in keys else 0
        flags = _flags(source.type, ignore_case and column in keys)
        port.use(column, {"NewComparisonFlags": flags, "NewSortKeyPosition": position})
        add_properties(output.add_column(column, source.type), SortColumnId=source.reference)
    return output.sorted_by(keys)


def aggregate(
    rows: Port,
    name: str,
    columns: Mapping[str, tuple[Type, Operation, str | None]],
    *,
    ignore_case: bool = False,
) -> Port:
    """Aggregate, from each column's type, operation and source column."""
    component = Component(rows.flow, "Aggregate", name, version=3)
    add_properties(component.element, KeyScale=0, CountDistinctScale=0, AutoExtendFactor=25)
    port = component.input("Aggregate Input 1", rows)
    output = _output(component, "Aggregate Output 1")
    for column, (type_, operation, source) in columns.items():
        if source:
            port.use(source)
        no_column = f"#{{{rows.flow.ref}\\0:invalid}}"
        add_properties(
            output.add_column(column, type_),
            AggregationColumnId=rows.columns[source].reference if source else no_column,
            AggregationType=_OPERATIONS[operation],
            IsBig=1,
            AggregationComparisonFlags=_flags(type_, ignore_case),
        )
    return output


def union_all(inputs: Sequence[Port], name: str) -> Port:
    """Union All, with the first input's columns, matched by name."""
    component = Component(inputs[0].flow, "UnionAll", name, version=1)
    ports = [component.input(f"Union All Input {n}", rows) for n, rows in enumerate(inputs, 1)]
    output = _output(component, "Union All Output 1")
    for column, source in inputs[0].columns.items():
        output.add_column(column, source.type)
        for port in ports:
            if column in port.columns:
                port.use(column, {"OutputColumnLineageID": output.columns[column].reference})
    return output


def merge_join(left: Port, right: Port, name: str, columns: Sequence[str]) -> Port:
    """Merge Join: an inner join on the first sort key. Of two like columns, the left wins."""
    component = Component(left.flow, "MergeJoin", name, version=1)
    add_properties(component.element, JoinType=_INNER_JOIN, NumKeyColumns=1, TreatNullsAsEqual=True)
    first = component.input("Merge Join Left Input", left, hasSideEffects="true")
    second = component.input("Merge Join Right Input", right, hasSideEffects="true")
    for port in (first, second):
        for column in port.columns:
            port.use(column)
    output = _output(component, "Merge Join Output")
    for column in columns:
        port = first if column in first.columns else second
        element = output.add_column(column, port.columns[column].type)
        add_properties(element, InputColumnID=f"#{{{port.ref}.Columns[{column}]}}")
    return output


def pivot(rows: Port, name: str, set_key: str, key: str, value: str, keys: Sequence[str]) -> Port:
    """Pivot, with a column for each of `keys`."""
    component = Component(rows.flow, "Pivot", name, version=1)
    add_properties(component.element, PassThroughUnmatchedPivotKeys=False)
    port, output = component.input("Pivot Input", rows), _output(component, "Pivot Output")
    for column, usage in ((set_key, _SET_KEY), (key, _PIVOT_KEY), (value, _PIVOTED)):
        port.use(column, {"PivotUsage": usage})
    for column in (set_key, *keys):
        source = rows.columns[value if column in keys else column]
        add_properties(
            output.add_column(column, source.type),
            PivotKeyValue=column if column in keys else None,
            SourceColumn=source.reference,
        )
    return output


def unpivot(
    rows: Port, name: str, keys: Sequence[str], key: str, value: str, columns: Columns
) -> Port:
    """Unpivot, which makes a row of each of `keys`. Its output has these `columns`."""
    component = Component(rows.flow, "UnPivot", name, version=1)
    port, output = component.input("Unpivot Input", rows), _output(component, "Unpivot Output")
    for column, type_ in columns.items():
        add_properties(output.add_column(column, type_), PivotKey=column == key)
    for column in rows.columns:
        target, own_key = (value, column) if column in keys else (column, "")
        reference = output.columns[target].reference
        port.use(column, {"DestinationColumn": reference, "PivotKeyValue": own_key})
    return output
