"""What a job is: the same work, written for each engine."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from bench.dtsx import Package
from bench.lazy import pl
from bench.peers import PEERS, Polars
from bench.tables import Input, Output


@dataclass(frozen=True)
class Packaged:
    """Rowmill's side of a job. Packages take their folders as parameters."""

    name: str
    inputs: Sequence[Input]
    outputs: Sequence[Output]
    # Work that SSIS has no component for is only in the text format.
    dtsx: Callable[[Package], None] | None
    yaml: str
    # What lies beside the packages, such as a script, by name.
    files: Mapping[str, str] = field(default_factory=dict, kw_only=True)


@dataclass(frozen=True)
class Job(Packaged):
    """A job on files. Peers write to the current folder."""

    duckdb: str
    polars: Callable[[Polars], list[pl.LazyFrame]]
    # A limit on memory. Polars takes none, and sits such a job out.
    memory_mb: int | None = None
    # Those that can do the work. Polars gives the reference even if it is not among them.
    peers: Sequence[str] = PEERS
