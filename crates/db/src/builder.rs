//! Collects decoded values straight into a column.

use rowmill_types::{Column, DataType, Layout, NullBuffer, TextsBuilder};

/// A column in the making. Only the method for its type's [`Layout`] may be used.
pub struct ColumnBuilder {
    data_type: DataType,
    ints: Vec<i64>,
    wides: Vec<i128>,
    floats: Vec<f64>,
    texts: TextsBuilder,
    len: usize,
    nulls: Vec<u32>,
}

impl ColumnBuilder {
    /// A builder with no rows.
    pub fn new(data_type: DataType) -> Self {
        let (ints, wides, floats, texts, nulls) = Default::default();
        Self { data_type, ints, wides, floats, texts, len: 0, nulls }
    }

    /// Its type.
    pub fn data_type(&self) -> DataType {
        self.data_type
    }

    /// Adds a value of [`Layout::Int`].
    #[inline]
    pub fn int(&mut self, value: i64) {
        self.ints.push(value);
        self.len += 1;
    }

    /// Adds a value of [`Layout::Wide`], or an exact number of either layout that fits the type.
    #[inline]
    pub fn wide(&mut self, value: i128) {
        match self.data_type.layout() {
            Layout::Wide => self.wides.push(value),
            _ => self.ints.push(value as i64),
        }
        self.len += 1;
    }

    /// Adds a value of [`Layout::Float`].
    #[inline]
    pub fn float(&mut self, value: f64) {
        self.floats.push(value);
        self.len += 1;
    }

    /// Adds binary bytes, or text, which must be UTF-8.
    #[inline]
    pub fn bytes(&mut self, value: &[u8]) {
        self.texts.push(value);
        self.len += 1;
    }

    /// Adds a NULL.
    pub fn null(&mut self) {
        self.nulls.push(self.len as u32);
        match self.data_type.layout() {
            Layout::Int | Layout::Wide => self.wide(0),
            Layout::Float => self.float(0.0),
            Layout::Bytes => self.bytes(&[]),
        }
    }

    /// The rows so far. It is then empty, with room for as many again.
    pub fn finish(&mut self) -> Column {
        fn take<T>(values: &mut Vec<T>) -> Vec<T> {
            std::mem::replace(values, Vec::with_capacity(values.len() + values.len() / 8))
        }
        let (data_type, len) = (self.data_type, std::mem::take(&mut self.len));
        let column = match data_type.layout() {
            Layout::Int => Column::new(data_type, take(&mut self.ints)),
            Layout::Wide => Column::new(data_type, take(&mut self.wides)),
            Layout::Float => Column::new(data_type, take(&mut self.floats)),
            Layout::Bytes => {
                let next = TextsBuilder::with_capacity(len + len / 8, self.texts.total_len() / 8 * 9);
                Column::new(data_type, std::mem::replace(&mut self.texts, next).finish())
            }
        };
        if self.nulls.is_empty() {
            return column;
        }
        let mut valid = vec![true; len];
        self.nulls.drain(..).for_each(|row| valid[row as usize] = false);
        column.with_nulls(Some(NullBuffer::from(valid)))
    }
}
