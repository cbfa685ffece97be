"""Every database job, by name."""

from bench.db.jobs import by_key, dimension, extract, load

DATABASE_JOBS = {job.name: job for job in (*load.JOBS, *extract.JOBS, *by_key.JOBS, dimension.JOB)}
