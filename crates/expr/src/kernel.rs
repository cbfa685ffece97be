//! The loops that kernels are built from.
//!
//! An operand has the layout of the type that was checked when it was compiled, so the accessors cannot fail.

use std::ops::Range;

use rowmill_types::{
    Column, Computed, DataType, Fault, Layout, Miss, NullBuffer, Span, Texts, TextsBuilder, Values, calendar,
    vectorized,
};

/// The most bytes of text that one step builds for all its rows together. It leaves room under
/// [`Texts::MAX_BYTES`] for a cast that prints them in hexadecimal.
pub const MAX_TEXT: usize = 1 << 30;
pub const TOO_MUCH: Fault = Fault::Argument("an expression can build at most 1 GiB of text at a time");

/// Evaluates `$body` on the values of an exact number, a Boolean, a GUID or a date, as `&[i64]` or `&[i128]`.
macro_rules! with_exact {
    ($column:expr, |$values:ident| $body:expr) => {
        match ($column.slice::<i64>(), $column.slice::<i128>()) {
            (Some($values), _) => $body,
            (None, wide) => {
                let $values = wide.unwrap_or_default();
                $body
            }
        }
    };
}
pub(crate) use with_exact;

/// Either layout of an exact number, as the wider one.
#[inline(always)]
pub fn wide<T: Copy + Into<i128>>(value: &T) -> i128 {
    (*value).into()
}

#[inline]
pub fn ints(column: &Column) -> &[i64] {
    column.slice().expect("the operand was checked to be held as i64")
}

pub fn floats(column: &Column) -> &[f64] {
    column.slice().expect("the operand was checked to be a float")
}

pub fn texts(column: &Column) -> &Texts {
    column.texts().expect("the operand was checked to be text or bytes")
}

/// The rows in which any operand is NULL.
pub fn nulls(operands: &[Column]) -> Option<NullBuffer> {
    operands.iter().fold(None, |nulls, operand| NullBuffer::union(nulls.as_ref(), operand.nulls()))
}

/// The column with further NULLs.
pub fn masked(column: Column, nulls: Option<&NullBuffer>) -> Column {
    let nulls = NullBuffer::union(column.nulls(), nulls);
    column.with_nulls(nulls)
}

/// A result that is NULL wherever an operand is, and never fails.
pub fn strict(to: DataType, values: impl Into<Values>, operands: &[Column]) -> Computed {
    Column::new(to, values).with_nulls(nulls(operands)).into()
}

/// The operands of a failed row, for its message.
pub fn quote(operands: &[Column], separator: &str, row: usize) -> String {
    operands.iter().map(|operand| operand.quote(row)).collect::<Vec<_>>().join(separator)
}

/// Maps values in a loop of vector instructions.
#[inline(always)]
pub fn map<I: Copy, T: Copy + Default>(values: &[I], kernel: impl Fn(I) -> T) -> Vec<T> {
    let mut results = vec![T::default(); values.len()];
    vectorized!(results.iter_mut().zip(values).for_each(|(result, &value)| *result = kernel(value)));
    results
}

/// Maps pairs of values in a loop of vector instructions.
#[inline(always)]
pub fn zip<I: Copy, T: Copy + Default>(left: &[I], right: &[I], kernel: impl Fn(I, I) -> T) -> Vec<T> {
    let mut results = vec![T::default(); left.len()];
    vectorized!(results.iter_mut().zip(left).zip(right).for_each(|((result, &a), &b)| *result = kernel(a, b)));
    results
}

/// Runs a kernel whose result has the exact type `to`, in either layout, and fails the rows that do not fit.
#[inline(always)]
pub fn exact<I>(
    to: DataType,
    inputs: impl ExactSizeIterator<Item = I>,
    nulls: Option<NullBuffer>,
    kernel: impl Fn(I) -> Result<i128, Fault>,
    quote: impl Fn(usize) -> String,
) -> Computed {
    let (least, most) = to.range().unwrap_or_default();
    let fitting = |input| match kernel(input)? {
        value if (value >= least) & (value <= most) => Ok(value),
        _ => Err(Miss::Fault(Fault::ArithmeticOverflow(to))),
    };
    match to.layout() {
        Layout::Wide => Computed::map(to, inputs, nulls, fitting, quote),
        _ => Computed::map(to, inputs, nulls, |input| fitting(input).map_err(narrow).map(|value| value as i64), quote),
    }
}

fn narrow(miss: Miss<i128>) -> Miss<i64> {
    miss.map(|value| value as i64)
}

/// Gives values the exact type `to`, which is held as `i64`, and fails the rows that do not fit.
pub fn checked(to: DataType, values: Vec<i64>, nulls: Option<NullBuffer>, quote: impl Fn(usize) -> String) -> Computed {
    let (least, most) = to.range().map(|(least, most)| (least as i64, most as i64)).unwrap_or_default();
    match vectorized!(values.iter().fold(true, |fit, &value| fit & (value >= least) & (value <= most))) {
        true => Column::new(to, values).with_nulls(nulls).into(),
        false => exact(to, values.iter(), nulls, |value| Ok(wide(value)), quote),
    }
}

/// Runs a kernel whose result has the float type `to`. SSIS has no infinity, so a row that reaches it fails.
#[inline(always)]
pub fn float<I>(
    to: DataType,
    inputs: impl ExactSizeIterator<Item = I>,
    nulls: Option<NullBuffer>,
    kernel: impl Fn(I) -> Result<f64, Fault>,
    quote: impl Fn(usize) -> String,
) -> Computed {
    let single = to == DataType::R4;
    let finite = |input| {
        let value = kernel(input)?;
        let value = if single { f64::from(value as f32) } else { value };
        if value.is_finite() { Ok(value) } else { Err(Miss::Fault(Fault::ArithmeticOverflow(to))) }
    };
    Computed::map(to, inputs, nulls, finite, quote)
}

/// Builds text. `size` gives at least the bytes that `write` adds for a row, and neither sees a NULL row.
/// `polish` may then change all the bytes in place. The rows that would take the total past [`MAX_TEXT`] fail.
#[inline(always)]
pub fn build(
    to: DataType,
    rows: usize,
    nulls: Option<NullBuffer>,
    size: impl Fn(usize) -> Result<usize, Fault>,
    mut write: impl FnMut(usize, &mut TextsBuilder),
    polish: impl FnOnce(&mut [u8]),
    quote: impl Fn(usize) -> String,
) -> Computed {
    let mut room = MAX_TEXT;
    let reserve = |row| {
        if nulls.as_ref().is_none_or(|nulls| nulls.is_valid(row)) {
            room = room.checked_sub(size(row)?).ok_or(TOO_MUCH)?;
        }
        Ok(0_i64)
    };
    let outcome = Computed::map(DataType::I8, 0..rows, nulls.clone(), reserve, quote);
    let mut builder = TextsBuilder::with_capacity(rows, MAX_TEXT - room);
    for row in 0..rows {
        if !outcome.column.is_null(row) {
            write(row, &mut builder);
        }
        builder.end_value();
    }
    polish(builder.bytes_mut());
    with_texts(outcome, to, builder.finish())
}

/// Cuts each value of the first operand down to the part whose offsets `cut` gives, and copies nothing.
#[inline(always)]
pub fn slice(to: DataType, operands: &[Column], cut: impl Fn(usize, &[u8]) -> Result<Range<usize>, Fault>) -> Computed {
    let source = texts(&operands[0]);
    let (bytes, mut spans) = (source.bytes(), source.spans().to_vec());
    let narrow = |(row, span): (usize, &mut Span)| {
        let part = cut(row, &bytes[span.range()])?;
        *span = Span::between(span.start as usize + part.start, span.start as usize + part.end);
        Ok(0_i64)
    };
    let quote = |row| quote(operands, ", ", row);
    let outcome = Computed::map(DataType::I8, spans.iter_mut().enumerate(), nulls(operands), narrow, quote);
    with_texts(outcome, to, source.with_spans(spans))
}

/// These values with the NULLs and failures of `outcome`, whose own values mean nothing.
pub fn with_texts(outcome: Computed, to: DataType, texts: Texts) -> Computed {
    Computed { column: Column::new(to, texts).with_nulls(outcome.column.nulls().cloned()), failures: outcome.failures }
}

/// The eight bytes at `at`, the first being the lowest. The padding of [`Texts`] allows it anywhere in a value.
#[inline(always)]
pub fn word(bytes: &[u8], at: usize) -> u64 {
    bytes[at..].first_chunk().map_or(0, |word| u64::from_le_bytes(*word))
}

/// Ticks cut to what DT_DBTIMESTAMP holds.
#[inline(always)]
pub fn whole_milliseconds(ticks: i64) -> i64 {
    ticks - ticks.rem_euclid(calendar::SECOND / 1000)
}
