"""Fails unless a run of warehouse.yaml in this folder has put each sale in just one place."""

import csv
import sqlite3
import sys
from pathlib import Path


def rows(file: Path) -> int:
    with file.open(encoding="utf-8", newline="") as lines:
        return len(list(csv.DictReader(lines)))


folder = Path(sys.argv[1])
database = sqlite3.connect(folder / "out/warehouse.db")
(loaded,) = database.execute("select count(*) from fact_sales").fetchone()
set_aside = rows(folder / "out/rejects.csv") + rows(folder / "out/unknown_products.csv")
sales = rows(folder / "data/sales.csv")
if not loaded or loaded + set_aside != sales:
    sys.exit(f"of {sales} sales, {loaded} are loaded and {set_aside} are set aside")
