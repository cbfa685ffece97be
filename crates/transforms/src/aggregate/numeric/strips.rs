//! Turns keys into strips that order as they do, and cells into strips, and both back.

use rowmill_types::{BooleanBuffer, Column, DataType, Layout, NullBuffer, Values, from_ordered_bits, ordered_bits};

use super::sheet::Strip;

/// The strips of a cell.
pub const PER_CELL: usize = 2;

/// The strips of a key, if equal keys of this type have only one form, and that of a fixed size.
pub fn per_key(key: DataType) -> Option<usize> {
    match (key, key.layout()) {
        (DataType::DbTimestampOffset { .. }, _) | (_, Layout::Bytes) => None,
        (_, Layout::Int | Layout::Float) => Some(2),
        (_, Layout::Wide) => Some(3),
    }
}

/// The bits to flip in a wide value for both its halves to order as signed numbers.
fn flip(key: DataType) -> i128 {
    (i128::from(key == DataType::Guid) << 127) | (1 << 63)
}

/// Adds a strip for whether there is a value, and those for the value.
pub fn add_key(column: &Column, strips: &mut Vec<Strip>) {
    let mut column = column.clone();
    strips.push(column.nulls().map_or(Strip::Same(1), |nulls| Strip::Each(nulls.iter().map(i64::from).collect())));
    if let Some(nulls) = column.nulls() {
        // NULLs may hold any values, and must hold the same.
        let rows: Vec<u32> = (!nulls.inner()).set_indices().map(|row| row as u32).collect();
        column = column.overlay(&Column::zeros(column.data_type(), column.len()), &rows);
    }
    match column.values() {
        Values::Int(values) => strips.push(Strip::Each(values.to_vec())),
        Values::Float(values) => strips.push(Strip::of(values.iter().map(|&value| ordered_bits(value)))),
        Values::Wide(values) => {
            let flip = flip(column.data_type());
            strips.extend([64, 0].map(|shift| Strip::of(values.iter().map(|value| ((value ^ flip) >> shift) as i64))));
        }
        Values::Bytes(_) | Values::Blobs(_) => {}
    }
}

fn next(strips: &mut impl Iterator<Item = Strip>) -> Strip {
    strips.next().unwrap_or(Strip::Same(0))
}

/// The key column that the next strips hold.
pub fn key(key: DataType, len: usize, strips: &mut impl Iterator<Item = Strip>) -> Column {
    let nulls = match next(strips) {
        Strip::Same(1) => None,
        present => Some(NullBuffer::new(BooleanBuffer::collect_bool(len, |row| present.get(row) == 1))),
    };
    let values = next(strips).into_vec(len);
    let values: Values = match key.layout() {
        Layout::Float => Vec::from_iter(values.into_iter().map(from_ordered_bits)).into(),
        Layout::Wide => {
            let whole = |(high, low): (i64, i64)| (i128::from(high) << 64 | i128::from(low as u64)) ^ flip(key);
            Vec::from_iter(values.into_iter().zip(next(strips).into_vec(len)).map(whole)).into()
        }
        Layout::Int | Layout::Bytes => values.into(),
    };
    Column::new(key, values).with_nulls(nulls)
}

/// Adds the cells' low halves as signed numbers, and then the rest, which is thus zero for a small cell of any sign.
pub fn add_cells(cells: &[i128], strips: &mut Vec<Strip>) {
    strips.push(Strip::of(cells.iter().map(|&cell| cell as i64)));
    strips.push(Strip::of(cells.iter().map(|&cell| (cell.wrapping_sub((cell as i64).into()) >> 64) as i64)));
}

/// The cells that the next strips hold.
pub fn cells(len: usize, strips: &mut impl Iterator<Item = Strip>) -> Vec<i128> {
    let (low, high) = (next(strips), next(strips));
    (0..len).map(|row| (i128::from(high.get(row)) << 64).wrapping_add(low.get(row).into())).collect()
}
