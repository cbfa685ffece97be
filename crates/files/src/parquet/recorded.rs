//! The SSIS types of a file's columns, as its metadata records them.

use parquet::file::metadata::{FileMetaData, KeyValue};
use rowmill_model::components::Timestamps;
use rowmill_types::{DataType, Sizes};
use serde_json::{Value, json};

use super::mapping::{Mapping, Meaning};

const KEY: &str = "rowmill.types";

/// The entry that records these columns.
pub fn entry<'a>(columns: impl Iterator<Item = (&'a str, DataType)>) -> KeyValue {
    let describe = |data_type: DataType| {
        json!({
            "type": data_type.name(),
            "length": data_type.length().filter(|&length| length != DataType::UNLIMITED),
            "precision": data_type.precision(),
            "scale": data_type.scale(),
            "code_page": data_type.code_page().map(|code_page| code_page.number()),
        })
    };
    let types: Value = columns.map(|(name, data_type)| (name, describe(data_type))).collect();
    KeyValue::new(KEY.to_owned(), types.to_string())
}

/// What one file records, which is nothing if another program wrote it.
pub struct Recorded(Value);

impl Recorded {
    pub fn of(file: &FileMetaData) -> Self {
        let entry = file.key_value_metadata().into_iter().flatten().find(|entry| entry.key == KEY);
        Self(entry.and_then(|entry| serde_json::from_str(entry.value.as_ref()?).ok()).unwrap_or_default())
    }

    /// The type of a column. Some programs keep the metadata while they change the column, so it counts only if the
    /// column is still stored as that type would be.
    pub fn data_type(&self, name: &str, found: Meaning) -> Option<DataType> {
        let column = self.0.get(name)?;
        let size = |key: &str| u32::try_from(column.get(key)?.as_u64()?).ok();
        let sizes = Sizes {
            length: size("length").unwrap_or(DataType::UNLIMITED),
            precision: size("precision").unwrap_or_default(),
            scale: size("scale").unwrap_or_default(),
            code_page: size("code_page").unwrap_or_default(),
        };
        let data_type = DataType::named(column.get("type")?.as_str()?)?.sized(sizes).ok()?;
        let mut mappings = Timestamps::NAMES.iter().map(|&(_, timestamps)| Mapping::of(data_type, timestamps));
        mappings.any(|mapping| mapping.meaning() == Some(found)).then_some(data_type)
    }
}
