//! A table destination on a `parquet:DIR` target, where a table is a folder and each load adds a file to it.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering::Relaxed};

use rowmill_diagnostic::{Diagnostic, Result};
use rowmill_flow::Operator;
use rowmill_host::{Access, Binder, Divisible, Effect, Host, Launch, Stage};
use rowmill_model::components::{Compression, TableDestination, Timestamps};
use rowmill_model::{ConnectionKind, PropertyValue, RowsetAccess};
use rowmill_tsql::TableName;
use rowmill_types::calendar::{self, DAY, HOUR, MINUTE};
use rowmill_types::{ColumnId, Fault};

use super::mapping::Meaning;
use super::read::{self, Footer};
use super::write::{self, Columns, Rules};

/// What follows `parquet:` in the target of a destination's connection.
fn target(settings: &TableDestination, binder: &Binder) -> Option<String> {
    let Ok(ConnectionKind::Database(database)) = binder.host.connection(&settings.connection) else { return None };
    database.target.reveal().strip_prefix("parquet:").map(str::to_owned)
}

/// Whether a destination's table is a folder.
pub fn has_table(settings: &TableDestination, binder: &Binder) -> bool {
    target(settings, binder).is_some()
}

/// Binds the component.
pub fn bind(settings: &TableDestination, binder: &mut Binder) -> Result<Box<dyn Stage>> {
    if settings.first_row.or(settings.last_row).is_some() || settings.max_errors > 0 {
        return Err(Diagnostic::error(
            "unsupported",
            "a first row, a last row or a most of errors is not supported on Parquet",
        ));
    }
    let target = &target(settings, binder).unwrap_or_default();
    let (root, timestamps) = target.rsplit_once("?timestamps=").unwrap_or((target, Timestamps::NAMES[0].0));
    let timestamps =
        PropertyValue(timestamps).choice(&Timestamps::NAMES).map_err(|why| why.diagnostic("timestamps"))?;
    let root = crate::local::location(root, Access::Write, binder)?;
    let root = binder.host.local_path(&root.to_string_lossy(), Access::Other)?;
    let folder = folder_name(&table_name(settings, binder)?)?;
    let rules = Rules { dispositions: settings.dispositions, error_code, drops_ignored: true, timestamps };
    let columns = Columns::bind(settings.columns.as_deref(), rules, binder)?;
    Ok(Box::new(Bound { root, folder, columns }))
}

pub fn error_code(fault: Fault) -> u32 {
    match fault {
        _ if fault.is_truncation() => 0xC020_9078,
        Fault::SignMismatch(_) => 0xC020_9079,
        Fault::Overflow(_) => 0xC020_907A,
        _ => 0xC020_9077,
    }
}

fn table_name(settings: &TableDestination, binder: &Binder) -> Result<String> {
    match settings.rowset.access {
        RowsetAccess::Table => Ok(settings.rowset.table.clone()),
        RowsetAccess::TableVariable => binder.host.read_text(&settings.rowset.table_variable),
        _ => Err(Diagnostic::error("unsupported", "writing through a SQL command is not supported on Parquet")),
    }
}

struct Bound {
    root: PathBuf,
    folder: String,
    columns: Columns,
}

impl Stage for Bound {
    fn reads(&mut self, _wanted: &[ColumnId]) -> Vec<ColumnId> {
        self.columns.sources()
    }

    fn start(self: Box<Self>, launch: &mut Launch) -> Result<Operator> {
        let folder = find_folder(&self.root, &self.folder);
        let columns = self.columns.iter().map(|column| (column.name().to_owned(), column.mapping.meaning())).collect();
        let file = folder.join(file_name());
        let addition = Addition { table: self.folder, folder, columns, host: launch.host.clone() };
        addition.prepare()?;
        launch.on_success(addition);
        write::start(&file, self.columns, Compression::Snappy, launch)
    }

    fn divisible(&mut self) -> Option<&mut dyn Divisible> {
        Some(self)
    }
}

impl Divisible for Bound {
    fn way(&self) -> Result<&'static str, &'static str> {
        Ok("adds a file to its table for each slice")
    }
}

/// What must be seen to before a file is added to a table.
struct Addition {
    table: String,
    folder: PathBuf,
    columns: Vec<(String, Option<Meaning>)>,
    host: Arc<dyn Host>,
}

impl Effect for Addition {
    /// Another run may have begun the table since this flow started.
    fn prepare(&self) -> Result<()> {
        let files = if self.folder.is_dir() { read::files_in(&self.folder)? } else { Vec::new() };
        files.last().map_or(Ok(()), |latest| self.check_columns(&Footer::read(latest, &*self.host)?))
    }

    /// Running the flow again would add its rows a second time.
    fn commit(self: Box<Self>) -> Result<()> {
        self.host.before_commit(&self.folder.to_string_lossy())
    }
}

impl Addition {
    /// Refuses a load that would leave the table with files that cannot be read together.
    fn check_columns(&self, earlier: &Footer) -> Result<()> {
        let theirs = earlier.names().map(|name| Ok((name, Some(earlier.column(name)?.meaning))));
        let theirs: Vec<_> = theirs.collect::<Result<_>>()?;
        let ours: Vec<_> = self.columns.iter().map(|(name, meaning)| (name.as_str(), *meaning)).collect();
        let Some((name, _)) = ours.iter().chain(&theirs).find(|one| !ours.contains(one) || !theirs.contains(one))
        else {
            return Ok(());
        };
        let has = |columns: &[(&str, _)]| columns.iter().any(|column| column.0 == *name);
        let difference = match (has(&ours), has(&theirs)) {
            (true, true) => format!("its column `{name}` has another type"),
            (true, false) => format!("it has no column `{name}`"),
            (false, _) => format!("nothing fills its column `{name}`"),
        };
        Err(Diagnostic::error("table-mismatch", format!("the rows do not fit the table {}: {difference}", self.table))
            .at(earlier.place())
            .help("write the columns that the table has, or write another table"))
    }
}

/// The table's folder. Table names match in any case.
fn find_folder(root: &Path, name: &str) -> PathBuf {
    let entries = std::fs::read_dir(root).into_iter().flatten().flatten().map(|entry| entry.file_name());
    let alike = entries.filter(|own| own.to_string_lossy().to_lowercase() == name.to_lowercase());
    root.join(alike.min_by_key(|own| (own != name, own.clone())).unwrap_or_else(|| name.into()))
}

/// A name that no other load takes, and that sorts after those of earlier loads.
fn file_name() -> String {
    static LATEST: AtomicI64 = AtomicI64::new(0);
    LATEST.fetch_max(calendar::utc_now(), Relaxed);
    let now = LATEST.fetch_add(1, Relaxed);
    let (year, month, day) = calendar::civil(now / DAY);
    let (hour, minute, ticks) = (now % DAY / HOUR, now % HOUR / MINUTE, now % MINUTE);
    let random = uuid::Uuid::new_v4().as_fields().0;
    format!("{year:04}{month:02}{day:02}T{hour:02}{minute:02}{ticks:09}Z-{random:08x}.parquet")
}

/// The one folder name that stands for a table on every system: `[dbo].[Sales]` is `Sales`, and `stage.[a/b]` is
/// `stage.a%2Fb`.
fn folder_name(table: &str) -> Result<String> {
    let TableName(parts) = TableName::parse(table)?;
    let mut parts: Vec<&str> = parts.iter().map(|part| if part.is_empty() { "dbo" } else { part }).collect();
    if parts.len() == 2 && parts[0].eq_ignore_ascii_case("dbo") {
        parts.remove(0);
    }
    Ok(parts.into_iter().map(escape).collect::<Vec<_>>().join("."))
}

/// A name as one that every system takes for a folder, and that no other name becomes.
pub fn escape(part: &str) -> String {
    // On Windows these are devices in every folder, and a name loses its last spaces.
    let upper = part.to_ascii_uppercase();
    let numbered = ["COM", "LPT"].iter().any(|name| upper.strip_prefix(name).is_some_and(|n| n.chars().count() == 1));
    let is_device =
        ["CON", "PRN", "AUX", "NUL"].contains(&upper.as_str()) || (numbered && upper.ends_with(char::is_numeric));
    let mut escaped = String::new();
    for (at, c) in part.char_indices() {
        let is_plain = c.is_alphanumeric() || "_-".contains(c) || (c == ' ' && at + 1 < part.len());
        if is_plain && !(is_device && at == 0) {
            escaped.push(c);
        } else {
            c.encode_utf8(&mut [0; 4]).bytes().for_each(|byte| _ = write!(escaped, "%{byte:02X}"));
        }
    }
    escaped
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_table_is_one_folder_whatever_its_name() {
        let cases = [
            ("[dbo].[Sales]", "Sales"),
            (" DBO . Sales ", "Sales"),
            ("\"stage\".`Daily sales`", "stage.Daily sales"),
            ("warehouse..sales", "warehouse.dbo.sales"),
            ("[a]]b].[c.d ]", "a%5Db.c%2Ed%20"),
            ("[..]", "%2E%2E"),
            ("../up", "dbo.dbo.%2Fup"),
            ("[/tmp/x]", "%2Ftmp%2Fx"),
            ("[C:\\x]", "C%3A%5Cx"),
            ("[100%]", "100%25"),
            ("nul", "%6Eul"),
            ("COM1", "%43OM1"),
            ("Coma.Größe", "Coma.Größe"),
        ];
        for (table, folder) in cases {
            assert_eq!(folder_name(table).unwrap(), folder);
        }
        for table in ["", ".", "..", "[]", "[open", "[a]b", "dbo."] {
            assert_eq!(folder_name(table).unwrap_err().code, "bad-table", "{table}");
        }
    }

    #[test]
    fn later_loads_sort_later() {
        assert!((0..1000).map(|_| file_name()).is_sorted_by(|earlier, later| earlier < later));
    }
}
