//! Kernels that look at text 64 bytes at a time, which the padding of [`Texts`] allows anywhere in a value.

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u8x64};

use crate::{Span, Texts};

#[inline(always)]
fn vector<S: Simd>(simd: S, bytes: &[u8], at: usize) -> u8x64<S> {
    u8x64::from_slice(simd, &bytes[at..at + 64])
}

/// The bits of the first `len` bytes of a vector.
#[inline(always)]
fn first(bits: u64, len: usize) -> u64 {
    bits & !u64::MAX.unbounded_shl(len as u32)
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
        dispatch!(Level::new(), simd => most_units(simd, self))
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
fn most_units<S: Simd>(simd: S, texts: &Texts) -> usize {
    let (bytes, mut most) = (texts.bytes(), 0);
    for span in texts.spans() {
        let (Range { mut start, end }, mut units) = (span.range(), 0);
        while start < end {
            let vector = vector(simd, bytes, start);
            // A character's first byte counts, and twice if there are four.
            let (firsts, pairs) = (!(vector & 0xc0).simd_eq(0x80).to_bitmask(), vector.simd_ge(0xf0).to_bitmask());
            units += first(firsts, end - start).count_ones() + first(pairs, end - start).count_ones();
            start += 64;
        }
        most = most.max(units);
    }
    most as usize
}
