//! The components that use a database.

use rowmill_types::DataType;

use crate::{ColumnRef, Dispositions, Name, Properties, PropertyError, PropertyValue};

/// OLE DB Destination.
#[derive(Debug, Clone)]
pub struct OleDbDestination {
    /// The OLE DB connection.
    pub connection: Name,
    /// OpenRowset: the table as SQL names it, as in `[dbo].[Sales]`.
    pub table: String,
    /// OpenRowsetVariable: a variable that holds such a name.
    pub table_variable: String,
    /// Whether the variable names the table.
    pub through_variable: bool,
    /// Whether rows are loaded in bulk, rather than one by one.
    pub is_fast_load: bool,
    /// How they are loaded in bulk.
    pub fast_load: FastLoad,
    /// CommandTimeout, in seconds. 0 is unlimited.
    pub timeout: u32,
    /// The table's columns, as the package records them. `None` writes every column of the input as it is.
    pub columns: Option<Vec<ExternalColumn>>,
    /// What happens to a row that does not fit. One that is ignored is not written.
    pub dispositions: Dispositions,
}

/// A column of a table or a file that a destination writes.
#[derive(Debug, Clone)]
pub struct ExternalColumn {
    /// Its name.
    pub name: Name,
    /// What fills it, if anything does.
    pub source: Option<ColumnRef>,
    /// Its type, unless that follows from what fills it.
    pub data_type: Option<DataType>,
}

/// The settings of a bulk load.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct FastLoad {
    /// FastLoadKeepIdentity: whether an identity column takes the values that are given.
    pub keep_identity: bool,
    /// FastLoadKeepNulls: whether a NULL stays one in a column that has a default.
    pub keep_nulls: bool,
    /// FastLoadMaxInsertCommitSize: the rows in a commit. 0 is one commit at the end.
    pub commit_size: u32,
    /// FastLoadOptions.
    pub options: FastLoadOptions,
}

/// The hints of a bulk load.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct FastLoadOptions {
    /// TABLOCK.
    pub table_lock: bool,
    /// CHECK_CONSTRAINTS.
    pub check_constraints: bool,
    /// FIRE_TRIGGERS.
    pub fire_triggers: bool,
    /// ROWS_PER_BATCH.
    pub rows_per_batch: Option<u32>,
    /// KILOBYTES_PER_BATCH.
    pub kilobytes_per_batch: Option<u32>,
    /// What stands in the parentheses of ORDER, as in `[Day] ASC, Id DESC`.
    pub order: Option<String>,
}

impl OleDbDestination {
    /// A fast load of every input column, into a table that is not named yet.
    pub fn new(connection: Name) -> Self {
        Self {
            connection,
            table: String::new(),
            table_variable: String::new(),
            through_variable: false,
            is_fast_load: true,
            fast_load: FastLoad::default(),
            timeout: 0,
            columns: None,
            dispositions: Dispositions::default(),
        }
    }
}

impl Properties for OleDbDestination {
    fn set(&mut self, name: &str, value: PropertyValue) -> Result<(), PropertyError> {
        match name.to_ascii_lowercase().as_str() {
            "accessmode" => {
                (self.is_fast_load, self.through_variable) = match value.number::<u8>()? {
                    0 => (false, false),
                    1 => (false, true),
                    3 => (true, false),
                    4 => (true, true),
                    other => return Err(PropertyError::Invalid(format!("the mode {other} names no table"))),
                }
            }
            "openrowset" => self.table = value.text(),
            "openrowsetvariable" => self.table_variable = value.text(),
            "commandtimeout" => self.timeout = value.number()?,
            "fastloadkeepidentity" => self.fast_load.keep_identity = value.boolean()?,
            "fastloadkeepnulls" => self.fast_load.keep_nulls = value.boolean()?,
            "fastloadmaxinsertcommitsize" => self.fast_load.commit_size = value.number()?,
            "fastloadoptions" => self.fast_load.options = FastLoadOptions::parse(value.0)?,
            _ => return Err(PropertyError::Unknown),
        }
        Ok(())
    }
}

impl FastLoadOptions {
    fn parse(list: &str) -> Result<Self, PropertyError> {
        let (mut options, mut depth) = (Self::default(), 0);
        let separates = |c: char| {
            depth += i64::from(c == '(') - i64::from(c == ')');
            c == ',' && depth == 0
        };
        for option in list.split(separates).map(str::trim).filter(|option| !option.is_empty()) {
            let (name, rest) = option.split_at(option.find(['=', '(']).unwrap_or(option.len()));
            let number = || PropertyValue(rest.trim_start_matches('=')).number().map(Some);
            let columns = rest.strip_prefix('(').and_then(|rest| rest.strip_suffix(')'));
            match (name.trim().to_ascii_uppercase().as_str(), rest, columns) {
                ("TABLOCK", "", _) => options.table_lock = true,
                ("CHECK_CONSTRAINTS", "", _) => options.check_constraints = true,
                ("FIRE_TRIGGERS", "", _) => options.fire_triggers = true,
                ("ROWS_PER_BATCH", ..) => options.rows_per_batch = number()?,
                ("KILOBYTES_PER_BATCH", ..) => options.kilobytes_per_batch = number()?,
                ("ORDER", _, Some(columns)) => options.order = Some(columns.trim().to_owned()),
                _ => return Err(PropertyError::Invalid(format!("{option:?} is not an option of fast load"))),
            }
        }
        Ok(options)
    }
}
