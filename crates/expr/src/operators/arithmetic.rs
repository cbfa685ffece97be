//! `+`, `-`, `*`, `/` and `%`. An overflow or a zero divisor fails its row, whatever the type.

use ethnum::I256;
use rowmill_types::decimal::{self, POWERS};
use rowmill_types::{Column, Computed, DataType, Fault, Layout, Rounding};

use crate::assumptions;
use crate::call::{Bound, Call};
use crate::functions::concatenate;
use crate::kernel::{self, floats, nulls, wide, with_exact};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Arithmetic {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
}

use Arithmetic::{Add, Divide, Multiply, Remainder, Subtract};

pub fn plus(call: Call) -> Bound {
    if call.data_type(0).length().is_some() { concatenate(call) } else { binary(call, Add) }
}

pub fn binary(mut call: Call, operator: Arithmetic) -> Bound {
    let operand = |index| match operator {
        Remainder => call.expect(index, "an integer", DataType::is_integer),
        _ => call.number(index),
    };
    let (left, right) = (operand(0)?, operand(1)?);
    let common = assumptions::common_number(left, right).ok_or_else(|| call.mismatch(left, right))?;
    let symbol = format!(" {} ", call.name);
    if common.is_float() {
        call.convert(0, common)?;
        call.convert(1, common)?;
        return call
            .finish(common, move |operands| float(operator, operands, &|row| kernel::quote(operands, &symbol, row)));
    }
    let (to, rounding) = match (left, right) {
        _ if common.is_integer() => (common, assumptions::INTEGER_DIVISION),
        (DataType::Cy, DataType::Cy) => (common, call.conventions.rounding),
        _ => (assumptions::decimal_result(operator, left, right), call.conventions.rounding),
    };
    let exact = Exact::new(operator, left.scale(), right.scale(), to, rounding);
    call.finish(to, move |operands| exact.apply(operands, &|row| kernel::quote(operands, &symbol, row)))
}

pub fn negate(call: Call) -> Bound {
    let to = call.expect(0, "a signed number", |data_type| data_type.is_number() && !data_type.is_unsigned())?;
    call.finish(to, move |operands| {
        let operand = &operands[0];
        if to.is_float() {
            // Subtracting gives no negative zero.
            return kernel::strict(to, kernel::map(floats(operand), |value| 0.0 - value), operands);
        }
        let quote = |row| format!("-({})", operand.quote(row));
        with_exact!(operand, |values| kernel::exact(to, values.iter(), nulls(operands), |v| Ok(-wide(v)), quote))
    })
}

type Quote<'a> = &'a dyn Fn(usize) -> String;

fn float(operator: Arithmetic, operands: &[Column], quote: Quote) -> Computed {
    let (to, nulls) = (operands[0].data_type(), nulls(operands));
    let pairs = floats(&operands[0]).iter().zip(floats(&operands[1]));
    match operator {
        Add => kernel::float(to, pairs, nulls, |(left, right)| Ok(left + right), quote),
        Subtract => kernel::float(to, pairs, nulls, |(left, right)| Ok(left - right), quote),
        Multiply => kernel::float(to, pairs, nulls, |(left, right)| Ok(left * right), quote),
        Divide | Remainder => {
            let divide = |(left, &right): (&f64, &f64)| (right != 0.0).then(|| left / right).ok_or(Fault::DivideByZero);
            kernel::float(to, pairs, nulls, divide, quote)
        }
    }
}

/// Arithmetic on integers and decimals, which are both held as integers: each operand is multiplied by a power of
/// ten, the operator is applied, and the outcome is divided by a third power.
#[derive(Clone, Copy)]
struct Exact {
    operator: Arithmetic,
    exponents: [u8; 3],
    to: DataType,
    rounding: Rounding,
}

impl Exact {
    fn new(operator: Arithmetic, left: u8, right: u8, to: DataType, rounding: Rounding) -> Self {
        let (aligned, scale) = (left.max(right), to.scale());
        let exponents = match operator {
            Add | Subtract | Remainder => [aligned - left, aligned - right, aligned - scale],
            Multiply => [0, 0, left + right - scale],
            Divide => [(scale + right).saturating_sub(left), left.saturating_sub(scale + right), 0],
        };
        Self { operator, exponents, to, rounding }
    }

    fn apply(&self, operands: &[Column], quote: Quote) -> Computed {
        if let Some(values) = self.in_64_bits(operands).or_else(|| self.checked_in_64_bits(operands)) {
            return kernel::checked(self.to, values, nulls(operands), quote);
        }
        let powers = self.exponents.map(|exponent| POWERS.get(usize::from(exponent)).copied());
        let [Some(left), Some(right), Some(excess)] = powers else { return self.each(operands, quote, |_, _| None) };
        let rounding = self.rounding;
        let scaled = |a, b| decimal::multiply(a, left).zip(decimal::multiply(b, right));
        let cut = |value| if excess == 1 { value } else { decimal::divide(value, excess, rounding) };
        let quotient =
            |a: i128, b: i128| (b != 0).then(|| decimal::divide(if b < 0 { -a } else { a }, b.abs(), rounding));
        match self.operator {
            Add => self.each(operands, quote, |a, b| scaled(a, b).and_then(|(a, b)| a.checked_add(b)).map(cut)),
            Subtract => self.each(operands, quote, |a, b| scaled(a, b).and_then(|(a, b)| a.checked_sub(b)).map(cut)),
            Multiply => self.each(operands, quote, |a, b| decimal::multiply(a, b).map(cut)),
            Divide => self.each(operands, quote, |a, b| scaled(a, b).and_then(|(a, b)| quotient(a, b))),
            Remainder => self.each(operands, quote, |a, b| Some(a - quotient(a, b)? * b)),
        }
    }

    /// The outcomes, where the types are so narrow that no outcome can wrap around into the range of the result.
    fn in_64_bits(&self, operands: &[Column]) -> Option<Vec<i64>> {
        let (left, right) = (operands[0].slice::<i64>()?, operands[1].slice::<i64>()?);
        if self.to.precision()? > 18 {
            return None;
        }
        let power = |index: usize| 10_i64.checked_pow(self.exponents[index].into());
        let sign = match self.operator {
            Add => 1,
            Subtract => -1,
            Multiply => return Some(kernel::zip(left, right, i64::wrapping_mul)),
            Divide | Remainder => return None,
        };
        Some(match (power(0)?, sign * power(1)?) {
            (1, 1) => kernel::zip(left, right, i64::wrapping_add),
            (1, -1) => kernel::zip(left, right, i64::wrapping_sub),
            (x, y) => kernel::zip(left, right, |a, b| a.wrapping_mul(x).wrapping_add(b.wrapping_mul(y))),
        })
    }

    /// The outcomes, where nothing is scaled or rounded, and no row overflows or divides by zero.
    fn checked_in_64_bits(&self, operands: &[Column]) -> Option<Vec<i64>> {
        fn all(left: &[i64], right: &[i64], operator: impl Fn(i64, i64) -> Option<i64>) -> Option<Vec<i64>> {
            let mut outcomes = vec![0; left.len()];
            for ((outcome, &a), &b) in outcomes.iter_mut().zip(left).zip(right) {
                *outcome = operator(a, b)?;
            }
            Some(outcomes)
        }
        let (left, right) = (operands[0].slice::<i64>()?, operands[1].slice::<i64>()?);
        match self.operator {
            _ if self.exponents != [0; 3] || self.to.layout() != Layout::Int => None,
            Add => all(left, right, i64::checked_add),
            Subtract => all(left, right, i64::checked_sub),
            Multiply => all(left, right, i64::checked_mul),
            _ if self.rounding != Rounding::Cut => None,
            Divide => all(left, right, i64::checked_div),
            Remainder => all(left, right, i64::checked_rem),
        }
    }

    /// Computes each row with `in_128_bits`, and again in 256 bits where that gives nothing.
    #[inline(always)]
    fn each(&self, operands: &[Column], quote: Quote, in_128_bits: impl Fn(i128, i128) -> Option<i128>) -> Computed {
        let row = |(a, b)| in_128_bits(a, b).map_or_else(|| self.in_256_bits(a, b), Ok);
        with_exact!(operands[0], |left| with_exact!(operands[1], |right| {
            kernel::exact(self.to, left.iter().map(wide).zip(right.iter().map(wide)), nulls(operands), row, quote)
        }))
    }

    #[cold]
    #[inline(never)]
    fn in_256_bits(&self, left: i128, right: i128) -> Result<i128, Fault> {
        let overflow = Fault::ArithmeticOverflow(self.to);
        let scaled = |value: i128, index: usize| {
            I256::new(10).checked_pow(self.exponents[index].into()).and_then(|power| power.checked_mul(value.into()))
        };
        if right == 0 && matches!(self.operator, Divide | Remainder) {
            return Err(Fault::DivideByZero);
        }
        let ((left, right), excess) = scaled(left, 0).zip(scaled(right, 1)).zip(scaled(1, 2)).ok_or(overflow)?;
        let (dividend, divisor) = match self.operator {
            Add => (left + right, excess),
            Subtract => (left - right, excess),
            Multiply => (left * right, excess),
            Divide => (left * right.signum(), right.abs()),
            Remainder => (left % right, excess),
        };
        let (quotient, rest) = (dividend / divisor, (dividend % divisor).abs());
        // Rounding depends only on the parity of the quotient and on which side of a half the rest lies.
        let odd = (quotient % 2).as_i128();
        let quarters = 4 * odd + dividend.signum().as_i128() * (2 + rest.cmp(&(divisor - rest)) as i128);
        i128::try_from(quotient - odd + decimal::divide(quarters, 4, self.rounding)).map_err(|_| overflow)
    }
}
