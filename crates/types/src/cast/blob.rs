//! Casts of values that lie in files, which load no more of them than they need.

use crate::{Blob, Cast, CodePage, Column, Computed, DataType, Fault, with_loaded};

/// Casts a column that has such values.
pub fn cast(column: &Column, cast: &Cast) -> Computed {
    let (from, to) = (column.data_type(), cast.to);
    let code_page = to.code_page().unwrap_or(CodePage::UTF_16);
    // A value that cannot be measured is loaded, which reports why.
    let stays = |blob: &&Blob| {
        let mapped = || code_page.is_unicode() || matches!(blob.measure(code_page), Ok((_, None)));
        to.is_blob() && from.is_text() == to.is_text() && mapped()
    };
    let staying: Vec<Option<&Blob>> = (0..column.len()).map(|row| column.blob(row).filter(stays)).collect();
    // A character has at most four bytes, so this many are sure to be too long. Text for bytes is parsed, not cut.
    let cut = to.length().filter(|&length| length != DataType::UNLIMITED && (to.is_text() || from.is_binary()));
    let needed = cut.map_or(u64::MAX, |length| 4 * (u64::from(length) + 2));
    let to_load = |row| column.blob(row).filter(|_| staying[row].is_none()).map(|blob| blob.head(needed));
    let mut result = with_loaded(&[column.without_blobs().with_blobs(to_load)], to, |loaded| cast.apply(&loaded[0]));
    for failure in &mut result.failures {
        let headed = column.blob(failure.row as usize).filter(|blob| blob.size() > needed);
        if let (Fault::TooLong(length, _), Some(blob)) = (&mut failure.fault, headed) {
            let whole = match (from.is_text(), to.is_text()) {
                (true, _) => blob.measure(code_page).map_or(blob.size(), |(units, _)| units),
                (false, hexadecimal) => blob.size() << u8::from(hexadecimal),
            };
            *length = whole.try_into().unwrap_or(u32::MAX);
        }
    }
    Computed { column: result.column.with_blobs(|row| staying[row].cloned()), ..result }
}
