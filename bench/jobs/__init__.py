"""Every job, by name. A new job is a module here and a line below."""

from bench.jobs import (
    cleanse,
    columnstore,
    distinct,
    fact_load,
    feeds,
    fixed_width,
    functions,
    group_unique,
    half_errors,
    lookup_keys,
    merge_join,
    names,
    pivots,
    script,
    shapes,
    skewed_keys,
    sort,
    ten_lookups,
    union_aggregate,
    windows_feed,
)

JOBS = {
    job.name: job
    for job in (
        fact_load.JOB,
        cleanse.JOB,
        windows_feed.JOB,
        ten_lookups.JOB,
        union_aggregate.JOB,
        group_unique.JOB,
        skewed_keys.JOB,
        *names.JOBS,
        *pivots.JOBS,
        distinct.JOB,
        functions.JOB,
        *sort.JOBS,
        merge_join.JOB,
        columnstore.JOB,
        *feeds.JOBS,
        script.JOB,
        *shapes.JOBS,
        fixed_width.JOB,
        half_errors.JOB,
        *lookup_keys.JOBS,
    )
}
