//! The Bulk Insert Task.

use rowmill_types::CodePage;

use super::{Location, LocationKind};
use crate::components::TableDestination;
use crate::{Name, Properties, PropertyError, PropertyValue};

/// The designer's names for terminators.
const TERMINATORS: [(&str, &str); 9] = [
    ("{CR}{LF}", "\r\n"),
    ("{CR}", "\r"),
    ("{LF}", "\n"),
    ("Semicolon {;}", ";"),
    ("Colon {:}", ":"),
    ("Comma {,}", ","),
    ("Tab", "\t"),
    ("Tab {t}", "\t"),
    ("Vertical Bar {|}", "|"),
];

/// Bulk Insert Task: loads a file that has a field for each column of a table.
#[derive(Debug, Clone)]
pub struct BulkInsert {
    /// The file.
    pub source: Location,
    /// What ends each field but the last.
    pub field_terminator: String,
    /// What ends the last.
    pub row_terminator: String,
    /// The file's encoding, unless it is wide.
    pub code_page: CodePage,
    /// Whether it is UTF-16.
    pub is_wide: bool,
    /// The table, and how it is loaded.
    pub destination: TableDestination,
}

impl BulkInsert {
    /// A task with SSIS's defaults, and no file or table yet.
    pub fn new(connection: Name) -> Self {
        let mut destination = TableDestination::new(connection);
        destination.fast_load.options.check_constraints = true;
        Self {
            source: Location { kind: LocationKind::Connection, text: String::new() },
            field_terminator: "\t".to_owned(),
            row_terminator: "\r\n".to_owned(),
            code_page: CodePage::WINDOWS_1252,
            is_wide: false,
            destination,
        }
    }
}

impl Properties for BulkInsert {
    fn set(&mut self, name: &str, value: PropertyValue) -> Result<(), PropertyError> {
        const FILE_TYPES: [(&str, Option<bool>); 4] = [
            ("DTSBulkInsert_DataFileType_Char", Some(false)),
            ("DTSBulkInsert_DataFileType_Native", None),
            ("DTSBulkInsert_DataFileType_WideChar", Some(true)),
            ("DTSBulkInsert_DataFileType_WideNative", None),
        ];
        let lacking = |what: &str| PropertyError::Invalid(format!("{what} is not supported"));
        let row = || value.number().map(|row: u64| Some(row).filter(|&row| row > 0));
        let TableDestination { connection, rowset, fast_load, first_row, last_row, max_errors, .. } =
            &mut self.destination;
        match name.to_ascii_lowercase().as_str() {
            "sourceconnection" => self.source.text = value.text(),
            "destinationconnection" => connection.text = value.text(),
            "destinationtablename" => rowset.table = value.text(),
            "fieldterminator" => self.field_terminator = terminator(value)?,
            "rowterminator" => self.row_terminator = terminator(value)?,
            "codepage" => {
                self.code_page = match value.0.trim().to_ascii_uppercase().as_str() {
                    "RAW" | "ACP" => CodePage::WINDOWS_1252,
                    "OEM" => PropertyValue("437").code_page()?,
                    _ => value.code_page()?,
                }
            }
            "datafiletype" => self.is_wide = value.choice(&FILE_TYPES)?.ok_or_else(|| lacking("native data"))?,
            "useformatfile" if value.boolean()? => return Err(lacking("a format file")),
            "useformatfile" | "formatfile" => {}
            "firstrow" => *first_row = row()?,
            "lastrow" => *last_row = row()?,
            "maximumerrors" => *max_errors = value.number()?,
            "batchsize" => fast_load.commit_size = value.number()?,
            "keepidentity" => fast_load.keep_identity = value.boolean()?,
            "keepnulls" => fast_load.keep_nulls = value.boolean()?,
            "tablelock" => fast_load.options.table_lock = value.boolean()?,
            "checkconstraints" => fast_load.options.check_constraints = value.boolean()?,
            "firetriggers" => fast_load.options.fire_triggers = value.boolean()?,
            "sorteddata" => fast_load.options.order = value.optional(),
            _ => return Err(PropertyError::Unknown),
        }
        Ok(())
    }
}

/// A terminator by the designer's name, or as BULK INSERT spells it: `0x0a`, or text with `\t`, `\r`, `\n` and `\0`.
fn terminator(PropertyValue(text): PropertyValue) -> Result<String, PropertyError> {
    let named = TERMINATORS.iter().find(|(name, _)| name.eq_ignore_ascii_case(text)).map(|&(_, sign)| sign.to_owned());
    let coded = || {
        let digits = text.strip_prefix("0x")?;
        let byte = |at| u8::from_str_radix(digits.get(at..at + 2)?, 16).ok().map(char::from);
        (0..digits.len()).step_by(2).map(byte).collect()
    };
    let escaped = || {
        let escapes = [("\\t", "\t"), ("\\r", "\r"), ("\\n", "\n"), ("\\0", "\0"), ("{CR}", "\r"), ("{LF}", "\n")];
        let part = |part: &str| escapes.iter().fold(part.to_owned(), |part, (escape, sign)| part.replace(escape, sign));
        text.split("\\\\").map(part).collect::<Vec<_>>().join("\\")
    };
    let sign = named.or_else(coded).unwrap_or_else(escaped);
    if sign.is_empty() { Err(PropertyError::Invalid("a terminator cannot be empty".to_owned())) } else { Ok(sign) }
}
