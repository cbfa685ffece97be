//! Runs a kernel that needs its values in memory on BLOBs, a few rows at a time.

use rowmill_diagnostic::Result;

use crate::{Blob, Column, Computed, DataType, Failure, Fault, Texts, TextsBuilder};

/// The most bytes of one row that are loaded from BLOB files, and the most that a kernel keeps of one buffer's.
pub const LOAD_LIMIT: u64 = 32 << 20;

/// Runs `kernel`, which gives the type `to`, on operands whose values are all in memory. Rows past [`LOAD_LIMIT`] fail.
pub fn with_loaded(operands: &[Column], to: DataType, kernel: impl Fn(&[Column]) -> Computed) -> Computed {
    let Some(len) = operands.iter().find(|operand| operand.has_blobs()).map(Column::len) else {
        return kernel(operands);
    };
    let size = |row: u32| operands.iter().filter_map(|operand| operand.blob(row as usize)).map(Blob::size).sum::<u64>();
    let (mut parts, mut failures, mut kept) = (vec![Column::null(to, 0)], Vec::new(), 0);
    let mut rest = (0..len as u32).peekable();
    while let Some(first) = rest.next() {
        let (mut rows, mut bytes) = (vec![first], size(first));
        while let Some(row) = rest.next_if(|&row| bytes + size(row) <= Blob::CHUNK as u64) {
            rows.push(row);
            bytes += size(row);
        }
        let failed = |fault: Fault, value: String| Computed {
            column: Column::null(to, rows.len()),
            failures: (0..rows.len()).map(|row| Failure::new(row, fault, value.clone())).collect(),
        };
        let load = || operands.iter().map(|operand| load(&operand.take(&rows))).collect::<Result<Vec<_>>>();
        let mut part = match () {
            () if bytes > LOAD_LIMIT => failed(Fault::TooLargeToLoad, format!("a value of {bytes} bytes")),
            () if kept > LOAD_LIMIT => failed(Fault::TooLargeToLoad, "what is made of one buffer's values".into()),
            () => load().map_or_else(|error| failed(Fault::LostBlob, error.message.clone()), |loaded| kernel(&loaded)),
        };
        part.failures.iter_mut().for_each(|failure| failure.row += first);
        failures.append(&mut part.failures);
        kept += part.column.texts().map_or(0, Texts::total_len) as u64;
        parts.push(part.column.compact());
    }
    Computed { column: Column::concat(to, &parts).expect("the limit is far below what a column holds"), failures }
}

fn load(column: &Column) -> Result<Column> {
    let rest = column.without_blobs();
    let Some(texts) = rest.texts().filter(|_| column.has_blobs()) else { return Ok(rest) };
    let mut loaded = TextsBuilder::default();
    for row in 0..column.len() {
        match column.blob(row) {
            Some(blob) => loaded.push(&blob.read(0, usize::MAX, column.data_type())?),
            None => loaded.push(texts.get(row)),
        }
    }
    Ok(Column::new(column.data_type(), loaded.finish()).with_nulls(column.nulls().cloned()))
}

impl Column {
    /// The same column with every value in memory. Rows past [`LOAD_LIMIT`] fail.
    pub fn loaded(&self) -> Computed {
        with_loaded(std::slice::from_ref(self), self.data_type(), |loaded| loaded[0].clone().into())
    }
}
