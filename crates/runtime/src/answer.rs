//! The result of a query, kept in memory.

use rowmill_db::{Described, Receiver, Rows, from_server};
use rowmill_diagnostic::{Diagnostic, Result};
use rowmill_types::{Column, DataType, Rounding};

/// A receiver that keeps the first rows of a result.
pub struct Answer {
    /// Its columns. With none, no result came.
    pub columns: Vec<Described>,
    /// The number of rows that it has kept.
    pub len: usize,
    batches: Vec<Rows>,
    most: usize,
}

impl Answer {
    pub fn up_to(most: usize) -> Self {
        Self { columns: Vec::new(), len: 0, batches: Vec::new(), most }
    }

    /// A column in its own type, or else in the narrowest that holds all its values.
    pub fn column(&self, position: usize) -> Result<Column> {
        let parts = || self.batches.iter().filter_map(|rows| rows.columns.get(position));
        let as_type = |to: DataType| {
            let cast = parts().map(|part| from_server(part, to, Rounding::HalfAway).clean().ok());
            Column::concat(to, &cast.collect::<Option<Vec<_>>>()?)
        };
        let mut found = parts().map(Column::data_type).filter(|&own| own != DataType::Null);
        let common = found.next().and_then(|first| found.try_fold(first, DataType::widen));
        let described = self.columns.get(position).and_then(|column| column.data_type);
        [described, common, Some(DataType::STRING)].into_iter().flatten().find_map(as_type).ok_or_else(|| {
            Diagnostic::error("limit", format!("column {position} of the result is too large to keep in memory"))
                .help("read it in a data flow")
        })
    }

    /// Every column, after its name.
    pub fn named_columns(&self) -> Result<Vec<(String, Column)>> {
        self.columns.iter().enumerate().map(|(at, column)| Ok((column.name.clone(), self.column(at)?))).collect()
    }
}

impl Receiver for Answer {
    fn begin(&mut self, columns: &[Described]) -> Result<()> {
        self.columns = columns.to_vec();
        Ok(())
    }

    fn take(&mut self, rows: Rows) -> Result<()> {
        let kept = rows.len.min(self.most - self.len);
        self.batches.extend((kept > 0).then(|| rows.take(&(0..kept as u32).collect::<Vec<_>>())));
        self.len += kept;
        Ok(())
    }
}
