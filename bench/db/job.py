"""What a database job is: Rowmill's packages, the database before them, and the peers."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from bench.db.databases import Database, Postgres
from bench.job import Packaged
from bench.tables import Input


@dataclass(frozen=True)
class Psql:
    """A peer that is one run of psql, in its own folder. `{In}` stands for the folder of inputs."""

    timed: Sequence[str]
    # The timed run starts in an empty folder, so these leave their files in the one above.
    before: Sequence[str] = ()
    after: Sequence[str] = ()


@dataclass(frozen=True)
class Python:
    """A peer that is a function of the target and the folder of inputs."""

    work: Callable[[str, Path], object]
    # What it needs, to be imported before the clock starts.
    modules: Sequence[str] = ()


@dataclass(frozen=True, kw_only=True)
class DatabaseJob(Packaged):
    """A job whose packages have the connection Warehouse. A peer may be another job's package."""

    database: type[Database] = Postgres
    # Statements, and inputs that fill the tables of their names.
    setup: Sequence[str | Input]
    # A DuckDB query over the inputs for each output, which gives the rows that it must have.
    expected: Sequence[str]
    peers: Mapping[str, Psql | Python | Packaged]
