//! Reads gzip and zstd as streams, and writes them in blocks that any worker can make.

use std::cell::RefCell;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};

use flate2::Crc;
use rowmill_diagnostic::{Diagnostic, Place, Result};
use rowmill_model::connections::Codec;
use sirocco::{Format, deflate, inflate};

/// Deflate, with no name, no time and no operating system.
pub const GZIP_HEADER: [u8; 10] = [0x1f, 0x8b, 8, 0, 0, 0, 0, 0, 0, 0xff];
const ZSTD_MAGIC: [u8; 4] = [0x28, 0xb5, 0x2f, 0xfd];
/// An empty deflate block that is marked as the last.
pub const LAST_BLOCK: [u8; 2] = [3, 0];
const DEFLATE_LEVEL: deflate::Level = deflate::Level::new(3);
const ZSTD_LEVEL: i32 = 3;

/// The bytes of all the members or frames of `stored`. Damage, a missing end and bytes after the end are errors.
pub fn decoder<'a>(codec: Codec, stored: impl Read + Send + 'a, path: &Path) -> io::Result<Box<dyn Read + Send + 'a>> {
    let stored = BufReader::with_capacity(128 << 10, stored);
    let plain: Box<dyn Read + Send> = match codec {
        Codec::Gzip => Box::new(Members(Some(inflate::Reader::new(Format::Gzip, stored)))),
        Codec::Zstd => Box::new(zstd::Decoder::with_buffer(stored)?),
    };
    Ok(Box::new(Decoder { plain, codec, path: path.to_owned() }))
}

/// The gzip member that is being read, of several in a row.
struct Members<R>(Option<inflate::Reader<R>>);

impl<R: BufRead> Read for Members<R> {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        while let Some(member) = &mut self.0 {
            let read = member.read(bytes)?;
            if read > 0 || bytes.is_empty() || member.get_mut().fill_buf()?.is_empty() {
                return Ok(read);
            }
            self.0 = self.0.take().map(|ended| inflate::Reader::new(Format::Gzip, ended.into_inner()));
        }
        Ok(0)
    }
}

struct Decoder<R> {
    plain: R,
    codec: Codec,
    path: PathBuf,
}

impl<R: Read> Read for Decoder<R> {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        self.plain.read(bytes).map_err(|error| {
            if error.raw_os_error().is_some() || error.get_ref().is_some_and(|cause| cause.is::<Diagnostic>()) {
                return error;
            }
            let (cause, help) = match error.kind() {
                io::ErrorKind::UnexpectedEof => ("it ends too soon".into(), "check that the whole file has arrived"),
                _ => {
                    (error.to_string(), "check that it is undamaged. If it is not compressed, set `compression: none`")
                }
            };
            let message = format!("cannot read {} as {}: {cause}", self.path.display(), self.codec.name());
            io::Error::other(Diagnostic::error("bad-compression", message).help(help))
        })
    }
}

/// Refuses text whose first bytes show that it is still compressed, which some code pages would read as rows.
pub fn check_is_plain(start: &[u8], path: &Path) -> Result<()> {
    let signs = [(&GZIP_HEADER[..3], Codec::Gzip), (&ZSTD_MAGIC, Codec::Zstd)];
    signs.iter().find(|(magic, _)| start.starts_with(magic)).map_or(Ok(()), |(_, codec)| {
        Err(Diagnostic::error("bad-compression", format!("the file is compressed with {}", codec.name()))
            .at(Place::file(path.display()))
            .help(format!("end its name with .{}, or set `compression: {}`", codec.extensions()[0], codec.name())))
    })
}

/// A whole gzip member or zstd frame. Any number of them in a row make a valid file.
pub fn member(codec: Codec, plain: &[u8]) -> io::Result<Vec<u8>> {
    thread_local!(static ZSTD: RefCell<Option<zstd::bulk::Compressor<'static>>> = RefCell::default());
    match codec {
        Codec::Gzip => deflate(plain).map(|(blocks, sum)| [&GZIP_HEADER[..], &blocks, &gzip_end(&sum)].concat()),
        Codec::Zstd => ZSTD.with_borrow_mut(|kept| {
            let mut compressor = kept.take().map_or_else(|| zstd::bulk::Compressor::new(ZSTD_LEVEL), Ok)?;
            compressor.set_parameter(zstd::zstd_safe::CParameter::ChecksumFlag(true))?;
            kept.insert(compressor).compress(plain)
        }),
    }
}

/// Deflate blocks that end with a whole byte and refer to nothing before them, so that a member may have many such
/// runs. With them comes the checksum of `plain`.
pub fn deflate(plain: &[u8]) -> io::Result<(Vec<u8>, Crc)> {
    let mut writer = deflate::Writer::new(Format::Deflate, DEFLATE_LEVEL, Vec::with_capacity(plain.len() / 2));
    writer.write_all(plain).and_then(|()| writer.flush())?;
    let mut sum = Crc::new();
    sum.update(plain);
    Ok((std::mem::take(writer.get_mut()), sum))
}

/// What ends a member after such runs.
pub fn gzip_end(sum: &Crc) -> Vec<u8> {
    [&LAST_BLOCK[..], &sum.sum().to_le_bytes(), &sum.amount().to_le_bytes()].concat()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn decode(codec: Codec, stored: &[u8]) -> io::Result<Vec<u8>> {
        let mut plain = Vec::new();
        decoder(codec, stored, Path::new("file"))?.read_to_end(&mut plain).map(|_| plain)
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 16, rng_seed: prop::test_runner::RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn runs_of_blocks_make_one_member(parts in prop::collection::vec(prop::collection::vec(any::<u8>(), 0..3000), 0..5)) {
            let (mut stored, mut total) = (GZIP_HEADER.to_vec(), Crc::new());
            for (blocks, sum) in parts.iter().map(|part| deflate(part).unwrap()) {
                stored.extend(blocks);
                total.combine(&sum);
            }
            stored.extend(gzip_end(&total));
            let mut first_member = Vec::new();
            flate2::read::GzDecoder::new(&stored[..]).read_to_end(&mut first_member).unwrap();
            prop_assert_eq!(first_member, parts.concat());
        }

        /// Both ways, against another library.
        #[test]
        fn long_texts_in_several_members(parts in prop::collection::vec(("[a-d,\n]{0,900}", 0..400_usize, 0..10_u32), 1..3)) {
            let (mut whole, mut ours, mut theirs, mut read) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
            for (text, times, level) in parts {
                let plain = text.repeat(times).into_bytes();
                ours.extend(member(Codec::Gzip, &plain).unwrap());
                flate2::read::GzEncoder::new(&plain[..], flate2::Compression::new(level)).read_to_end(&mut theirs).unwrap();
                whole.extend(plain);
            }
            flate2::read::MultiGzDecoder::new(&ours[..]).read_to_end(&mut read).unwrap();
            prop_assert!(read == whole && decode(Codec::Gzip, &theirs).unwrap() == whole);
        }
    }

    #[test]
    fn a_file_cut_inside_a_member_or_with_more_after_it_is_an_error() {
        for codec in [Codec::Gzip, Codec::Zstd] {
            let members = [b"1,one\n", b"2,two\n"].map(|rows| member(codec, rows).unwrap());
            let stored = members.concat();
            assert_eq!(decode(codec, &stored).unwrap(), b"1,one\n2,two\n");
            for len in (0..stored.len()).filter(|&len| len != members[0].len()) {
                assert!(decode(codec, &stored[..len]).is_err(), "{codec:?} cut to {len}");
            }
            assert!(decode(codec, &[&stored[..], b"3,three\n"].concat()).is_err());
        }
    }

    #[test]
    fn no_changed_bit_gives_other_rows() {
        for codec in [Codec::Gzip, Codec::Zstd] {
            let stored = member(codec, b"1,one\n2,two\n").unwrap();
            for bit in 0..stored.len() * 8 {
                let mut damaged = stored.clone();
                damaged[bit / 8] ^= 1 << (bit % 8);
                assert!(decode(codec, &damaged).ok().is_none_or(|plain| plain == b"1,one\n2,two\n"), "{codec:?} {bit}");
            }
        }
    }
}
