//! Reads a flat file whole and in small pieces, which must give the same rows. The `fuzzing` feature of `files` also
//! checks the vector tokeniser against the scalar one.
//!
//! An input is 16 bytes of settings, a line with the names of the columns between commas, and then the file.

use std::sync::LazyLock;

use rowmill_model::components::{EmptyFields, SourceColumn};
use rowmill_model::connections::{FileColumn, FlatFile, Format, HeaderMatch};
use rowmill_model::{Component, ComponentKind, NewColumn};
use rowmill_types::{CodePage, Conventions, DataType, Locale, Sizes};

use super::source;

static SOURCES: LazyLock<[Component; 5]> = LazyLock::new(|| {
    [
        "{ read_csv: { path: in, columns: [a] }, on_error: redirect }",
        "{ read_csv: { path: in, columns: [a], lenient: true }, on_error: redirect }",
        "{ read_csv: { path: in, columns: [a], trim: true, nulls: [NA], missing_columns: warn }, on_error: redirect }",
        "{ read_csv: { path: in, columns: [a], lenient: true }, on_error: ignore }",
        "{ read_csv: { path: in, columns: [a] } }",
    ]
    .map(source::component)
});

fn pick<T: Clone>(byte: u8, options: &[T]) -> T {
    options[usize::from(byte) % options.len()].clone()
}

pub fn run(input: &[u8]) {
    let Some((&bytes, rest)) = input.split_first_chunk::<16>() else { return };
    let [kind, format, delimiter, end, qualifier, encoding, locale, skip, flags, more, piece, width, types @ ..] =
        bytes;
    let Some(cut) = rest.iter().position(|&byte| byte == b'\n') else { return };
    let names = String::from_utf8_lossy(&rest[..cut]);
    let names = Vec::from_iter(names.split(',').filter(|name| !name.is_empty()).take(40));
    let (flag, more) = (|bit: u8| flags >> bit & 1 == 1, |bit: u8| more >> bit & 1 == 1);
    let text = |byte, options: &[&str]| Some(pick(byte, options).to_owned()).filter(|text| !text.is_empty());
    let ends = ["", "\r\n", "\n", "\r", ";", "|\n", "aa", "é"];
    let column = |(at, name): (usize, &&str)| FileColumn {
        name: name.to_string(),
        delimiter: (more(0) && at == 1).then(|| ";".into()),
        width: 1 + u32::from(width >> (at % 4 * 2) & 3),
        qualified: !(more(1) && at == 0),
    };
    let file = FlatFile {
        format: pick(format, &[Format::Delimited, Format::Delimited, Format::FixedWidth, Format::RaggedRight]),
        delimiter: text(delimiter, &["", ",", ";", "\t", "|", " ", "||", "§", "\r", "\n"]),
        row_delimiter: text(end, &ends),
        header_row_delimiter: text(end >> 4, &ends),
        qualifier: text(qualifier, &["\"", "", "'", "\"\"", "«"]),
        code_page: CodePage::new(pick(encoding, &[65001, 1252, 1200, 1201, 932, 37, 54936])).unwrap_or(CodePage::UTF_8),
        locale: Locale::from_id(pick(locale, &[127, 1033, 1031, 1036, 1041, 1055, 1025])).ok(),
        header_rows_to_skip: u32::from(skip & 3),
        data_rows_to_skip: u32::from(skip >> 6),
        names_in_first_row: !flag(0),
        header_match: if flag(1) { HeaderMatch::Position } else { HeaderMatch::Name },
        always_check_for_row_delimiters: !flag(2),
        widths_in_characters: flag(3),
        columns: names.iter().enumerate().map(column).collect(),
        ..FlatFile::new("in")
    };

    let component = &SOURCES[usize::from(kind) % SOURCES.len()];
    let ComponentKind::FlatFileSource(mut settings) = component.kind.clone() else { unreachable!("it reads a file") };
    let dispositions = settings.dispositions;
    let column = |(name, &byte): (&&str, &u8)| {
        let sizes = Sizes { length: 5, precision: pick(byte >> 6, &[9, 18, 19, 38]), scale: 2, code_page: 1252 };
        let named = DataType::names().nth(usize::from(byte & 31)).and_then(DataType::named);
        let data_type = named.and_then(|own| own.sized(sizes).ok()).filter(|&own| byte > 0 && own != DataType::Null);
        let column = NewColumn { id: None, name: name.to_string(), data_type, place: None };
        SourceColumn { field: name.to_string(), column, fast_parse: flag(4), binary: more(2), dispositions }
    };
    settings.columns = names.iter().zip(types.iter().cycle()).map(column).collect();
    settings.empty = pick(flags >> 6, &[EmptyFields::NullUnlessText, EmptyFields::Null, EmptyFields::Zero]);
    let conventions = if flag(5) { Conventions::SSIS } else { Conventions::CONVENTIONAL };

    source::put(&rest[cut + 1..]);
    let read = |piece_bytes| {
        let rows = source::read(component, file.clone(), (conventions, piece_bytes), |binder| {
            rowmill_files::flat::bind_source(&settings, binder)
        });
        rows.map_err(|problem| problem.to_string())
    };
    match (read(1 << 16), read(1 + usize::from(piece) + rest.len() / 32)) {
        (Ok(whole), Ok(pieces)) => assert_eq!(whole, pieces, "the size of a piece changes the rows"),
        (Err(whole), Err(pieces)) => assert_eq!(whole, pieces, "the size of a piece changes the error"),
        (whole, pieces) => panic!("the size of a piece decides on failure: {whole:?}, {pieces:?}"),
    }
}
