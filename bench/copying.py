"""The job that reads one file into typed columns and writes them to another."""

from bench import dtsx, text_format
from bench.job import Job
from bench.peers import copy_to, read
from bench.tables import Input, Output


def copy(name: str, source: Input, extension: str = "csv") -> Job:
    """It has a .dtsx if SSIS has components for both files."""
    target = Output("copy", source.columns, extension=extension)

    def package(package: dtsx.Package) -> None:
        flow = package.flow("Copy")
        rows = dtsx.extract(flow, source) if source.is_workbook else dtsx.read(flow, source)[0]
        (dtsx.load if target.is_workbook else dtsx.write)(rows, target)

    in_ssis = all(table.is_flat or table.is_workbook for table in (source, target))
    return Job(
        name,
        inputs=[source],
        outputs=[target],
        dtsx=package if in_ssis else None,
        yaml=text_format.package(copy=[text_format.read(source), text_format.write(target)]),
        # DuckDB's makers do not publish its extension for workbooks on PyPI.
        peers=("polars",) if source.is_workbook or target.is_workbook else ("duckdb", "polars"),
        duckdb=copy_to(f"from {read(source)}", target),
        polars=lambda polars: [polars.sink(polars.scan(source), target)],
    )
