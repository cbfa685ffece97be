//! Makes the packages and the files of the attempts.

use std::io::{Cursor, Write};

use zip::write::{SimpleFileOptions, ZipWriter};

use crate::attempt::Attempt;

pub fn nested(open: &str, inner: &str, close: &str, depth: usize) -> String {
    [&open.repeat(depth), inner, &close.repeat(depth)].concat()
}

pub fn lines(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(|n| line(n) + "\n").collect()
}

pub fn dtsx(inner: &str) -> Attempt {
    let package = format!("<DTS:Executable xmlns:DTS='www.microsoft.com/SqlServer/Dts'>{inner}</DTS:Executable>");
    Attempt::of("run p.dtsx").file("p.dtsx", package)
}

pub fn yaml(text: &str) -> Attempt {
    Attempt::of("run p.yaml").file("p.yaml", format!("rowmill: 1\n{text}"))
}

pub fn read(step: &str) -> Attempt {
    yaml(&format!("flow: [{step}, write_csv: out]"))
}

pub fn expression(text: &str) -> Attempt {
    yaml(&format!("variables: {{ v: '' }}\ntasks: [set: {{ v: '{text}' }}]"))
}

/// Reads the last of some variables, each of which is computed from the one before.
pub fn computed(count: usize) -> Attempt {
    let variable = |n| format!("  v{}: {{ type: int64, value: '${{@v{n}}}' }}", n + 1);
    yaml(&format!("variables:\n  v0: 0\n{}tasks: [set: {{ v0: '@v{count}' }}]", lines(count, variable)))
}

pub fn tsql(script: &str) -> Attempt {
    yaml("connections: { db: 'sqlite:db' }\ntasks: [sql: { connection: db, dialect: t-sql, file: a.sql }]")
        .file("db", "")
        .file("a.sql", script)
}

/// A short document whose entities stand for three gigabytes.
pub fn laughs() -> String {
    let entities = lines(9, |n| format!("<!ENTITY e{} '{}'>", n + 1, format!("&e{n};").repeat(10)));
    format!("<!DOCTYPE r [<!ENTITY e0 'lol'>{entities}]><r><a>&e9;</a></r>")
}

pub fn xml_source(document: &str) -> Attempt {
    read("read_xml: { path: in, rows: r, columns: [a] }").file("in", document)
}

pub fn xml_task(document: &str, operation: &str) -> Attempt {
    yaml(&format!("tasks: [xml: {{ from: in, {operation}, to: out }}]")).file("in", document)
}

/// Transforms a document of this many elements.
pub fn stylesheet(elements: usize, templates: &str) -> Attempt {
    let whole =
        format!("<stylesheet version='1.0' xmlns:xsl='http://www.w3.org/1999/XSL/Transform'>{templates}</stylesheet>");
    let prefixed = whole.replace('<', "<xsl:").replace("<xsl:/", "</xsl:");
    xml_task(&format!("<a>{}</a>", "<b/>".repeat(elements)), "transform: xsl").file("xsl", prefixed)
}

pub fn archive<const N: usize>(entries: [(&str, &str); N]) -> Vec<u8> {
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, text) in entries {
        let stored = SimpleFileOptions::default().compression_method(zip::CompressionMethod::Stored);
        zip.start_file(name, stored).expect("an entry can be added");
        zip.write_all(text.as_bytes()).expect("an entry can be written");
    }
    zip.finish().expect("an archive can be finished").into_inner()
}

/// The archive, with a first entry that claims to unpack to two gigabytes.
pub fn overstated(mut archive: Vec<u8>) -> Vec<u8> {
    let listed = archive.windows(4).position(|bytes| bytes == b"PK\x01\x02").expect("it has a directory");
    archive[listed + 27] = 0x80;
    archive
}

/// One with the sheet `S`.
pub fn workbook(rows: &str) -> Vec<u8> {
    let link = |kind, to| format!("<Relationships><Relationship Id='a' Type='/{kind}' Target='{to}'/></Relationships>");
    archive([
        ("_rels/.rels", &link("officeDocument", "book.xml")),
        ("book.xml", "<workbook xmlns:r='r'><sheets><sheet name='S' sheetId='1' r:id='a'/></sheets></workbook>"),
        ("_rels/book.xml.rels", &link("worksheet", "sheet.xml")),
        ("sheet.xml", &format!("<worksheet><sheetData>{rows}</sheetData></worksheet>")),
    ])
}

pub fn excel_query(selected: &str) -> Attempt {
    let flow = format!("flow: [read_query: {{ connection: book, query: 'select {selected}' }}, write_csv: out]");
    yaml(&format!("connections: {{ book: {{ excel: in }} }}\n{flow}")).file("in", workbook(""))
}

/// A Parquet file of one integer inside `depth` groups, after a dictionary that claims this many values.
/// Its bytes are those of Thrift's compact protocol, since no writer makes such a file.
pub fn parquet(depth: usize, dictionary: u32) -> Vec<u8> {
    fn number(n: usize) -> Vec<u8> {
        if n < 128 { vec![n as u8] } else { [vec![n as u8 | 128], number(n >> 7)].concat() }
    }
    let pages = [
        &b"\x15\x04\x15\x08\x15\x08\x4c\x15"[..],
        &number(2 * dictionary as usize),
        b"\x15\0\0\0abcd",
        b"\x15\0\x15\x08\x15\x08\x2c\x15\x02\x15\0\x15\x06\x15\x06\0\0abcd",
    ]
    .concat();
    let (root, group, leaf) = (b"\x48\x01r\x15\x02\0", b"\x35\0\x18\x01g\x15\x02\0", b"\x15\x02\x25\0\x18\x01a\0");
    let schema = [&b"\x15\x02\x19\xfc"[..], &number(depth + 2), root, &group.repeat(depth), leaf].concat();
    let size = [&b"\x16"[..], &number(2 * pages.len())].concat();
    let chunk =
        [&b"\x26\x08\x1c\x15\x02\x19\x15\0\x19\x18\x01a\x15\0\x16\x02"[..], &size, &size, b"\x26\x08\0\0"].concat();
    let footer = [&schema[..], b"\x16\x02\x19\x1c\x19\x1c", &chunk, &size, b"\x16\x02\0\0"].concat();
    [&b"PAR1"[..], &pages, &footer, &(footer.len() as u32).to_le_bytes(), b"PAR1"].concat()
}
