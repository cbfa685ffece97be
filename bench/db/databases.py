"""Throwaway databases, and the untimed work on them: setting tables up and reading them back."""

import csv
import sqlite3
import subprocess
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Self

from bench import ROOT, BenchError
from bench.tables import Table

# A statement, or a file of rows for the table of its name.
Setup = Sequence[str | Path]


def create(table: Table, *more: str) -> str:
    """The statement that makes the table, with any `more` columns and constraints."""
    columns = (
        f"{name} {f'varchar({type_.length})' if type_.length else type_.sql}"
        for name, type_ in table.columns.items()
    )
    return f"create table {table.name} ({', '.join([*columns, *more])})"


def select(table: Table) -> str:
    return f"select {', '.join(table.columns)} from {table.name}"


def copy_in(table: str, file: str) -> str:
    """The psql command that loads a CSV file."""
    return rf"\copy {table} from '{file}' csv header"


def stage(table: Table) -> list[str]:
    """The psql commands that put an input, in the folder `{In}`, in a temporary table."""
    temporary = create(table).replace("table", "temporary table", 1)
    return [temporary, copy_in(table.name, f"{{In}}/{table.file}"), f"analyze {table.name}"]


def copy_out(query: str, file: str) -> str:
    """The psql command that writes a CSV file."""
    return rf"\copy ({query}) to '{file}' csv header"


def read_rows(table: Table, folder: Path) -> Iterator[dict[str, str]]:
    with (folder / table.file).open(encoding="utf-8") as file:
        yield from csv.DictReader(file)


def write_rows(table: Table, rows: Iterable[Iterable[object]], folder: Path) -> None:
    with (folder / table.file).open("w", encoding="utf-8") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(table.columns)
        writer.writerows(rows)


@dataclass(frozen=True)
class Postgres:
    """A server with PostgreSQL's default settings, and the psql that came with it."""

    target: str
    program: str

    @classmethod
    @contextmanager
    def throwaway(cls) -> Iterator[Self]:
        # The server lives until `cat` loses its input, which it does however this process ends.
        hold = 'echo "$ROWMILL_TEST_POSTGRES" "$(command -v psql)" && cat'
        command = [str(ROOT / "scripts" / "with-servers"), "--defaults", "sh", "-c", hold]
        pipe = subprocess.PIPE
        with subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True) as server:
            assert server.stdout
            url, _, program = server.stdout.readline().strip().partition(" ")
            if not program:
                raise BenchError("this job needs a PostgreSQL server and psql")
            yield cls(url, program)

    def psql(self, commands: Sequence[str]) -> list[str]:
        """The command line that runs these in one session."""
        options = ["--no-psqlrc", "--quiet", "--set=ON_ERROR_STOP=1"]
        return [self.program, self.target, *options, *(f"--command={c}" for c in commands)]

    def run(self, commands: Sequence[str], folder: Path | None = None) -> None:
        done = subprocess.run(self.psql(commands), cwd=folder, capture_output=True, text=True)
        if done.returncode:
            raise BenchError(f"psql exited with {done.returncode}\n{done.stderr}")

    def reset(self, setup: Setup) -> None:
        steps = [s if isinstance(s, str) else copy_in(s.stem, str(s)) for s in setup]
        # The last two leave the server no work of its own to do during a timed run.
        emptied = ["drop schema public cascade", "create schema public"]
        self.run([*emptied, *steps, "vacuum analyze", "checkpoint"])

    def dump(self, table: Table, folder: Path) -> None:
        self.run([copy_out(select(table), table.file)], folder)


@dataclass(frozen=True)
class Sqlite:
    """A database file with SQLite's default settings, through Python's own module."""

    path: Path

    @classmethod
    @contextmanager
    def throwaway(cls) -> Iterator[Self]:
        # The usual temp folder may be in memory.
        with TemporaryDirectory(prefix="rowmill-bench-", dir="/var/tmp") as folder:
            yield cls(Path(folder, "warehouse.db"))

    @classmethod
    def at(cls, target: str) -> Self:
        return cls(Path(target.removeprefix("sqlite:")))

    @property
    def target(self) -> str:
        return f"sqlite:{self.path}"

    def fill(self, file: Path) -> None:
        """Inserts a CSV file's rows into the table of its name, in one transaction."""
        with closing(sqlite3.connect(self.path)) as db, db, file.open(encoding="utf-8") as lines:
            rows = csv.reader(lines)
            markers = ", ".join("?" for _ in next(rows))
            db.executemany(f"insert into {file.stem} values ({markers})", rows)

    def reset(self, setup: Setup) -> None:
        self.path.unlink(missing_ok=True)
        for step in setup:
            if isinstance(step, Path):
                self.fill(step)
            else:
                with closing(sqlite3.connect(self.path)) as db:
                    db.executescript(step)

    def dump(self, table: Table, folder: Path) -> None:
        with closing(sqlite3.connect(self.path)) as db:
            write_rows(table, db.execute(select(table)), folder)


Database = Postgres | Sqlite
