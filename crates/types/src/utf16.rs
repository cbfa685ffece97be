//! Turns sound UTF-16 into UTF-8 in vectors, with no branch on the length of a character.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u8x32, u8x64, u16x32, u32x16};

/// The bytes that a step looks at: 32 units, and the one after them.
const STEP: usize = 66;

/// The text, unless it has half a unit or half a pair of surrogates.
pub fn decode(bytes: &[u8], big_endian: bool) -> Option<Vec<u8>> {
    let starts_inside_pair = bytes.get(usize::from(!big_endian)).is_some_and(|high| high & 0xfc == 0xdc);
    if starts_inside_pair || !bytes.len().is_multiple_of(2) {
        return None;
    }
    dispatch!(Level::new(), simd => steps(simd, bytes, big_endian))
}

#[inline(always)]
fn steps<S: Simd>(simd: S, mut rest: &[u8], big_endian: bool) -> Option<Vec<u8>> {
    let mut text = Vec::with_capacity(rest.len() * 3 / 4 + 256);
    while let Some(bytes) = rest.first_chunk() {
        step(simd, bytes, big_endian, &mut text)?;
        rest = &rest[64..];
    }
    let mut padded = [0; STEP];
    padded[..rest.len()].copy_from_slice(rest);
    step(simd, &padded, big_endian, &mut text)?;
    text.truncate(text.len() - (64 - rest.len()) / 2);
    Some(text)
}

#[inline(always)]
fn step<S: Simd>(simd: S, bytes: &[u8; STEP], big_endian: bool, text: &mut Vec<u8>) -> Option<()> {
    let (own, next) = (units(simd, &bytes[..64], big_endian), units(simd, &bytes[2..], big_endian));
    if (own & 0xfc00).simd_eq(0xd800).to_bitmask() != (next & 0xfc00).simd_eq(0xdc00).to_bitmask() {
        return None;
    }
    if own.simd_lt(0x80).all_true() {
        let (low, high) = own.split();
        let ascii: u8x32<S> = low.narrow(high);
        text.extend_from_slice(ascii.as_slice());
        return Some(());
    }
    let (own, next) = (own.widen(), next.widen());
    add(own.0, next.0, text);
    add(own.1, next.1, text);
    Some(())
}

#[inline(always)]
fn units<S: Simd>(simd: S, bytes: &[u8], big_endian: bool) -> u16x32<S> {
    let units: u16x32<S> = u8x64::from_slice(simd, bytes).bitcast();
    if big_endian { (units << 8) | (units >> 8) } else { units }
}

/// Spells each unit in four bytes, and leaves out those that it does not need. They are 0xff, which no text has.
#[inline(always)]
fn add<S: Simd>(own: u32x16<S>, next: u32x16<S>, text: &mut Vec<u8>) {
    let (starts_pair, ends_pair) = ((own & 0xfc00).simd_eq(0xd800), (own & 0xfc00).simd_eq(0xdc00));
    let point = starts_pair.select(((own & 0x3ff) << 10) + (next & 0x3ff) + 0x1_0000, own);
    let sixes = (point >> 18) | ((point >> 4) & 0x3f00) | ((point << 10) & 0x3f_0000) | ((point & 0x3f) << 24);
    let spelled =
        sixes | starts_pair.select(u32x16::splat(own.simd, 0x8080_80f0), u32x16::splat(own.simd, 0x8080_e0ff));
    let spelled = point.simd_lt(0x800).select(sixes | 0x80c0_ffff, spelled);
    let spelled = point.simd_lt(0x80).select(point | 0xffff_ff00, spelled);
    let spelled: u8x64<S> = ends_pair.select(u32x16::splat(own.simd, u32::MAX), spelled).bitcast();
    let needed = !spelled.simd_eq(0xff);
    let end = text.len() + needed.to_bitmask().count_ones() as usize;
    text.extend_from_slice(spelled.compress(needed).as_slice());
    text.truncate(end);
}
