//! The rows of a result, kept to be looked at.

use rowmill_db::{Described, Receiver, Rows};
use rowmill_diagnostic::Result;
use rowmill_types::{Cast, Column, Conventions, DataType, Failure, Printer};

/// A receiver that keeps all that it is given.
#[derive(Debug, Default)]
pub struct Answer {
    /// The columns.
    pub columns: Vec<Described>,
    /// The rows, as they came.
    pub batches: Vec<Rows>,
}

impl Receiver for Answer {
    fn begin(&mut self, columns: &[Described]) -> Result<()> {
        self.columns = columns.to_vec();
        Ok(())
    }

    fn take(&mut self, rows: Rows) -> Result<()> {
        self.batches.push(rows);
        Ok(())
    }
}

impl Answer {
    /// One column's values as this type, cast as a .dtsx would.
    pub fn column(&self, position: usize, data_type: DataType) -> Result<Column, Failure> {
        let cast = Cast::new(data_type, Conventions::SSIS);
        let parts = self.batches.iter().map(|rows| cast.apply(&rows.columns[position]).clean());
        Ok(Column::concat(data_type, &parts.collect::<Result<Vec<_>, _>>()?).expect("a result of modest size"))
    }

    /// A line for each row, as in `7|Oslo|NULL|2027-01-02T10:30:00`. A value prints as its column's type if it is one.
    pub fn lines(&self) -> Vec<String> {
        let cell = |column: &Column, described: &Described, row: usize| {
            let value = column.take(&[row as u32]);
            let cast = |data_type| Cast::new(data_type, Conventions::CONVENTIONAL).apply(&value).clean().ok();
            let typed = described.data_type.and_then(cast).unwrap_or_else(|| value.clone());
            Printer::new(Conventions::CONVENTIONAL).string(&typed, 0).unwrap_or_else(|| "NULL".to_owned())
        };
        let line = |rows: &Rows, row| {
            let cells = rows.columns.iter().zip(&self.columns).map(|(column, described)| cell(column, described, row));
            cells.collect::<Vec<_>>().join("|")
        };
        self.batches.iter().flat_map(|rows| (0..rows.len).map(move |row| line(rows, row))).collect()
    }
}
