//! Finds and reports the first repeated key of a cache.

use std::sync::Arc;

use rowmill_diagnostic::{Diagnostic, Result};
use rowmill_flow::{Store, Tuning, Workspace};
use rowmill_host::Cache;
use rowmill_types::{Column, DataType};

use super::keys::{encode, part_and_row, position, quote};
use crate::sorter::{Sorted, Sorter, Ties, Work};

/// A repeated key in these columns is an error if `strict`, and else a warning, given once.
pub fn check_duplicates(
    cache: &Cache,
    keys: &[usize],
    strict: bool,
    workspace: &Arc<Workspace>,
    tuning: &Tuning,
    warn: &dyn Fn(Diagnostic),
) -> Result<()> {
    let find = || match cache.columns().zip(cache.index(keys, &workspace.memory)) {
        Some((columns, index)) => Ok(index.keys.first_duplicate().map(|row| quote(columns, keys, row as usize))),
        None => by_sorting(cache, keys, workspace, tuning),
    };
    let (Some(key), new) = cache.duplicate(keys, find)? else { return Ok(()) };
    let message = format!("the reference has several rows with the key {key}");
    if strict || cache.unique {
        return Err(Diagnostic::error("duplicate-key", message).help("make the key unique, or allow duplicates"));
    } else if new {
        warn(Diagnostic::warning("duplicate-key", message).help("a lookup finds the first of them"));
    }
    Ok(())
}

/// The key of the first row whose key an earlier row has too.
fn by_sorting(cache: &Cache, keys: &[usize], workspace: &Arc<Workspace>, tuning: &Tuning) -> Result<Option<String>> {
    let sorter = Sorter::new([DataType::I8], Ties::Keep, Arc::new(Store::new(workspace)), 1, tuning);
    let (mut parts, mut previous, mut first) = (0..cache.parts(), Vec::new(), None);
    loop {
        match sorter.work() {
            Work::Chore(chore) => chore()?,
            Work::Starved => match parts.next() {
                Some(part) => {
                    let columns = cache.part(part)?;
                    let encoded = encode(keys.iter().map(|&key| &columns[key]));
                    let positions: Vec<i64> = (0..encoded.len()).map(|row| position(part, row) as i64).collect();
                    sorter.push(sorter.pack(encoded, [Column::new(DataType::I8, positions)])?);
                }
                None => sorter.end(),
            },
            Work::Rows(rows) => {
                let Sorted { keys, columns } = rows()?;
                for (key, &position) in keys.iter().zip(columns[0].slice::<i64>().unwrap_or_default()) {
                    if key == previous {
                        first = Some(first.map_or(position, |first| position.min(first)));
                    } else {
                        key.clone_into(&mut previous);
                    }
                }
            }
            Work::Done => break,
        }
    }
    let Some((part, row)) = first.map(|first| part_and_row(first as u64)) else { return Ok(None) };
    Ok(Some(quote(&cache.part(part)?, keys, row as usize)))
}
