"""Runs one Python peer of a database job in the current folder, and prints the seconds it took.

usage: python -m bench.db.run_peer PEER JOB TARGET INPUT_FOLDER
"""

import sys
from importlib import import_module
from pathlib import Path
from time import perf_counter

from bench.db.job import Python
from bench.db.jobs import DATABASE_JOBS


def main() -> None:
    name, job, target, inputs = sys.argv[1:]
    peer = DATABASE_JOBS[job].peers[name]
    assert isinstance(peer, Python)
    for module in peer.modules:
        # A lazy module is loaded by the first look inside it.
        vars(import_module(module))
    began = perf_counter()
    peer.work(target, Path(inputs))
    print(perf_counter() - began)


if __name__ == "__main__":
    main()
