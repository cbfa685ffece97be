"""Makes input files when they are first needed, and keeps them by scale and seed."""

import shutil
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from bench.lazy import duckdb
from bench.peers import read_csv, write_options
from bench.tables import Input, Table


@dataclass(frozen=True)
class Data:
    """The inputs for one scale and seed."""

    cache: Path
    scale: float
    seed: int

    @property
    def folder(self) -> Path:
        return self.cache / f"scale-{self.scale:g}-seed-{self.seed}"

    def path(self, table: Input) -> Path:
        """Where the table is, after making it if it is missing."""
        path = self.folder / table.file
        if not path.exists():
            print(f"making {path}", file=sys.stderr)
            self.folder.mkdir(parents=True, exist_ok=True)
            # An interrupted recipe must not leave half a file in the cache.
            with TemporaryDirectory(dir=self.folder) as drafts:
                draft = Path(drafts, table.file)
                table.make(self, table, draft)
                draft.rename(path)
        return path


def from_query(query: str, *sources: Input) -> Callable[[Data, Table, Path], None]:
    """A recipe that writes a DuckDB query's rows. The query sees `sources` by name, and:

    - `noise(x)`: 64 bits that depend only on `x` and the seed;
    - `scaled(n)`: `n` times the scale.
    """

    def make(data: Data, table: Table, path: Path) -> None:
        dialect = table.dialect
        with duckdb.connect() as db:
            db.execute("set enable_progress_bar = false")
            db.execute(f"create macro noise(x) as hash(hash(x, {data.seed}))")
            db.execute(f"create macro scaled(n) as ceil(n * {data.scale})::bigint")
            db.execute("set file_search_path = ?", [str(data.folder)])
            for source in sources:
                data.path(source)
                db.execute(f"create view {source.name} as from {read_csv(source)}")
            db.execute(f"copy ({query}) to ? ({write_options(table)})", [str(path)])
        if dialect.encoding != "utf-8":
            _recode(path, dialect.encoding)

    return make


def _recode(path: Path, encoding: str) -> None:
    utf8 = path.rename(path.with_suffix(".utf8"))
    with (
        utf8.open(encoding="utf-8", newline="") as source,
        path.open("w", encoding=encoding, newline="") as target,
    ):
        shutil.copyfileobj(source, target)
