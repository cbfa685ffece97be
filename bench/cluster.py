"""What a cluster costs: two workers of one thread beside one run of two, and a unit by itself."""

import os
import secrets
import shutil
import socket
import subprocess
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from statistics import median

from bench import ROOT, BenchError
from bench.jobs import JOBS
from bench.lazy import pl
from bench.race import Race

NAME = "cluster"
JOB = JOBS["columnstore"]
# So many times its input takes about ten seconds on two cores.
_COPIES = 12
_UNITS = 100
_ROWS = "id\n" + "".join(f"{row}\n" for row in range(1000, 1000 + 20 * _UNITS))
_SMALL = """\
rowmill: 1
flow:
  - read_csv: { path: small.csv, columns: { id: int32 } }
  - write_csv: out/small.csv
"""


def report(race: Race) -> None:
    """Prints medians. The server and the workers share this machine with the run."""
    folder = race.scratch / NAME
    (folder / "in").mkdir(parents=True)
    (source,) = JOB.inputs
    for copy in range(_COPIES):
        (folder / "in" / f"{copy:02}.csv").symlink_to(race.data.path(source))
    package = JOB.yaml.replace(race.data.path(source).name, "*.csv")
    (folder / "large.yaml").write_text(package, encoding="utf-8")
    (folder / "small.yaml").write_text(_SMALL, encoding="utf-8")
    (folder / "small.csv").write_text(_ROWS, encoding="utf-8")

    def timed(*arguments: str) -> float:
        shutil.rmtree(folder / "out", ignore_errors=True)
        start = time.perf_counter()
        subprocess.run([race.binary, "run", "--quiet", *arguments], cwd=folder, check=True)
        return time.perf_counter() - start

    def digest() -> tuple[int, int]:
        rows = pl.scan_parquet(folder / "out").select(pl.len(), pl.struct(pl.all()).hash().sum())
        count, total = rows.collect(engine="streaming").row(0)
        return count, total

    with _cluster(race.binary, folder) as address:
        large, on = ["large.yaml", "--param=In=in", "--param=Out=out"], f"--on={address}"
        ways = [[*large, "--threads=2"], [*large, on, "--slices=2"]]
        seconds: list[list[float]] = [[], []]
        digests = set()
        for run in range(race.runs):
            for own, way in zip(seconds, ways, strict=True):
                own.append(timed(*way))
                digests |= {digest()} if run == 0 else set()
        if len(digests) != 1:
            raise BenchError("the slices wrote other rows than the local run")
        here, there = map(median, seconds)
        print(f"One local run on two threads: {here:.2f} s")
        print(f"Two workers of one thread: {there:.2f} s, {there / here:.2f}x")

        def small(*more: str) -> float:
            return median(timed("small.yaml", *more) for _ in range(3 * race.runs))

        local, whole = small(), small(on)
        print(f"A small package, here and as a unit: {local * 1e3:.0f} ms, {whole * 1e3:.0f} ms")
        many = median(timed("small.yaml", on, f"--slices={_UNITS}") for _ in range(race.runs))
        if len(list((folder / "out").iterdir())) != _UNITS:
            raise BenchError(f"there are not {_UNITS} parts")
        each = (many - whole) * 2 / _UNITS
        print(f"Each of {_UNITS} small slices, on one of two workers: {each * 1e3:.0f} ms")


@contextmanager
def _cluster(binary: Path, folder: Path) -> Iterator[str]:
    """A development server on loopback, and two workers."""
    installed = f"{ROOT}/target/servers-temporal/bin{os.pathsep}{os.environ['PATH']}"
    if not (temporal := shutil.which("temporal", path=installed)):
        raise BenchError("Temporal's command line is missing: scripts/with-servers true gets it")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    address = f"127.0.0.1:{port}"
    os.environ["ROWMILL_CLUSTER_KEY"] = secrets.token_hex(32)
    with ExitStack() as stack:

        def start(name: str, ready: str, *command: str | Path) -> None:
            log = folder / f"{name}.log"
            output = stack.enter_context(log.open("w"))
            process = subprocess.Popen(command, cwd=folder, stdout=output, stderr=output)
            stack.callback(process.wait)
            stack.callback(process.kill)
            while ready not in (said := log.read_text()):
                if process.poll() is not None:
                    raise BenchError(f"the {name} did not start:\n{said}")
                time.sleep(0.1)

        server = ["server", "start-dev", "--headless", "--ip=127.0.0.1", f"--port={port}"]
        start("server", f":{port}", temporal, *server)
        for name in ("first worker", "second worker"):
            start(name, "Working on", binary, "worker", f"--temporal={address}", "--threads=1")
        yield f"temporal://{address}"
