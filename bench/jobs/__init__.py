"""Every job, by name. A new job is a module here and a line below."""

from bench.jobs import cleanse, fact_load, lookup_keys, shapes, windows_feed

JOBS = {
    job.name: job
    for job in (
        fact_load.JOB,
        cleanse.JOB,
        windows_feed.JOB,
        *shapes.JOBS,
        *lookup_keys.JOBS,
    )
}
