"""Checks that two engines wrote the same rows, however each spells its values."""

import filecmp
import gzip
from dataclasses import dataclass
from pathlib import Path

from bench import BenchError
from bench.lazy import duckdb, pl
from bench.tables import Columnstore, Output

# Read more finely than declared, so that a stray digit is a difference and is not rounded away.
_FINER = {"i4": "decimal(18,6)", "numeric": "decimal(18,6)", "dbTimeStamp": "timestamp_ns"}


@dataclass(frozen=True)
class Digest:
    """A file's row count, a hash of its rows, and a hash of its rows with their positions."""

    rows: int
    values: int = 0
    order: int = 0


def digest(folder: Path, table: Output) -> Digest:
    # DuckDB writes the branches of a split as partitions, in folders called `column=value`.
    files = [*folder.glob(table.file), *folder.glob(f"*={table.name}/*.csv")]
    files += folder.glob(f"{table.name}/*.parquet")
    if not files:
        raise BenchError(f"{folder.name} did not write {table.file}")
    dialect = "header = true, delim = ',', quote = '\"', escape = '\"', hive_partitioning = false"
    types = {name: _FINER.get(t.ssis, t.sql) for name, t in table.columns.items()}
    if table.is_workbook:
        cells = files[0].with_suffix(".parquet")
        pl.read_excel(files[0], infer_schema_length=None).write_parquet(cells)
        files = [cells]
    if table.is_workbook or isinstance(table, Columnstore):
        query = _hashes("read_parquet(?)")
    elif table.extension == "jsonl":
        query = _hashes(f"read_json(?, format = 'newline_delimited', columns = {types})")
    elif table.rejects:
        query = f"select count(*) from read_csv(?, {dialect}, all_varchar = true)"
    else:
        _check_header(files[0], table)
        query = _hashes(f"read_csv(?, {dialect}, auto_detect = false, columns = {types})")
    try:
        with duckdb.connect() as db:
            db.execute("set enable_progress_bar = false")
            return Digest(*db.execute(query, [list(map(str, files))]).fetchall()[0])
    except duckdb.Error as error:
        raise BenchError(f"{folder.name} wrote an unreadable {table.file}: {error}") from error


def _hashes(rows: str) -> str:
    return f"""
        select count(*), sum(h), sum(hash(n, h)) from (
            select row_number() over () n, hash(hash(*columns(*))) h from {rows})"""


def _check_header(file: Path, table: Output) -> None:
    with gzip.open(file) if file.suffix == ".gz" else file.open("rb") as lines:
        header = lines.readline().decode(errors="replace").rstrip("\n")
    if header.replace('"', "").split(",") != list(table.columns):
        raise BenchError(f"{file} has the wrong header: {header}")


def has_same_bytes(folder: Path, other: Path, table: Output) -> bool:
    """This is much quicker to learn than whether the rows are the same."""
    same, _, _ = filecmp.cmpfiles(folder, other, [table.file], shallow=False)
    return bool(same)


def check(folder: Path, table: Output, expected: Digest, *, ordered: bool) -> None:
    """Fails unless the table in `folder` has the expected rows, and their order if `ordered`."""
    found = digest(folder, table)
    if found.rows != expected.rows:
        difference = f"{found.rows} rows, not {expected.rows}"
    elif found.values != expected.values:
        difference = "other values than the reference"
    elif ordered and found.order != expected.order:
        difference = "the right rows in the wrong order"
    else:
        return
    raise BenchError(f"{folder.name} wrote {table.file} with {difference}")
