"""Prints results as Markdown tables, a row at a time."""

from collections.abc import Mapping, Sequence
from statistics import geometric_mean

from bench.job import Packaged
from bench.measure import Cost
from bench.peers import PEERS

_TITLES = {"dtsx": ".dtsx", "yaml": "YAML", "duckdb": "DuckDB", "polars": "Polars"}


class Report:
    """A ratio is the faster peer's time over Rowmill's."""

    def __init__(self, formats: Sequence[str]) -> None:
        self._engines = (*formats, *PEERS)
        self._ratios: dict[str, list[float]] = {format_: [] for format_ in formats}

    def begin(self) -> None:
        titles = [f"Rowmill, {_TITLES[format_]}" for format_ in self._ratios]
        titles += [_TITLES[peer] for peer in PEERS]
        titles += [f"Ratio, {_TITLES[format_]}" for format_ in self._ratios]
        row("Job", *titles)
        row("---", *("---:" for _ in titles))

    def add(self, job: Packaged, costs: Mapping[str, Cost]) -> None:
        peers = [costs[peer].seconds for peer in PEERS if peer in costs]
        ratios = {f: min(peers) / costs[f].seconds for f in self._ratios if peers and f in costs}
        if all(table.is_flat for table in job.outputs):
            for format_, ratio in ratios.items():
                self._ratios[format_].append(ratio)
        row(
            f"`{job.name}`",
            *(_cost(costs[engine]) if engine in costs else "" for engine in self._engines),
            *(f"{ratios[format_]:.2f}x" if format_ in ratios else "" for format_ in self._ratios),
        )

    def end(self) -> None:
        means = (
            f"**{geometric_mean(own):.2f}x** of {len(own)}" if own else ""
            for own in self._ratios.values()
        )
        row("Geometric mean of those that end in flat files", *("" for _ in self._engines), *means)


class DatabaseReport:
    """Peers differ by job, so each engine has a row. A ratio is its time over Rowmill's."""

    def __init__(self, formats: Sequence[str]) -> None:
        self._formats = formats

    def begin(self) -> None:
        titles = ["Time and memory", *(f"Ratio, {_TITLES[format_]}" for format_ in self._formats)]
        row("Job", "Engine", *titles)
        row("---", "---", *("---:" for _ in titles))

    def add(self, job: Packaged, costs: Mapping[str, Cost]) -> None:
        for number, (engine, cost) in enumerate(costs.items()):
            title = f"`{engine}`"
            ratios = [f"{cost.seconds / costs[format_].seconds:.2f}x" for format_ in self._formats]
            if engine in self._formats:
                title, ratios = f"Rowmill, {_TITLES[engine]}", ["" for _ in ratios]
            row("" if number else f"`{job.name}`", title, _cost(cost), *ratios)


def _cost(cost: Cost) -> str:
    return f"{cost.seconds:.2f} s, {cost.peak_bytes / 2**20:,.0f} MB"


def row(*cells: str) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)
