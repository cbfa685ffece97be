//! What no source settles about SSIS's expressions: working assumptions, kept here so that they can change.
//!
//! Those that are the shape of a kernel rather than a value are marked `Assumed:` where they apply, and all are listed
//! in `docs/ssis.md`. Those about casts belong to the caster in `rowmill-types`.

use rowmill_types::{DataType, Rounding};

use crate::operators::Arithmetic;

/// `-7 / 2` is -3, and so `-7 % 2` is -1, as in C.
pub const INTEGER_DIVISION: Rounding = Rounding::Cut;

/// What ROUND does with an exact half.
pub const ROUND: Rounding = Rounding::HalfAway;

/// The day on which DATEPART and DATEDIFF start a week in every locale, in days after Sunday.
pub const FIRST_WEEKDAY: i64 = 0;

/// Whether FINDSTRING counts an occurrence that begins inside the one before.
pub const OCCURRENCES_OVERLAP: bool = true;

const MAX_PRECISION: u8 = 38;

/// The type in which two numbers meet. Integers rank below decimals, those below DT_R4, and that below DT_R8.
/// There is none for DT_UI8 and a signed integer.
pub fn common_number(left: DataType, right: DataType) -> Option<DataType> {
    if let Some(float) = [DataType::R8, DataType::R4].into_iter().find(|&float| left == float || right == float) {
        return Some(float);
    }
    match left.widen(right) {
        common if left.is_integer() && right.is_integer() => common.filter(|common| common.is_integer()),
        None => Some(numeric(MAX_PRECISION, MAX_PRECISION - whole_digits(left).max(whole_digits(right)))),
        common => common,
    }
}

/// The type of arithmetic on two exact numbers of which one is a decimal, by the formulas of T-SQL.
/// Saved packages bear them out for `*`.
pub fn decimal_result(operator: Arithmetic, left: DataType, right: DataType) -> DataType {
    let (left_whole, right_whole) = (whole_digits(left), whole_digits(right));
    let (whole, scale) = match operator {
        Arithmetic::Add | Arithmetic::Subtract | Arithmetic::Remainder => {
            let whole = left_whole.max(right_whole);
            let scale = left.scale().max(right.scale()).min(MAX_PRECISION - whole);
            return numeric(whole + 1 + scale, scale);
        }
        Arithmetic::Multiply => (left_whole + right_whole + 1, left.scale() + right.scale()),
        Arithmetic::Divide => (left_whole + right.scale(), (left.scale() + right_whole + right.scale() + 1).max(6)),
    };
    // Past 38 digits the scale gives way, but not below 6.
    numeric(whole + scale, scale.min(MAX_PRECISION.saturating_sub(whole).max(6)))
}

/// The type of CEILING, FLOOR and ROUND. A DT_NUMERIC gains a digit for the carry, or `CEILING(9.5)` would overflow.
pub fn rounded(data_type: DataType) -> DataType {
    match data_type {
        DataType::Numeric { precision, scale: scale @ 1.. } => numeric(precision + 1, scale),
        other => other,
    }
}

fn whole_digits(data_type: DataType) -> u8 {
    data_type.precision().unwrap_or_default().saturating_sub(data_type.scale())
}

fn numeric(precision: u8, scale: u8) -> DataType {
    DataType::Numeric { precision: precision.min(MAX_PRECISION), scale }
}
