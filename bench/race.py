"""Runs a job in every engine, checks the results, and gives what each engine spent."""

import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import median

from bench import agree
from bench.data import Data
from bench.dtsx import Package
from bench.job import Job, Packaged
from bench.measure import Cost, Meter

FORMATS = ("dtsx", "yaml")


@dataclass(frozen=True)
class Race:
    """What all jobs in one run of the benchmark share."""

    binary: Path
    formats: Sequence[str]
    runs: int
    data: Data
    meter: Meter
    packages: Path
    scratch: Path

    def run(self, job: Job) -> dict[str, Cost]:
        """The cost of each package format and each peer."""
        self.write_packages(job)
        # The reference goes first, which also brings the inputs into the page cache.
        self._measure(job, "reference")
        reference = self.scratch / "reference"
        expected = [agree.digest(reference, table) for table in job.outputs]

        peers = ("duckdb",) if job.memory_mb else job.peers
        formats = [format_ for format_ in self.formats if job.dtsx or format_ != "dtsx"]
        race = replace(self, formats=formats)
        costs = race.take_turns(peers, lambda engine: self._measure(job, engine))
        for engine in costs:
            for table, digest in zip(job.outputs, expected, strict=True):
                ordered = table.ordered or engine in FORMATS
                if not agree.has_same_bytes(self.scratch / engine, reference, table):
                    agree.check(self.scratch / engine, table, digest, ordered=ordered)
        return costs

    def take_turns(self, peers: Sequence[str], measure: Callable[[str], Cost]) -> dict[str, Cost]:
        """The median time and the highest peak of each format and each peer."""
        costs: dict[str, list[Cost]] = {engine: [] for engine in (*self.formats, *peers)}
        # Engines take turns, so that a slow spell of the machine falls on all of them.
        for _ in range(self.runs):
            for engine, runs in costs.items():
                runs.append(measure(engine))
        return {
            engine: Cost(median(run.seconds for run in runs), max(run.peak_bytes for run in runs))
            for engine, runs in costs.items()
        }

    def write_packages(self, job: Packaged) -> None:
        if job.dtsx:
            package = Package(job.name)
            job.dtsx(package)
            (self.packages / f"{job.name}.dtsx").write_bytes(package.xml())
        (self.packages / f"{job.name}.yaml").write_text(job.yaml, encoding="utf-8")
        for name, text in job.files.items():
            (self.packages / name).write_text(text, encoding="utf-8")

    def rowmill(self, job: Packaged, format_: str, out: Path) -> list[str]:
        """The command that runs one of the job's packages."""
        command = [str(self.binary), "run", str(self.packages / f"{job.name}.{format_}")]
        return [*command, "--param", f"In={self.data.folder}", "--param", f"Out={out}"]

    def limited(self, job: Job, format_: str, out: Path) -> list[str]:
        """The same under the job's limit on memory, if it has one."""
        limit = ["--memory", f"{job.memory_mb}MB", "--temp-dir", str(out)] if job.memory_mb else []
        return [*self.rowmill(job, format_, out), *limit]

    def _measure(self, job: Job, engine: str) -> Cost:
        inputs, out = self.data.folder, self.scratch / engine
        if engine in FORMATS:
            command = self.limited(job, engine, out)
        else:
            command = [sys.executable, "-m", "bench.run_peer", engine, job.name, str(inputs)]
        return self.meter.run(command, out, times_itself=engine not in FORMATS)
