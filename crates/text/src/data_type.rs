//! The names of types: the format's own, and SSIS's.

use std::mem::discriminant;

use rowmill_diagnostic::Diagnostic;
use rowmill_types::DataType::{self, *};
use rowmill_types::{CodePage, Sizes};

use crate::yaml::Node;
use crate::yaml::probe::Ask;

/// Each name, and the type that it gives without sizes.
const NAMES: [(&str, DataType); 25] = [
    ("text", DataType::STRING),
    ("int", I4),
    ("int8", I1),
    ("int16", I2),
    ("int32", I4),
    ("int64", I8),
    ("uint8", UI1),
    ("uint16", UI2),
    ("uint32", UI4),
    ("uint64", UI8),
    ("float", R8),
    ("float32", R4),
    ("float64", R8),
    ("decimal", Numeric { precision: 18, scale: 0 }),
    ("money", Cy),
    ("bool", Bool),
    ("date", DbDate),
    ("time", DbTime2 { scale: 7 }),
    ("timestamp", DbTimestamp2 { scale: 7 }),
    ("timestamptz", DbTimestampOffset { scale: 7 }),
    ("uuid", Guid),
    ("bytes", Bytes { length: DataType::UNLIMITED }),
    ("blob", Image),
    ("long_text", Text { code_page: CodePage::UTF_8 }),
    ("long_utf16", NText),
];

/// What SQL and other languages call some of them.
const FOREIGN: [(&str, &str); 12] = [
    ("string str char nchar varchar nvarchar", "text"),
    ("integer", "int32"),
    ("bigint long", "int64"),
    ("smallint short", "int16"),
    ("number numeric", "decimal(12,2)"),
    ("double real", "float64"),
    ("currency", "money"),
    ("boolean bit", "bool"),
    ("datetime datetime2", "timestamp"),
    ("datetimeoffset", "timestamptz"),
    ("guid uniqueidentifier", "uuid"),
    ("binary varbinary bytea", "bytes"),
];

impl Node<'_> {
    /// A type, as in `text(12)` or `DT_STR(50,1252)`.
    pub fn data_type(self) -> Option<DataType> {
        self.note(|| Ask::Type(NAMES.iter().map(|entry| entry.0).chain(DataType::names()).map(Into::into).collect()));
        parse(&self.text()?).map_err(|problem| self.report(problem)).ok()
    }
}

/// How a type is written: by the format's own name, if it has one.
pub fn spell(data_type: DataType) -> String {
    let ssis = data_type.to_string();
    let sizes = ssis.find('(').map_or("", |start| &ssis[start..]);
    // `int32` comes after `int`, and says more.
    let alike = NAMES.iter().rev().filter(|(_, kind)| discriminant(kind) == discriminant(&data_type));
    let spellings = alike.flat_map(|(name, _)| [(*name).to_owned(), format!("{name}{sizes}")]);
    let own = spellings.into_iter().find(|spelling| parse(spelling).is_ok_and(|read| read == data_type));
    own.unwrap_or(ssis)
}

fn parse(text: &str) -> Result<DataType, Diagnostic> {
    let (name, sizes) = text.split_once('(').map_or((text, None), |(name, sizes)| (name, Some(sizes)));
    let name = name.trim();
    let own = NAMES.iter().find(|entry| entry.0.eq_ignore_ascii_case(name)).map(|entry| entry.1);
    let Some(kind) = own.or_else(|| DataType::named(name)) else {
        let problem = Diagnostic::error("unknown-type", format!("`{name}` is not a type"));
        return Err(match name.to_ascii_uppercase().starts_with("DT_") {
            true => problem.suggest(name, DataType::names()),
            false => match FOREIGN.iter().find(|(names, _)| names.split(' ').any(|own| own.eq_ignore_ascii_case(name)))
            {
                Some((_, own)) => problem.help(format!("did you mean `{own}`?")),
                None => problem.suggest(name, NAMES.map(|entry| entry.0)),
            },
        });
    };
    let misspelled = || {
        let problem = Diagnostic::error("bad-value", format!("`{text}` does not have the sizes that its type takes"));
        problem.help(format!("write it as in `{name}{}`", example_sizes(kind)))
    };
    let numbers: Option<Vec<u32>> = match sizes {
        Some(sizes) => {
            sizes.strip_suffix(')').and_then(|list| list.split(',').map(|n| n.trim().parse().ok()).collect())
        }
        None => Some(Vec::new()),
    };
    let none = Sizes::default();
    let sizes = match (kind, &numbers.ok_or_else(misspelled)?[..]) {
        // A guessed scale would round values in silence.
        (Numeric { .. } | Decimal { .. } | Str { .. }, []) => return Err(misspelled()),
        (WStr { .. } | Bytes { .. }, []) => Sizes { length: DataType::UNLIMITED, ..none },
        (DbTime2 { .. } | DbTimestamp2 { .. } | DbTimestampOffset { .. }, []) => Sizes { scale: 7, ..none },
        (Text { code_page }, []) => Sizes { code_page: code_page.number(), ..none },
        (_, []) => none,
        (WStr { .. } | Bytes { .. } | Str { .. }, &[length]) => Sizes { length, ..none },
        (Str { .. }, &[length, code_page]) => Sizes { length, code_page, ..none },
        (Text { .. }, &[code_page]) => Sizes { code_page, ..none },
        (Numeric { .. }, &[precision]) => Sizes { precision, ..none },
        (Numeric { .. }, &[precision, scale]) => Sizes { precision, scale, ..none },
        (Decimal { .. } | DbTime2 { .. } | DbTimestamp2 { .. } | DbTimestampOffset { .. }, &[scale]) => {
            Sizes { scale, ..none }
        }
        _ => return Err(misspelled()),
    };
    kind.sized(sizes).map_err(|reason| Diagnostic::error("bad-value", reason))
}

fn example_sizes(kind: DataType) -> &'static str {
    match kind {
        WStr { .. } | Bytes { .. } => "(50)",
        Str { .. } => "(50,1252)",
        Text { .. } => "(1252)",
        Numeric { .. } => "(12,2)",
        Decimal { .. } | DbTime2 { .. } | DbTimestamp2 { .. } | DbTimestampOffset { .. } => "(3)",
        _ => "",
    }
}
