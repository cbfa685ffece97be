"""A package that has variables and a loop as well as flows."""

from xml.etree.ElementTree import Element

from bench.dtsx.elements import add, guid, section
from bench.dtsx.package import Package, connection_id
from bench.tables import Table


class ControlPackage(Package):
    """A package with control flow."""

    def variable(self, name: str, expression: str | None = None) -> None:
        """Adds a text variable, which is empty unless an expression computes it."""
        variable = add(
            section(self._root, "DTS:Variables"),
            "DTS:Variable",
            DTSID=guid(f"variable {name}"),
            EvaluateAsExpression="True" if expression else None,
            Expression=expression,
            Namespace="User",
            ObjectName=name,
        )
        add(variable, "DTS:VariableValue", DataType=8)

    def repeat(self, table: Table, folder: str) -> None:
        """Puts the one flow in a Foreach Loop, which reads each file of a folder as the table."""
        self.variable("File")
        for manager in self._connections:
            if manager.get("DTS:refId") == connection_id(f"In {table.name}"):
                section(manager, "DTS:PropertyExpression").text = "@[User::File]"
        tasks = section(self._root, "DTS:Executables")
        flow = tasks[0]
        tasks.remove(flow)
        kind = "STOCK:FOREACHLOOP"
        loop = add(
            tasks,
            "DTS:Executable",
            refId="Package\\Each",
            CreationName=kind,
            ExecutableType=kind,
            ObjectName="Each",
        )
        _enumerate(loop, folder)
        add(loop, "DTS:Executables").append(flow)
        mappings = add(loop, "DTS:ForEachVariableMappings")
        add(mappings, "DTS:ForEachVariableMapping", ValueIndex=0, VariableName="User::File")


def _enumerate(loop: Element, folder: str) -> None:
    enumerator = add(loop, "DTS:ForEachEnumerator", CreationName="Microsoft.ForEachFileEnumerator")
    settings = add(add(enumerator, "DTS:ObjectData"), "ForEachFileEnumeratorProperties")
    add(settings, "FEFEProperty", Folder=folder)
    add(settings, "FEFEProperty", FileSpec="*.csv")
