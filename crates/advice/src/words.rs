//! Figures and names, as advice writes them.

pub use rowmill_diagnostic::words::{count as number, size};
use rowmill_model::{Rowset, RowsetAccess};

/// A number with its noun, as in `1 row` and `1,024 rows`.
pub fn counted(count: usize, noun: &str) -> String {
    rowmill_diagnostic::words::counted(count as u64, noun)
}

/// The first few of some names.
pub fn listed<S: AsRef<str>>(names: impl IntoIterator<Item = S>) -> String {
    const MOST: usize = 8;
    let names = Vec::from_iter(names.into_iter().map(|name| format!("`{}`", name.as_ref())));
    match names.split_at_checked(MOST) {
        Some((first, rest)) if !rest.is_empty() => format!("{} and {} more", first.join(", "), rest.len()),
        _ => names.join(", "),
    }
}

/// What to call the table of a rowset. A variable's value may be a secret, and a query may hold one.
pub fn table(rowset: &Rowset) -> String {
    match rowset.access {
        RowsetAccess::Table => format!("`{}`", rowset.table),
        RowsetAccess::TableVariable => format!("the table named by `{}`", rowset.table_variable),
        RowsetAccess::Query | RowsetAccess::QueryVariable => "the table of its query".to_owned(),
    }
}
