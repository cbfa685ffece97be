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
