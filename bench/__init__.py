"""The benchmark: Rowmill beside DuckDB, Polars and database tools on the same jobs."""

from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


class BenchError(Exception):
    """A program failed, or two engines gave different results."""
