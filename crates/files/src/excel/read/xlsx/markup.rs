//! What the XML parts of a workbook share: cutting a long one between its elements, and reading text.

use std::borrow::Cow;
use std::io::Read;

use memchr::memmem;
use quick_xml::events::{BytesStart, Event};
use quick_xml::{Reader, XmlVersion, escape};
use rowmill_diagnostic::Result;
use rowmill_types::unescape_units;

use super::super::cells::{Take, damaged, too_large};

/// The most XML in one row, or in one shared string.
const MAX_ELEMENT_MEGABYTES: usize = 64;

/// Gives `take` a part's XML about `bytes` at a time, cut just before elements called `name`.
pub fn cut(mut part: impl Read, name: &str, bytes: usize, take: Take<Vec<u8>>) -> Result<()> {
    let mut xml = Vec::new();
    loop {
        if xml.len() > MAX_ELEMENT_MEGABYTES << 20 {
            return Err(too_large(format!("a `{name}` element is larger than {MAX_ELEMENT_MEGABYTES} MB")));
        }
        let wanted = bytes.max(xml.len()).clamp(1, (MAX_ELEMENT_MEGABYTES << 20) + 1 - xml.len());
        xml.reserve(wanted);
        if part.by_ref().take(wanted as u64).read_to_end(&mut xml).map_err(damaged)? < wanted {
            return take(xml).map(drop);
        }
        if let Some(start @ 1..) = last_start(&xml, name) {
            let rest = xml.split_off(start);
            if take(std::mem::replace(&mut xml, rest))?.is_break() {
                return Ok(());
            }
        }
    }
}

/// Where the last element called `name` opens. Only in a comment, a CDATA section or an instruction can a `<` be
/// anything but the start of a tag.
pub fn last_start(xml: &[u8], name: &str) -> Option<usize> {
    let (mut from, mut last) = (0, None);
    loop {
        let mut signs = memchr::memchr2_iter(b'!', b'?', &xml[from..]).map(|at| from + at);
        let special = signs.find(|&at| at > from && xml[at - 1] == b'<').map(|at| at - 1);
        last = last_tag(&xml[from..special.unwrap_or(xml.len())], name).map(|at| from + at).or(last);
        let Some(special) = special else { return last };
        let (opener, closer) = match &xml[special + 1..] {
            [b'?', ..] => ("<?", "?>"),
            [b'!', b'[', ..] => ("<![", "]]>"),
            _ => ("<!--", "-->"),
        };
        let inside = xml.len().min(special + opener.len());
        let Some(end) = memmem::find(&xml[inside..], closer.as_bytes()) else { return last };
        from = inside + end + closer.len();
    }
}

fn last_tag(xml: &[u8], name: &str) -> Option<usize> {
    memchr::memrchr_iter(b'<', xml).find(|&at| {
        let tag = &xml[at + 1..];
        let end = tag.iter().position(|byte| byte.is_ascii_whitespace() || b"/><".contains(byte));
        end.and_then(|end| tag[..end].rsplit(|&byte| byte == b':').next()) == Some(name.as_bytes())
    })
}

pub fn utf8(xml: &[u8]) -> Result<&str> {
    simdutf8::basic::from_utf8(xml).map_err(|_| damaged("its XML is not in UTF-8"))
}

/// The length of the text that `xml` starts with, if a tag ends it and it needs no decoding.
#[inline]
pub fn plain_text(xml: &[u8]) -> Option<usize> {
    let end = memchr::memchr3(b'<', b'&', b'\r', xml).filter(|&end| xml[end] == b'<')?;
    (!xml[..end].windows(2).any(|pair| pair == b"_x")).then_some(end)
}

/// A reader of XML that was cut out of a part, and so may close what it did not open.
pub fn fragment(xml: &str) -> Reader<&[u8]> {
    let mut reader = Reader::from_str(xml);
    reader.config_mut().allow_unmatched_ends = true;
    reader
}

/// What the reader of this fragment has not read yet.
pub fn rest<'a>(xml: &'a str, reader: &Reader<&[u8]>) -> Result<&'a str> {
    xml.get(reader.buffer_position() as usize..).filter(|rest| rest.len() < xml.len()).ok_or_else(unfinished)
}

/// The attribute with this name, whatever its prefix.
pub fn attribute<'a>(element: &'a BytesStart, name: &str) -> Result<Option<Cow<'a, str>>> {
    for attribute in element.attributes().with_checks(false) {
        let attribute = attribute.map_err(damaged)?;
        if attribute.key.local_name().as_ref() == name && attribute.key.as_namespace_binding().is_none() {
            return attribute.normalized_value(XmlVersion::Implicit1_0).map(Some).map_err(damaged);
        }
    }
    Ok(None)
}

/// Gives `visit` each child of the element that has just opened, with the reader unless the child is empty. It must
/// then read to the child's end.
pub fn children(
    reader: &mut Reader<&[u8]>,
    mut visit: impl FnMut(&BytesStart, Option<&mut Reader<&[u8]>>) -> Result<()>,
) -> Result<()> {
    loop {
        match reader.read_event().map_err(damaged)? {
            Event::Start(child) => visit(&child, Some(reader))?,
            Event::Empty(child) => visit(&child, None)?,
            Event::End(_) => return Ok(()),
            Event::Eof => return Err(unfinished()),
            _ => {}
        }
    }
}

/// Reads to the end of the element that has just opened.
pub fn skip(element: &BytesStart, reader: &mut Reader<&[u8]>) -> Result<()> {
    reader.read_to_end(element.name()).map(drop).map_err(damaged)
}

/// Appends the text of the element that has just opened.
pub fn text(reader: &mut Reader<&[u8]>, text: &mut String) -> Result<()> {
    let start = text.len();
    loop {
        match reader.read_event().map_err(damaged)? {
            Event::Text(part) => text.push_str(&part.xml10_content()),
            Event::CData(part) => text.push_str(&part.xml10_content()),
            Event::GeneralRef(entity) => match entity.resolve_char_ref().map_err(damaged)? {
                Some(character) => text.push(character),
                None => text.push_str(
                    escape::resolve_xml_entity(&entity).ok_or_else(|| damaged("its XML has an unknown entity"))?,
                ),
            },
            Event::Start(inner) => skip(&inner, reader)?,
            Event::End(_) => break,
            Event::Eof => return Err(unfinished()),
            _ => {}
        }
    }
    if text[start..].contains("_x") {
        let escaped = text.split_off(start);
        text.push_str(&unescape_units(&escaped));
    }
    Ok(())
}

/// Appends the text of a string that may be cut into runs of different fonts. Its phonetic hints are no part of it.
pub fn rich_text(reader: &mut Reader<&[u8]>, all: &mut String) -> Result<()> {
    let leaf = |child: &BytesStart, reader: Option<&mut Reader<&[u8]>>, all: &mut String| match reader {
        Some(reader) if child.local_name().as_ref() == "t" => text(reader, all),
        Some(reader) => skip(child, reader),
        None => Ok(()),
    };
    children(reader, |child, reader| match reader {
        Some(reader) if child.local_name().as_ref() == "r" => {
            children(reader, |child, reader| leaf(child, reader, all))
        }
        reader => leaf(child, reader, all),
    })
}

pub fn unfinished() -> rowmill_diagnostic::Diagnostic {
    damaged("its XML ends in the middle of an element, as if cut short")
}
