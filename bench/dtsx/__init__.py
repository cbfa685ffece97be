"""Builds .dtsx packages in the shape that the SSIS designer saves."""

from bench.dtsx.components import convert, derive, fill_cache, look_up, read, split, write
from bench.dtsx.package import Package

__all__ = ["Package", "convert", "derive", "fill_cache", "look_up", "read", "split", "write"]
