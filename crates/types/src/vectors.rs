//! Kernels that look at text 64 bytes at a time, which the padding of [`Texts`] allows anywhere in a value.

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u8x64};

use crate::units::units_of_byte;
use crate::{Span, Texts, vectorized};

/// Whether kernels get an instruction for `mul_add`. It is otherwise a slow call.
pub fn has_fused_multiply_add() -> bool {
    #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
    return Level::new().as_avx2().is_some();
    #[cfg(not(any(target_arch = "x86", target_arch = "x86_64")))]
    true
}

/// The 64 bytes at `at`.
#[inline(always)]
pub fn vector<S: Simd>(simd: S, bytes: &[u8], at: usize) -> u8x64<S> {
    u8x64::from_slice(simd, &bytes[at..at + 64])
}

/// The bits of the first `len` bytes of a vector.
#[inline(always)]
pub fn first(bits: u64, len: usize) -> u64 {
    bits & !u64::MAX.unbounded_shl(len as u32)
}

/// Whether `marks`, which gives a bit for each of the 64 bytes at an offset, has one for any of a value's `len`.
/// `longest` is the most that `len` can be. Values of up to 128 bytes then all take as many steps, which a branch
/// predictor can learn.
#[inline(always)]
pub fn any_marked(len: usize, longest: usize, mut marks: impl FnMut(usize) -> u64) -> bool {
    let (mut found, mut at, mut goes_on) = (first(marks(0), len), 0, longest > 64);
    while goes_on {
        at = len.min(at + 64);
        found |= first(marks(at), len - at);
        goes_on = len - at > 64;
    }
    found != 0
}

impl Texts {
    /// The values without U+0020, and no other space, at the start or the end.
    #[must_use]
    pub fn trimmed<const START: bool, const END: bool>(&self) -> Self {
        let (bytes, mut spans) = (self.bytes(), self.spans().to_vec());
        dispatch!(Level::new(), simd => for span in &mut spans {
            *span = trimmed::<_, START, END>(simd, bytes, span.range());
        });
        self.with_spans(spans)
    }

    /// The most UTF-16 units in a value of a text type.
    pub(crate) fn most_units(&self) -> usize {
        vectorized!(most_units(self))
    }
}

#[inline(always)]
fn trimmed<S: Simd, const START: bool, const END: bool>(simd: S, bytes: &[u8], value: Range<usize>) -> Span {
    let (Range { mut start, mut end }, mut goes_on) = (value, START);
    while goes_on {
        let spaces = first(vector(simd, bytes, start).simd_eq(b' ').to_bitmask(), end - start).trailing_ones();
        (start, goes_on) = (start + spaces as usize, spaces == 64);
    }
    goes_on = END;
    while goes_on {
        let len = (end - start).min(64);
        let others = first(!vector(simd, bytes, end - len).simd_eq(b' ').to_bitmask(), len);
        let spaces = len + others.leading_zeros() as usize - 64;
        (end, goes_on) = (end - spaces, spaces == 64);
    }
    Span::between(start, end)
}

#[inline(always)]
fn most_units(texts: &Texts) -> usize {
    let (bytes, mut most) = (texts.bytes(), 0);
    for span in texts.spans() {
        let (Range { mut start, end }, mut units) = (span.range(), 0);
        while start < end {
            let (vector, len, mut sum) = (&bytes[start..start + 64], (end - start).min(64) as u8, 0);
            for at in 0..64 {
                sum += units_of_byte(vector[usize::from(at)]) as u8 * u8::from(at < len);
            }
            (units, start) = (units + usize::from(sum), start + 64);
        }
        most = most.max(units);
    }
    most
}
