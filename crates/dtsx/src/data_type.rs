//! Reads the type of a column, which connections save by number and data flows by name.

use rowmill_types::{DataType, Sizes};

use crate::obstacle::Read;
use crate::xml::Element;

/// The type that `column` declares, with its sizes.
pub fn declared(column: Element) -> Read<Option<DataType>> {
    let Some(saved) = column.attribute("dataType") else { return Ok(None) };
    let flaw = |reason: String| column.flaw(format!("column {}: {reason}", column.label()));
    let kind = match saved.parse() {
        Ok(code) => DataType::coded(code),
        // The one type that is not saved under its own name.
        Err(_) if saved == "dateTime" => Some(DataType::FileTime),
        Err(_) => DataType::named(&format!("DT_{}", saved.trim_start_matches("DT_"))),
    };
    let kind = kind.ok_or_else(|| flaw(format!("the data type {saved} is not known")))?;
    // ADO.NET records `money` as a number whose scale is "not applicable".
    if matches!(kind, DataType::Numeric { .. }) && column.attribute("scale") == Some("255") {
        return Ok(Some(DataType::Cy));
    }
    let sizes = Sizes {
        length: column.number("length")?.unwrap_or(DataType::UNLIMITED),
        precision: column.number("precision")?.or(kind.precision().map(u32::from)).unwrap_or_default(),
        scale: column.number("scale")?.unwrap_or_default(),
        code_page: column.number("codePage")?.unwrap_or_default(),
    };
    kind.sized(sizes).map(Some).map_err(flaw)
}
