//! Parquet's hybrid of run lengths and bit packing, for small numbers: dictionary indices, and which rows are NULL.

/// Runs are looked for in blocks of this many numbers. Packed numbers come in eights.
const BLOCK: usize = 32;

/// Adds numbers that each fit in `width` bits.
pub fn encode(numbers: &[u32], width: u32, out: &mut Vec<u8>) {
    let repeated =
        |block: &[u32]| (block.iter().fold(0, |odd, number| odd | (number ^ block[0])) == 0).then(|| block[0]);
    let blocks: Vec<Option<u32>> = numbers.chunks(BLOCK).map(repeated).collect();
    let mut rest = numbers;
    for alike in blocks.chunk_by(|one, next| one == next) {
        let (stretch, after) = rest.split_at(rest.len().min(alike.len() * BLOCK));
        rest = after;
        match alike[0] {
            Some(number) => run(number, stretch.len(), width, out),
            None => {
                varint(stretch.len().div_ceil(8) << 1 | 1, out);
                pack(stretch, width, out);
            }
        }
    }
}

/// Adds one number `count` times.
pub fn run(number: u32, count: usize, width: u32, out: &mut Vec<u8>) {
    varint(count << 1, out);
    out.extend_from_slice(&number.to_le_bytes()[..width.div_ceil(8) as usize]);
}

/// Adds numbers of up to 16 bits side by side, lowest bit first, with zeros up to a multiple of eight numbers.
pub fn pack(numbers: &[u32], width: u32, out: &mut Vec<u8>) {
    debug_assert!(width <= 16);
    let four = |numbers: &[u32]| numbers.iter().rev().fold(0, |bits, &number| bits << width | u64::from(number));
    let mut eight = |numbers: &[u32; 8]| {
        let bits = u128::from(four(&numbers[..4])) | u128::from(four(&numbers[4..])) << (4 * width);
        let end = out.len() + width as usize;
        out.extend_from_slice(&bits.to_le_bytes());
        out.truncate(end);
    };
    let (whole, rest) = numbers.as_chunks();
    whole.iter().for_each(&mut eight);
    if !rest.is_empty() {
        eight(&std::array::from_fn(|at| rest.get(at).copied().unwrap_or(0)));
    }
}

fn varint(mut number: usize, out: &mut Vec<u8>) {
    while number >= 0x80 {
        out.push(number as u8 | 0x80);
        number >>= 7;
    }
    out.push(number as u8);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_run_and_then_the_example_of_the_specification() {
        let numbers: Vec<u32> = [5; 64].into_iter().chain(0..8).collect();
        let mut out = Vec::new();
        encode(&numbers, 3, &mut out);
        assert_eq!(out, [0x80, 0x01, 5, 0b11, 0b1000_1000, 0b1100_0110, 0b1111_1010]);
    }
}
