"""Runs one Python peer of a database job in the current folder, and prints the seconds it took.

usage: python -m bench.db.run_peer PEER JOB TARGET INPUT_FOLDER
"""

import sys
from importlib import import_module
from pathlib import Path

from bench.db.job import Python
from bench.db.jobs import DATABASE_JOBS
from bench.measure import time_itself


def main() -> None:
    name, job, target, inputs = sys.argv[1:]
    peer = DATABASE_JOBS[job].peers[name]
    assert isinstance(peer, Python)
    for module in peer.modules:
        # A lazy module is loaded by the first look inside it.
        vars(import_module(module))
    time_itself(lambda: peer.work(target, Path(inputs)))


if __name__ == "__main__":
    main()
