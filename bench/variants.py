"""Rowmill against itself: each job run in several ways, such as on one thread and on all."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from statistics import median

from bench.job import Job
from bench.race import Race
from bench.report import row


@dataclass(frozen=True)
class Variants:
    # The further arguments of each way to run, and its standard input.
    ways: Mapping[str, tuple[Sequence[str], str]]
    # Words a time beside that of the first way.
    compare: Callable[[float, float], str]

    def report(self, race: Race, jobs: Sequence[Job]) -> None:
        """Prints a table of median times."""
        row("Job", *self.ways)
        row("---", *("---:" for _ in self.ways))
        for job in jobs:
            first, *others = self._times(race, job)
            costs = (f"{own:.3f} s, {self.compare(own, first)}" for own in others)
            row(f"`{job.name}`", f"{first:.3f} s", *costs)

    def _times(self, race: Race, job: Job) -> list[float]:
        race.write_packages(job)
        out = race.scratch / "variant"
        command = race.limited(job, race.formats[-1] if job.dtsx else "yaml", out)
        # The first run brings the inputs into the page cache.
        race.meter.run(command, out, times_itself=False)
        times: dict[str, list[float]] = {way: [] for way in self.ways}
        for _ in range(race.runs):
            for way, (arguments, given) in self.ways.items():
                cost = race.meter.run([*command, *arguments], out, times_itself=False, given=given)
                times[way].append(cost.seconds)
        return [median(own) for own in times.values()]


HISTORY = Variants(
    {
        "No history": (["--no-history"], ""),
        "Default": ([], ""),
        "Followed live": (["--stream"], "{}\n"),
    },
    lambda own, first: f"{own / first - 1:+.1%}",
)
THREADS = Variants(
    {"One thread": (["--threads", "1"], ""), "Every core": ([], "")},
    lambda own, first: f"{first / own:.2f}x",
)
