"""The peers, imported on first use so that one's memory is not counted against another."""

import sys
from importlib.util import LazyLoader, find_spec, module_from_spec
from types import ModuleType
from typing import TYPE_CHECKING

__all__ = ["duckdb", "pl", "psycopg"]


def _import_lazily(name: str) -> ModuleType:
    spec = find_spec(name)
    if spec is None or spec.loader is None:
        sys.exit(f"{name} is not installed: start the benchmark with bench/run")
    module = sys.modules[name] = module_from_spec(spec)
    LazyLoader(spec.loader).exec_module(module)
    return module


if TYPE_CHECKING:
    import duckdb
    import polars as pl
    import psycopg
else:
    duckdb = _import_lazily("duckdb")
    pl = _import_lazily("polars")
    psycopg = _import_lazily("psycopg")
