"""Runs a database job in every engine, checks the results, and gives what each engine spent."""

import shutil
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from bench import agree
from bench.data import from_query
from bench.db.databases import Database, Postgres
from bench.db.job import DatabaseJob, Psql, Python
from bench.job import Packaged
from bench.measure import Cost
from bench.race import Race
from bench.tables import Stored


def race_database_job(race: Race, job: DatabaseJob) -> dict[str, Cost]:
    """The cost of each package format and each peer, on a database that is made for the job."""
    with job.database.throwaway() as database:
        return _DatabaseRace(race, database).run(job)


@dataclass(frozen=True)
class _DatabaseRace:
    race: Race
    database: Database

    def run(self, job: DatabaseJob) -> dict[str, Cost]:
        for packaged in (job, *job.peers.values()):
            if isinstance(packaged, Packaged):
                self.race.write_packages(packaged)
        setup = [s if isinstance(s, str) else self.race.data.path(s) for s in job.setup]
        writes = any(isinstance(table, Stored) for table in job.outputs)
        expected = self._reference(job)
        checked: set[str] = set()

        def measure(engine: str) -> Cost:
            if writes or not checked:
                self.database.reset(setup)
            out = self.race.scratch / engine
            cost = self._measure(job, engine, out)
            if engine not in checked:
                checked.add(engine)
                self._check(job, engine, out, expected)
            shutil.rmtree(out)
            return cost

        return self.race.take_turns(list(job.peers), measure)

    def _reference(self, job: DatabaseJob) -> list[agree.Digest]:
        folder = self.race.scratch / "reference"
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        for table, query in zip(job.outputs, job.expected, strict=True):
            from_query(query, *job.inputs)(self.race.data, table, folder / table.file)
        return [agree.digest(folder, table) for table in job.outputs]

    def _measure(self, job: DatabaseJob, engine: str, out: Path) -> Cost:
        race, database = self.race, self.database
        match job.peers.get(engine, job):
            case Psql() as peer:
                assert isinstance(database, Postgres)
                return self._measure_psql(peer, database, out)
            case Python():
                command = [sys.executable, "-m", "bench.db.run_peer", engine, job.name]
                command += [database.target, str(race.data.folder)]
                return race.meter.run(command, out, times_itself=True)
            case packaged:
                format_ = engine if packaged is job else race.formats[0]
                command = race.rowmill(packaged, format_, out)
                command += ["--connection", f"Warehouse={database.target}"]
                return race.meter.run(command, out, times_itself=False)

    def _measure_psql(self, peer: Psql, server: Postgres, out: Path) -> Cost:
        def filled(commands: Sequence[str]) -> list[str]:
            return [command.format(In=self.race.data.folder) for command in commands]

        if peer.before:
            server.run(filled(peer.before), out.parent)
        cost = self.race.meter.run(server.psql(filled(peer.timed)), out, times_itself=False)
        if peer.after:
            server.run(filled(peer.after), out)
        return cost

    def _check(
        self, job: DatabaseJob, engine: str, out: Path, expected: Sequence[agree.Digest]
    ) -> None:
        for table, digest in zip(job.outputs, expected, strict=True):
            if isinstance(table, Stored):
                self.database.dump(table, out)
            # Only Rowmill's own packages are given bad rows.
            if not (table.rejects and engine in job.peers):
                agree.check(out, table, digest, ordered=False)
