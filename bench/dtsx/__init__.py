"""Builds .dtsx packages in the shape that the SSIS designer saves."""

from bench.dtsx.asynchronous import aggregate, merge_join, pivot, sort, union_all, unpivot
from bench.dtsx.components import convert, derive, fill_cache, look_up, read, split, write
from bench.dtsx.database import changing_dimension, command, extract, load
from bench.dtsx.package import Package
from bench.dtsx.script import script

__all__ = [
    "Package",
    "aggregate",
    "changing_dimension",
    "command",
    "convert",
    "derive",
    "extract",
    "fill_cache",
    "load",
    "look_up",
    "merge_join",
    "pivot",
    "read",
    "script",
    "sort",
    "split",
    "union_all",
    "unpivot",
    "write",
]
