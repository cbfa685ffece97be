//! Reads Parquet's hybrid of run lengths and bit packing.

use bytes::Bytes;

/// Numbers of up to 32 bits.
pub struct Hybrid {
    bytes: Bytes,
    width: usize,
    /// Where the next run starts.
    at: usize,
    /// The rest of the run in hand, and its length.
    run: Run,
    left: usize,
}

enum Run {
    Repeated(u32),
    Packed { bit: usize },
}

impl Hybrid {
    pub fn new(bytes: Bytes, width: usize) -> Self {
        Self { bytes, width, at: 0, run: Run::Repeated(0), left: 0 }
    }

    /// Puts the next `count` in place of `numbers`, if there are so many.
    pub fn read(&mut self, count: usize, numbers: &mut Vec<u32>) -> Option<()> {
        numbers.clear();
        while numbers.len() < count {
            if self.left == 0 {
                self.begin_run()?;
            }
            let (taken, bytes, width) = (self.left.min(count - numbers.len()), &self.bytes[..], self.width);
            match &mut self.run {
                Run::Repeated(number) => numbers.resize(numbers.len() + taken, *number),
                Run::Packed { bit } => {
                    let first = std::mem::replace(bit, *bit + taken * width);
                    numbers.extend((0..taken).map(|at| bits(bytes, first + at * width, width)));
                }
            }
            self.left -= taken;
        }
        Some(())
    }

    fn begin_run(&mut self) -> Option<()> {
        let rest = self.bytes.get(self.at..)?;
        let (varint, rest) = rest.split_at(1 + rest.iter().take(5).position(|&byte| byte < 0x80)?);
        let header = varint.iter().rev().fold(0, |header, &byte| header << 7 | usize::from(byte & 0x7f));
        let (start, count) = (self.at + varint.len(), Some(header / 2).filter(|&count| count > 0)?);
        if header % 2 == 0 {
            let stored = rest.get(..self.width.div_ceil(8))?;
            (self.run, self.left) = (Run::Repeated(bits(stored, 0, 32)), count);
            self.at = start + stored.len();
        } else {
            // Some writers leave out the zeros that fill the last eight.
            let there = (8 * rest.len()).checked_div(self.width).unwrap_or(usize::MAX);
            (self.run, self.left) = (Run::Packed { bit: 8 * start }, there.min(8 * count));
            self.at = start + count * self.width;
        }
        Some(())
    }
}

#[inline(always)]
fn bits(bytes: &[u8], first: usize, width: usize) -> u32 {
    let rest = &bytes[first / 8..];
    let word = match rest.first_chunk() {
        Some(word) => u64::from_le_bytes(*word),
        None => rest.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte)),
    };
    (word >> (first % 8) & ((1 << width) - 1)) as u32
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;

    use super::*;

    /// Adds a run as the specification has it, a bit at a time, and gives its numbers.
    fn add_run(stored: &mut Vec<u8>, mut numbers: Vec<u32>, is_packed: bool, width: usize) -> Vec<u32> {
        let count = if is_packed { numbers.len().div_ceil(8) } else { numbers.len() };
        let mut header = 2 * count + usize::from(is_packed);
        while header > 0 {
            stored.push((header % 128) as u8 | u8::from(header >= 128) << 7);
            header /= 128;
        }
        if !is_packed {
            stored.extend(&numbers[0].to_le_bytes()[..width.div_ceil(8)]);
            return vec![numbers[0]; count];
        }
        numbers.resize(8 * count, 0);
        let bits =
            Vec::from_iter(numbers.iter().flat_map(|number| (0..width).map(move |bit| (number >> bit) as u8 & 1)));
        stored.extend(bits.chunks(8).map(|bits| bits.iter().rev().fold(0, |byte, bit| byte << 1 | bit)));
        numbers
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn gives_what_was_stored_in_any_steps_and_a_start_of_it_if_cut(
            runs in vec((vec(any::<u32>(), 1..90), any::<bool>()), 0..6),
            width in 0..=32_usize,
            step in 1..70_usize,
            cut in 1..40_usize,
        ) {
            let (mut stored, mut expected) = (Vec::new(), Vec::new());
            for (numbers, is_packed) in runs {
                let numbers = numbers.iter().map(|number| number.unbounded_shr(32 - width as u32)).collect();
                expected.extend(add_run(&mut stored, numbers, is_packed, width));
            }
            let (stored, mut numbers) = (Bytes::from(stored), Vec::new());
            let mut whole = Hybrid::new(stored.clone(), width);
            for part in expected.chunks(step) {
                prop_assert_eq!((whole.read(part.len(), &mut numbers), &numbers[..]), (Some(()), part));
            }
            prop_assert_eq!(whole.read(1, &mut numbers), None);
            let mut short = Hybrid::new(stored.slice(..stored.len().saturating_sub(cut)), width);
            prop_assert_eq!(short.read(expected.len(), &mut numbers).is_some(), expected.is_empty());
            prop_assert!(expected.starts_with(&numbers));
        }

        #[test]
        fn any_bytes_give_as_many_numbers_as_asked_or_none(bytes in vec(any::<u8>(), 0..40), width in 0..=32_usize, count in 0..200_usize) {
            let mut numbers = Vec::new();
            prop_assert_eq!(Hybrid::new(bytes.into(), width).read(count, &mut numbers).is_some(), numbers.len() == count);
        }
    }
}
