//! The SQL Server log provider: entries as rows of `dbo.sysssislog`, in any database.

use rowmill_db::{Appender, Link};
use rowmill_diagnostic::Result;
use rowmill_tsql::TableName;
use rowmill_types::{Cast, Column, Conventions, DataType};

use super::file::{Entry, FIELDS};

/// A column for each of [`FIELDS`].
const COLUMNS: [(&str, DataType); FIELDS.len()] = [
    ("event", DataType::WStr { length: 128 }),
    ("computer", DataType::WStr { length: 128 }),
    ("operator", DataType::WStr { length: 128 }),
    ("source", DataType::WStr { length: 1024 }),
    ("sourceid", DataType::Guid),
    ("executionid", DataType::Guid),
    ("starttime", DataType::DbTimestamp),
    ("endtime", DataType::DbTimestamp),
    ("datacode", DataType::I4),
    ("databytes", DataType::Image),
    ("message", DataType::WStr { length: 2048 }),
];

pub fn open(link: &Link) -> Result<Appender> {
    Appender::start(link, TableName(vec!["dbo".into(), "sysssislog".into()]), &COLUMNS)
}

/// The row of an entry. SSIS's table takes no NULL, so an id that is missing is all zeros.
pub fn row(entry: &Entry) -> Vec<Column> {
    let value = |(&(_, to), text): (&(&str, DataType), &&str)| {
        let value = Cast::new(to, Conventions::SSIS).apply(&Column::text(&text.replace('\0', "\\0"))).column;
        if value.is_null(0) || to == DataType::Image { Column::zeros(to, 1) } else { value }
    };
    COLUMNS.iter().zip(entry).map(value).collect()
}
