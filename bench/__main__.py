"""Times Rowmill beside its peers, checks that they agree, and prints Markdown tables."""

import argparse
import json
import math
import os
import subprocess
import sys
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypeVar

from bench import ROOT, BenchError, cluster, growth, overhead, variants
from bench.data import Data
from bench.db.jobs import DATABASE_JOBS
from bench.db.race import race_database_job
from bench.job import Packaged
from bench.jobs import JOBS
from bench.measure import Cost, Meter
from bench.race import FORMATS, Race
from bench.report import DatabaseReport, Report

WORK = ROOT / "target" / "bench"
SHARED_MEMORY = Path("/dev/shm")
NAMES = [*JOBS, *DATABASE_JOBS, overhead.NAME, growth.NAME, cluster.NAME]
GROUPS = {"files": list(JOBS), "databases": list(DATABASE_JOBS)}

AnyJob = TypeVar("AnyJob", bound=Packaged)


def parse_arguments() -> argparse.Namespace:
    def path(text: str) -> Path:
        return Path(text).resolve()

    parser = argparse.ArgumentParser(prog="bench/run", description=__doc__)
    add = parser.add_argument
    add("jobs", nargs="*", metavar="JOB", help=f"{', '.join([*GROUPS, *NAMES])}; default: all")
    add("--binary", type=path, help="the rowmill to time; default: a release build, made now")
    add("--format", choices=FORMATS, help="time only this package format")
    add("--runs", type=int, default=3, help="runs of each engine; default: 3")
    add("--scale", type=float, default=1, help="TPC-H scale of the data; default: 1")
    add("--seed", type=int, default=1, help="seed of the data; default: 1")
    add("--data", type=path, default=WORK / "data", help="where inputs are kept between runs")
    add("--scratch", type=path, help="where outputs go; default: memory-backed, if possible")
    add("--cpu", action="store_true", help="count processor time, as on a busy machine")
    variant = partial(parser.add_mutually_exclusive_group().add_argument, dest="variants")
    for option, ways, words in (
        ("--history-cost", variants.HISTORY, "with history and without"),
        ("--scaling", variants.THREADS, "on one thread and on every core"),
    ):
        variant(option, action="store_const", const=ways, help=f"time file jobs {words}")
    arguments = parser.parse_intermixed_args()

    arguments.jobs = [job for name in arguments.jobs for job in GROUPS.get(name, [name])]
    if unknown := [job for job in arguments.jobs if job not in NAMES]:
        parser.error(f"no job is called {unknown[0]}; there are {', '.join(NAMES)}")
    if arguments.runs < 1:
        parser.error("--runs must be at least 1")
    if not 0.01 <= arguments.scale < math.inf:
        parser.error("--scale must be at least 0.01")
    if arguments.binary and not arguments.binary.is_file():
        parser.error(f"--binary {arguments.binary} is not a file")
    if arguments.scratch and not arguments.scratch.is_dir():
        parser.error(f"--scratch {arguments.scratch} is not a folder")
    return arguments


def build_release(*, with_cluster: bool) -> Path:
    command = ["cargo", "build", "--release", "--locked", "--bin=rowmill"]
    command += ["--message-format=json-render-diagnostics"]
    command += ["--features=cluster"] if with_cluster else []
    build = subprocess.run(command, cwd=ROOT, stdout=subprocess.PIPE)
    if build.returncode:
        sys.exit(build.returncode)
    messages = map(json.loads, build.stdout.splitlines())
    return next(Path(message["executable"]) for message in messages if message.get("executable"))


def main() -> int:
    arguments = parse_arguments()
    names = arguments.jobs or NAMES
    binary = arguments.binary or build_release(with_cluster=cluster.NAME in names)
    formats = [arguments.format] if arguments.format else FORMATS
    data = Data(arguments.data, arguments.scale, arguments.seed)
    jobs = [JOBS[name] for name in names if name in JOBS]
    database_jobs = [DATABASE_JOBS[name] for name in names if name in DATABASE_JOBS]
    if arguments.variants:
        database_jobs = []
    for job in (*jobs, *database_jobs):
        for table in job.inputs:
            data.path(table)
    packages = WORK / "packages"
    packages.mkdir(parents=True, exist_ok=True)

    place = arguments.scratch or (SHARED_MEMORY if SHARED_MEMORY.is_dir() else None)
    with (
        TemporaryDirectory(prefix="rowmill-bench-", dir=place) as folder,
        # Runs keep their history as they do by default, on a disk, but not in the user's own.
        TemporaryDirectory(prefix="state-", dir=WORK) as state,
    ):
        os.environ.update(XDG_STATE_HOME=state, ROWMILL_HISTORY=f"{state}/rowmill/history.db")
        meter, scratch = Meter(WORK, cpu=arguments.cpu), Path(folder)
        race = Race(binary, formats, arguments.runs, data, meter, packages, scratch)
        agreed = True
        if jobs and arguments.variants:
            arguments.variants.report(race, jobs)
            print()
        elif jobs:
            report = Report(formats)
            agreed = run_races(race.run, jobs, report)
            # A mean that leaves out the jobs that failed would flatter.
            if agreed:
                report.end()
            print()
        if database_jobs:
            run = partial(race_database_job, race)
            agreed &= run_races(run, database_jobs, DatabaseReport(formats))
            print()
        if overhead.NAME in names:
            files = round(overhead.FILES_AT_SCALE_1 * arguments.scale)
            overhead.Overhead(binary, meter, packages, scratch).report(files, arguments.runs)
        if growth.NAME in names:
            growth.report(binary, meter, scratch, formats, arguments.scale)
        if cluster.NAME in names:
            cluster.report(race)
    return int(not agreed)


def run_races(
    run: Callable[[AnyJob], dict[str, Cost]],
    jobs: Sequence[AnyJob],
    report: Report | DatabaseReport,
) -> bool:
    """Prints the table, and says whether every job ran and agreed."""
    agreed = True
    report.begin()
    for job in jobs:
        try:
            report.add(job, run(job))
        except BenchError as error:
            print(f"error: {job.name}: {error}", file=sys.stderr)
            agreed = False
    return agreed


if __name__ == "__main__":
    sys.exit(main())
