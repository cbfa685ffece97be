//! A column: typed, shared and immutable values, some of which may be NULL.

use std::sync::Arc;

use arrow_buffer::{ArrowNativeType, NullBuffer, ScalarBuffer};

use crate::{Blobs, DataType, Layout, Span, Texts};

/// A column's values, in the [`Layout`] of its type.
#[derive(Debug, Clone)]
pub enum Values {
    /// [`Layout::Int`].
    Int(ScalarBuffer<i64>),
    /// [`Layout::Wide`].
    Wide(ScalarBuffer<i128>),
    /// [`Layout::Float`].
    Float(ScalarBuffer<f64>),
    /// [`Layout::Bytes`].
    Bytes(Texts),
    /// [`Layout::Bytes`] of a BLOB type, where some values lie in files.
    Blobs(Blobs),
}

/// What a layout of fixed width holds: `i64`, `i128` or `f64`.
pub trait Native: ArrowNativeType {
    /// These values as a column's.
    fn wrap(values: Vec<Self>) -> Values;
    /// A column's values, if they have this layout.
    fn view(values: &Values) -> Option<&[Self]>;
}

macro_rules! native {
    ($($native:ty => $variant:ident),*) => {$(
        impl Native for $native {
            fn wrap(values: Vec<Self>) -> Values {
                Values::$variant(values.into())
            }

            #[inline]
            fn view(values: &Values) -> Option<&[Self]> {
                if let Values::$variant(values) = values { Some(values) } else { None }
            }
        }
    )*};
}
native!(i64 => Int, i128 => Wide, f64 => Float);

impl<T: Native> From<Vec<T>> for Values {
    fn from(values: Vec<T>) -> Self {
        T::wrap(values)
    }
}

impl From<Texts> for Values {
    fn from(texts: Texts) -> Self {
        Self::Bytes(texts)
    }
}

impl Values {
    #[inline]
    fn layout_and_len(&self) -> (Layout, usize) {
        match self {
            Self::Int(values) => (Layout::Int, values.len()),
            Self::Wide(values) => (Layout::Wide, values.len()),
            Self::Float(values) => (Layout::Float, values.len()),
            Self::Bytes(texts) | Self::Blobs(Blobs { texts, .. }) => (Layout::Bytes, texts.len()),
        }
    }
}

/// Values of one type. Cloning shares them.
///
/// A NULL row still holds some value of the type, so kernels can run over every row without looking at the NULLs.
#[derive(Debug, Clone)]
pub struct Column {
    data_type: DataType,
    values: Values,
    nulls: Option<NullBuffer>,
}

impl Column {
    /// A column without NULLs. The values must have the type's layout.
    pub fn new(data_type: DataType, values: impl Into<Values>) -> Self {
        let values = values.into();
        debug_assert_eq!(values.layout_and_len().0, data_type.layout(), "the layout of {data_type}");
        Self { data_type, values, nulls: None }
    }

    /// `len` rows of zero, false, empty text or SSIS's zero date.
    pub fn zeros(data_type: DataType, len: usize) -> Self {
        let zero = crate::calendar::zero(data_type);
        match data_type.layout() {
            Layout::Int => Self::new(data_type, vec![zero as i64; len]),
            Layout::Wide => Self::new(data_type, vec![zero; len]),
            Layout::Float => Self::new(data_type, vec![0.0; len]),
            Layout::Bytes => Self::new(data_type, Texts::new(Vec::new(), vec![Span::default(); len], true)),
        }
    }

    /// `len` NULLs.
    pub fn null(data_type: DataType, len: usize) -> Self {
        Self::zeros(data_type, len).with_nulls(Some(NullBuffer::new_null(len)))
    }

    /// One row of text.
    pub fn text(text: &str) -> Self {
        Self::new(DataType::STRING, Texts::from_iter([text]))
    }

    /// One row of a type with the [`Layout::Int`] layout.
    pub fn int(data_type: DataType, value: i64) -> Self {
        Self::new(data_type, vec![value])
    }

    /// The same values with these NULLs in place of the present ones.
    #[must_use]
    pub fn with_nulls(self, nulls: Option<NullBuffer>) -> Self {
        debug_assert!(nulls.as_ref().is_none_or(|nulls| nulls.len() == self.len()));
        Self { nulls: nulls.filter(|nulls| nulls.null_count() > 0), ..self }
    }

    /// The same values under another type of the same layout, which the caller knows to hold them.
    #[must_use]
    pub fn retyped(&self, data_type: DataType) -> Self {
        Self::new(data_type, self.values.clone()).with_nulls(self.nulls.clone())
    }

    /// The same as a key: an instant loses its offset, so that it is one key however it was written.
    pub fn as_key(&self) -> Self {
        let (DataType::DbTimestampOffset { .. }, Some(values)) = (self.data_type, self.slice::<i128>()) else {
            return self.clone();
        };
        let in_utc: Vec<i128> =
            values.iter().map(|&value| crate::calendar::zoned(crate::calendar::unzoned(value).0, 0)).collect();
        Self::new(self.data_type, in_utc).with_nulls(self.nulls.clone())
    }

    /// The type.
    #[inline]
    pub fn data_type(&self) -> DataType {
        self.data_type
    }

    /// The values.
    #[inline]
    pub fn values(&self) -> &Values {
        &self.values
    }

    /// The values, if they have this layout.
    #[inline]
    pub fn slice<T: Native>(&self) -> Option<&[T]> {
        T::view(&self.values)
    }

    /// The values of a text or binary type, if all are in memory. Those of a BLOB type need not be: see [`Self::loaded`].
    #[inline]
    pub fn texts(&self) -> Option<&Texts> {
        if let Values::Bytes(texts) = &self.values { Some(texts) } else { None }
    }

    /// Which rows are NULL, if any is.
    #[inline]
    pub fn nulls(&self) -> Option<&NullBuffer> {
        self.nulls.as_ref()
    }

    /// Whether this row is NULL.
    #[inline]
    pub fn is_null(&self, row: usize) -> bool {
        self.nulls.as_ref().is_some_and(|nulls| nulls.is_null(row))
    }

    /// The number of rows.
    #[inline]
    pub fn len(&self) -> usize {
        self.values.layout_and_len().1
    }

    /// The memory that it holds on to, some of which other columns may share.
    pub fn footprint(&self) -> usize {
        let values = match &self.values {
            Values::Bytes(texts) => texts.footprint(),
            Values::Blobs(blobs) => blobs.texts.footprint() + size_of_val(&*blobs.slots) + size_of_val(&*blobs.handles),
            Values::Wide(values) => 16 * values.len(),
            Values::Int(_) | Values::Float(_) => 8 * self.len(),
        };
        size_of::<Self>() + values + self.nulls.as_ref().map_or(0, |nulls| nulls.len() / 8)
    }

    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Whether a row holds exactly what a row of another column of the same layout does. NULL equals NULL.
    #[inline]
    pub fn equals(&self, row: usize, other: &Self, other_row: usize) -> bool {
        match (self.is_null(row), other.is_null(other_row)) {
            (false, false) => match (&self.values, &other.values) {
                (Values::Int(left), Values::Int(right)) => left[row] == right[other_row],
                (Values::Wide(left), Values::Wide(right)) => left[row] == right[other_row],
                (Values::Float(left), Values::Float(right)) => left[row] == right[other_row],
                (Values::Bytes(left), Values::Bytes(right)) => left.get(row) == right.get(other_row),
                (Values::Blobs(_), _) | (_, Values::Blobs(_)) => unreachable!("BLOBs are loaded to be compared"),
                _ => false,
            },
            (left, right) => left == right,
        }
    }

    /// Whether both are the very same values in memory.
    pub fn is_same(&self, other: &Self) -> bool {
        let values = match (&self.values, &other.values) {
            (Values::Int(left), Values::Int(right)) => left.ptr_eq(right),
            (Values::Wide(left), Values::Wide(right)) => left.ptr_eq(right),
            (Values::Float(left), Values::Float(right)) => left.ptr_eq(right),
            (Values::Bytes(left), Values::Bytes(right)) => left.is_same(right),
            (Values::Blobs(left), Values::Blobs(right)) => Arc::ptr_eq(&left.slots, &right.slots),
            _ => false,
        };
        values && self.nulls == other.nulls
    }
}

/// Evaluates an expression with the widest vector instructions that this processor has. Only code that is inlined
/// into the expression gains, so it suits plain loops over slices.
#[macro_export]
macro_rules! vectorized {
    ($body:expr) => {
        $crate::simd::dispatch!($crate::simd::Level::new(), _simd => $body)
    };
}
