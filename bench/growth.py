"""How each command's time and memory grow when one thing is ten times its usual size."""

import shlex
import shutil
import sqlite3
import subprocess
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path

import yaml

from bench import dtsx, text_format
from bench.dtsx.control import ControlPackage
from bench.measure import Cost, Meter
from bench.report import row
from bench.tables import INT32, Output, Table

NAME = "growth"
FACTOR = 10

# Each runs in a shell, where $IN is the folder of inputs, $P the package, and $Q one a size larger.
_COMMANDS = {
    "run": 'run "$P" --param In="$IN"',
    "test": 'test "$IN"/case.test.yaml',
    "check": 'check "$P"',
    "check html": 'check "$P" --format html',
    "explain": 'explain "$P"',
    "explain svg": 'explain "$P" --format svg',
    "convert": 'convert "$P" --output converted.yaml',
    "diff": 'diff "$P" "$Q"; [ $? = 1 ]',
    "new": 'new "$IN"/t0.csv --to copy.parquet',
    "compare": 'compare "$IN"/t0.csv "$IN"/other.csv --key c0; [ $? = 1 ]',
    "check estate": 'check "$IN"/estate',
    "check estate html": 'check "$IN"/estate --format html',
    "convert estate": 'convert "$IN"/estate --output converted',
    "history": "history",
    "history, filtered": "history --package none --state failed",
    "history html": "history last --format html",
}
_OF_PACKAGE = ["run", "test", "check", "check html", "explain", "explain svg", "convert", "diff"]
# What does not look at a package is timed once, and only a .dtsx is converted.
_ONLY_FOR = {
    "dtsx": ["convert", "convert estate"],
    "yaml": ["new", "compare", "history", "history, filtered", "history html"],
}


@dataclass(frozen=True)
class Size:
    """How much there is of everything."""

    rows: int = 20
    columns: int = 4
    components: int = 1
    tasks: int = 1
    variables: int = 0
    packages: int = 0
    files: int = 0
    runs: int = 0


@dataclass(frozen=True)
class Axis:
    """One field of `Size`, its usual value, and the commands whose work depends on it."""

    name: str
    usual: int
    commands: Sequence[str]
    others: Mapping[str, int] = field(default_factory=dict)

    def size(self, count: int) -> Size:
        return Size(**{**self.others, self.name: count})


AXES = [
    Axis("rows", 100_000, ["run", "test", "new", "compare"]),
    Axis("columns", 100, [*_OF_PACKAGE, "new", "compare"], {"rows": 1000}),
    Axis("components", 50, _OF_PACKAGE),
    Axis("tasks", 50, _OF_PACKAGE),
    Axis("variables", 200, _OF_PACKAGE),
    Axis(
        "packages",
        50,
        ["check estate", "check estate html", "convert estate"],
        {"columns": 10, "tasks": 3},
    ),
    Axis("files", 200, ["run"]),
    Axis("runs", 1000, ["run", "history", "history, filtered", "history html"]),
]


def report(binary: Path, meter: Meter, scratch: Path, formats: Sequence[str], scale: float) -> None:
    """Prints a table of single runs. A factor of 10 is growth in step with the size."""
    row("What grows", "Command", "Format", "Usual", f"{FACTOR} times that", "Time", "Memory")
    row("---", "---", "---", "---:", "---:", "---:", "---:")
    for axis in AXES:
        usual = max(1, round(axis.usual * scale))
        for format_ in formats:
            others = [name for own, names in _ONLY_FOR.items() if own != format_ for name in names]
            commands = [name for name in axis.commands if name not in others]
            costs = []
            for count in (usual, usual * FACTOR):
                shell = prepare(axis, count, format_, binary, scratch / NAME)
                out = scratch / NAME / "out"
                costs.append([meter.run(shell(own), out, times_itself=False) for own in commands])
            for command, small, large in zip(commands, *costs, strict=True):
                time, memory = large.seconds / small.seconds, large.peak_bytes / small.peak_bytes
                cells = (_cell(small), _cell(large), f"{time:.1f}x", f"{memory:.1f}x")
                row(f"{usual:,} {axis.name}", f"`{command}`", format_, *cells)


def _cell(cost: Cost) -> str:
    return f"{cost.seconds * 1e3:,.0f} ms, {cost.peak_bytes / 2**20:,.0f} MB"


def prepare(
    axis: Axis, count: int, format_: str, binary: Path, folder: Path
) -> Callable[[str], list[str]]:
    """Makes the inputs in a folder, emptied first, and gives the way to spell each command."""
    size, inputs = axis.size(count), folder / "in"
    shutil.rmtree(folder, ignore_errors=True)
    inputs.mkdir(parents=True)
    package, other = inputs / f"package.{format_}", inputs / f"other.{format_}"
    write = _dtsx if format_ == "dtsx" else _yaml
    package.write_bytes(write(size, inputs))
    if "diff" in axis.commands:
        other.write_bytes(write(axis.size(count + 1), inputs))
    _write_data(size, package)
    names = {"P": package, "Q": other, "IN": inputs, "ROWMILL_HISTORY": inputs / "history.db"}
    values = " ".join(f"{name}={shlex.quote(str(path))}" for name, path in names.items())

    def shell(command: str) -> list[str]:
        return ["sh", "-c", f'export {values}; "$0" >printed {_COMMANDS[command]}', str(binary)]

    # The first run of all makes the history's file, which no later one has to.
    subprocess.run(shell("run"), cwd=folder, check=True, capture_output=True)
    _repeat_run(names["ROWMILL_HISTORY"], size.runs)
    return shell


def _tables(size: Size) -> list[tuple[Table, Output]]:
    """What each flow reads and writes."""
    columns = {f"c{at}": INT32 for at in range(size.columns)}
    written = {**columns, **{name: INT32 for step in _steps(size) for name in step}}
    return [(Table(f"t{at}", columns), Output(f"o{at}", written)) for at in range(size.tasks)]


def _steps(size: Size) -> list[dict[str, str]]:
    """The expressions of each Derived Column. The first has one for every column."""
    first = {f"d{at}": f"[c{at}] + 1" for at in range(size.columns)}
    if size.variables:
        first["v"] = f"LEN(@[User::v{size.variables - 1}])"
    return [first, *({f"e{at}": "[d0] + [c1]"} for at in range(1, size.components))]


def _variables(size: Size) -> dict[str, str | None]:
    """Every second one is computed from the one before it."""
    return {f"v{n}": f'@[User::v{n - 1}] + "x"' if n % 2 else None for n in range(size.variables)}


def _dtsx(size: Size, inputs: Path) -> bytes:
    package = ControlPackage(NAME)
    for name, expression in _variables(size).items():
        package.variable(name, expression)
    for source, target in _tables(size):
        rows, _ = dtsx.read(package.flow(f"Load {source.name}"), source)
        for at, step in enumerate(_steps(size)):
            rows = dtsx.derive(rows, f"Step {at}", {k: (INT32, v) for k, v in step.items()})
        dtsx.write(dtsx.sort(rows, "Sort", ["c1"]), target)
        if size.files:
            package.repeat(source, str(inputs / "files"))
    return package.xml()


def _yaml(size: Size, inputs: Path) -> bytes:
    tasks: list[dict[str, object]] = []
    for source, target in _tables(size):
        columns = {name: type_.yaml for name, type_ in source.columns.items()}
        path = "${@File}" if size.files else f"${{@In}}/{source.file}"
        read = {"read_csv": {"path": path, "columns": columns}}
        write = {"name": f"Write {target.name}", **text_format.write(target)}
        steps = [read, *({"derive": step} for step in _steps(size)), {"sort": ["c1"]}, write]
        tasks.append({"name": f"Load {source.name}", "flow": steps})
    if size.files:
        tasks = [{"for_each": {"files": f"{inputs}/files/*.csv", "as": "File"}, "tasks": tasks}]
    variables = {name: f"${{{own}}}" if own else "" for name, own in _variables(size).items()}
    head = {"rowmill": 1, "parameters": {"In": ".", "Out": "."}, "variables": variables}
    return yaml.safe_dump({**head, "tasks": tasks}, sort_keys=False).encode()


def _write_data(size: Size, package: Path) -> None:
    inputs, tables = package.parent, _tables(size)
    header = ",".join(tables[0][0].columns)
    rest = [",".join(str(n * at % 997) for at in range(1, size.columns)) for n in range(997)]
    lines = [header, *(f"{n},{rest[n % 997]}" for n in range(size.rows))]
    text = "\n".join(lines) + "\n"
    files = [inputs / source.file for source, _ in tables]
    files += [inputs / "files" / f"{at}.csv" for at in range(size.files)]
    for file in files:
        file.parent.mkdir(exist_ok=True)
        file.write_text(text, encoding="utf-8")
    (inputs / "other.csv").write_text(text.removesuffix(f"{lines[-1]}\n"), encoding="utf-8")
    case = {
        "package": package.name,
        "parameters": {"In": str(inputs)},
        "real": "reads",
        "expect": {f"Write {target.name}": {"count": size.rows} for _, target in tables},
    }
    (inputs / "case.test.yaml").write_text(yaml.safe_dump(case), encoding="utf-8")
    (inputs / "estate").mkdir()
    for at in range(size.packages):
        shutil.copy(package, inputs / "estate" / f"p{at}{package.suffix}")


def _repeat_run(history: Path, runs: int) -> None:
    """Copies the history's one run until it has so many, since running them would take minutes."""
    with closing(sqlite3.connect(history)) as connection, connection:
        for table in ("executions", "parameters", "tasks", "components", "outputs", "samples"):
            rows = connection.execute(f"select * from {table}").fetchall()
            copies = [(run, *own[1:]) for run in range(2, runs + 1) for own in rows]
            if copies:
                marks = ", ".join("?" * len(rows[0]))
                connection.executemany(f"insert into {table} values ({marks})", copies)
