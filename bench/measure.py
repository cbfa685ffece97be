"""Measures one run of one command."""

import shlex
import shutil
import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from time import perf_counter, process_time

from bench import BenchError


@dataclass(frozen=True)
class Cost:
    seconds: float
    peak_bytes: int


def time_itself(work: Callable[[], object]) -> None:
    """Does the work, and prints what a `Meter` reads from a command that times itself."""
    began, busy = perf_counter(), process_time()
    work()
    print(perf_counter() - began, process_time() - busy)


class Meter:
    """Runs commands under `meter.c`, which it compiles into `folder`.

    With `cpu`, its seconds are those that all the command's threads spent on a processor.
    """

    def __init__(self, folder: Path, *, cpu: bool) -> None:
        self._cpu = cpu
        self._program = folder / "meter"
        source = Path(__file__).with_name("meter.c")
        subprocess.run(["cc", "-O", "-o", self._program, source], check=True)

    def run(self, command: list[str], folder: Path, *, times_itself: bool, given: str = "") -> Cost:
        """Runs the command in `folder`, which is emptied first."""
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        done = subprocess.run(
            [self._program, *command],
            cwd=folder,
            input=given,
            capture_output=True,
            text=True,
            errors="replace",
        )
        if done.returncode:
            raise BenchError(f"{shlex.join(command)} exited with {done.returncode}\n{done.stderr}")
        *words, peak_bytes = done.stdout.split()
        wall, cpu = words[-4:-2] if times_itself else words[-2:]
        return Cost(float(cpu if self._cpu else wall), int(peak_bytes))
