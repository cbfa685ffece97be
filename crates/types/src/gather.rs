//! Moves rows between columns: taking, spreading, overlaying and joining end to end.

use arrow_buffer::{BooleanBuffer, BooleanBufferBuilder, NullBuffer, NullBufferBuilder};

use crate::{Blobs, Column, DataType, Layout, NO_ROW, Native, Span, Texts, TextsBuilder, Values};

/// Evaluates `$body` on the fixed-width values or the spans of a column, and wraps the resulting vector likewise.
macro_rules! rearranged {
    ($column:expr, |$values:ident| $body:expr) => {
        match $column.values() {
            Values::Int($values) => Values::from($body),
            Values::Wide($values) => Values::from($body),
            Values::Float($values) => Values::from($body),
            Values::Bytes(texts) => {
                let $values = texts.spans();
                Values::from(texts.with_spans($body))
            }
            Values::Blobs(blobs) => {
                let $values = blobs.texts.spans();
                let texts = blobs.texts.with_spans($body);
                let $values = &blobs.slots[..];
                Values::Blobs(Blobs { texts, slots: $body.into(), handles: blobs.handles.clone() })
            }
        }
    };
}

impl Column {
    /// These rows, in this order. Text is shared, not copied.
    #[must_use]
    pub fn take(&self, rows: &[u32]) -> Self {
        let values = rearranged!(self, |values| rows.iter().map(|&row| values[row as usize]).collect::<Vec<_>>());
        let valid =
            |nulls: &NullBuffer| BooleanBuffer::collect_bool(rows.len(), |at| nulls.is_valid(rows[at] as usize));
        Self::new(self.data_type(), values).with_nulls(self.nulls().map(valid).map(NullBuffer::new))
    }

    /// Like [`Self::take`], with a NULL for each [`NO_ROW`].
    #[must_use]
    pub fn take_or_null(&self, rows: &[u32]) -> Self {
        let Some(last) = self.len().checked_sub(1) else { return Self::null(self.data_type(), rows.len()) };
        let present = || rows.iter().map(|&row| last.min(row as usize));
        let values = rearranged!(self, |values| present().map(|row| values[row]).collect::<Vec<_>>());
        let valid = match self.nulls() {
            Some(nulls) => {
                BooleanBuffer::collect_bool(rows.len(), |at| rows[at] != NO_ROW && nulls.is_valid(rows[at] as usize))
            }
            None => found(rows),
        };
        Self::new(self.data_type(), values).with_nulls(Some(NullBuffer::new(valid)))
    }

    /// The first row, `len` times.
    #[must_use]
    pub fn repeat(&self, len: usize) -> Self {
        let values = rearranged!(self, |values| vec![values[0]; len]);
        Self::new(self.data_type(), values).with_nulls(self.is_null(0).then(|| NullBuffer::new_null(len)))
    }

    /// The reverse of [`Self::take`]: a column of `len` rows that has these values at `rows`. The rest hold anything.
    #[must_use]
    pub fn spread(&self, rows: &[u32], len: usize) -> Self {
        let values = rearranged!(self, |values| {
            let mut spread = vec![Default::default(); len];
            rows.iter().zip(values.iter()).for_each(|(&row, &value)| spread[row as usize] = value);
            spread
        });
        let nulls = self.nulls().map(|nulls| with_bits(None, len, rows, |at| nulls.is_valid(at)));
        Self::new(self.data_type(), values).with_nulls(nulls)
    }

    /// This column with `rows` taken from the same rows of `other`, which has the same type and length.
    #[must_use]
    pub fn overlay(&self, other: &Self, rows: &[u32]) -> Self {
        fn patch<T: Copy>(base: &[T], other: &[T], rows: &[u32]) -> Vec<T> {
            let mut patched = base.to_vec();
            rows.iter().for_each(|&row| patched[row as usize] = other[row as usize]);
            patched
        }
        let values: Values = match (self.values(), other.values()) {
            _ if rows.is_empty() => return self.clone(),
            (Values::Blobs(_), _) | (_, Values::Blobs(_)) => {
                let mut sources = vec![self; self.len()];
                rows.iter().for_each(|&row| sources[row as usize] = other);
                let rest = self.without_blobs().overlay(&other.without_blobs(), rows);
                return rest.with_blobs(|row| sources[row].blob(row).cloned());
            }
            (Values::Int(base), Values::Int(other)) => patch(base, other, rows).into(),
            (Values::Wide(base), Values::Wide(other)) => patch(base, other, rows).into(),
            (Values::Float(base), Values::Float(other)) => patch(base, other, rows).into(),
            (Values::Bytes(base), Values::Bytes(other)) if base.shares_bytes(other) => {
                base.with_spans(patch(base.spans(), other.spans(), rows)).into()
            }
            (Values::Bytes(base), Values::Bytes(other)) => {
                let mut texts = TextsBuilder::with_capacity(base.len(), base.total_len());
                let mut sources = vec![base; base.len()];
                rows.iter().for_each(|&row| sources[row as usize] = other);
                for (row, source) in sources.into_iter().enumerate() {
                    texts.append_span(source, source.spans()[row]);
                    texts.end_value();
                }
                texts.finish().into()
            }
            _ => unreachable!("an overlay of {} on {}", other.data_type(), self.data_type()),
        };
        let valid = |at: usize| !other.is_null(rows[at] as usize);
        let nulls = self.nulls().or(other.nulls()).map(|_| with_bits(self.nulls(), self.len(), rows, valid));
        Self::new(self.data_type(), values).with_nulls(nulls)
    }

    /// The same rows, holding on to no text but their own. One row that outlives its piece would otherwise pin it all.
    #[must_use]
    pub fn compact(&self) -> Self {
        match self.data_type().layout() {
            Layout::Bytes => Self::concat(self.data_type(), std::slice::from_ref(self)).unwrap_or_else(|| self.clone()),
            _ => self.clone(),
        }
    }

    /// The rows of all the parts, which have this type, or `None` if they hold more text than a column can.
    pub fn concat(data_type: DataType, parts: &[Self]) -> Option<Self> {
        fn join<T: Native>(parts: &[Column]) -> Values {
            parts.iter().filter_map(Column::slice::<T>).collect::<Vec<_>>().concat().into()
        }
        if parts.iter().any(Self::has_blobs) {
            let rest = Self::concat(data_type, &parts.iter().map(Self::without_blobs).collect::<Vec<_>>())?;
            let mut blobs = parts.iter().flat_map(|part| (0..part.len()).map(|row| part.blob(row)));
            return Some(rest.with_blobs(|_| blobs.next()?.cloned()));
        }
        let len = parts.iter().map(Self::len).sum();
        let values = match data_type.layout() {
            Layout::Int => join::<i64>(parts),
            Layout::Wide => join::<i128>(parts),
            Layout::Float => join::<f64>(parts),
            Layout::Bytes => {
                let parts = || parts.iter().filter_map(Self::texts);
                let bytes = Some(parts().map(Texts::total_len).sum()).filter(|&bytes| bytes <= Texts::MAX_BYTES)?;
                let mut joined = TextsBuilder::with_capacity(len, bytes);
                for texts in parts() {
                    texts.spans().iter().for_each(|&span: &Span| {
                        joined.append_span(texts, span);
                        joined.end_value();
                    });
                }
                joined.finish().into()
            }
        };
        let mut nulls = NullBufferBuilder::new(len);
        for part in parts {
            match part.nulls() {
                Some(part) => nulls.append_buffer(part),
                None => nulls.append_n_non_nulls(part.len()),
            }
        }
        Some(Self::new(data_type, values).with_nulls(nulls.finish()))
    }
}

/// A set bit for each row that is not [`NO_ROW`].
fn found(rows: &[u32]) -> BooleanBuffer {
    let word =
        |rows: &[u32]| rows.iter().enumerate().fold(0, |word, (bit, &row)| word | u64::from(row != NO_ROW) << bit);
    let (whole, rest) = rows.as_chunks::<64>();
    let mut words = vec![word(rest); whole.len() + 1];
    crate::vectorized!(words.iter_mut().zip(whole).for_each(|(bits, rows)| *bits = word(rows)));
    BooleanBuffer::new(words.into(), 0, rows.len())
}

/// `base`, or `len` valid rows, with the validity of each of `rows` set by its position among them.
fn with_bits(base: Option<&NullBuffer>, len: usize, rows: &[u32], valid: impl Fn(usize) -> bool) -> NullBuffer {
    let mut bits = BooleanBufferBuilder::new(len);
    match base {
        Some(base) => bits.append_buffer(base.inner()),
        None => bits.append_n(len, true),
    }
    rows.iter().enumerate().for_each(|(at, &row)| bits.set_bit(row as usize, valid(at)));
    NullBuffer::new(bits.finish())
}
