//! What the slices of a flow need of a database: ranges of a table's key, and a record of which have been loaded.

use rowmill_diagnostic::Result;
use rowmill_host::{KeyRange, undivided};
use rowmill_tsql::{Dialect, Sql, TableName};
use rowmill_types::DataType;
use uuid::Uuid;

use crate::{Connection, Databases, FlowLink, Step};

/// Up to `count` ranges of one width, which together hold every row, and any that is added meanwhile.
pub fn key_ranges(name: &TableName, count: usize, connection: &mut Connection) -> Result<Vec<KeyRange>> {
    let (table, dialect) = (connection.table(name)?, connection.dialect());
    let mut leading = table.unique_keys.iter().filter_map(|key| table.columns.get(*key.first()?));
    let key = leading.find(|column| column.data_type.is_some_and(DataType::is_integer));
    let key = key.ok_or_else(|| undivided(format!("the table `{name}` has no key that starts with an integer")))?;
    let mut extreme = |which: &str| -> Result<Option<i128>> {
        let sql = format!("SELECT {which}({}) FROM {}", dialect.quote(&key.name), dialect.table(&table.name));
        Ok(connection.texts(&Sql::new(sql), &[])?.first().and_then(|value| value.parse().ok()))
    };
    let mut bounds = vec![None];
    if let (Some(least), Some(most)) = (extreme("MIN")?, extreme("MAX")?) {
        let step = (most - least) / count as i128 + 1;
        bounds.extend((1..count as i128).map(|at| least + at * step).take_while(|&bound| bound <= most).map(Some));
    }
    bounds.push(None);
    Ok(bounds.windows(2).map(|pair| KeyRange { column: key.name.clone(), from: pair[0], to: pair[1] }).collect())
}

/// What keeps a query of the table to a range.
pub fn filter(range: &KeyRange, dialect: Dialect) -> String {
    let key = dialect.quote(&range.column);
    match (range.from, range.to) {
        (None, None) => String::new(),
        (None, Some(to)) => format!(" WHERE {key} < {to} OR {key} IS NULL"),
        (Some(from), None) => format!(" WHERE {key} >= {from}"),
        (Some(from), Some(to)) => format!(" WHERE {key} >= {from} AND {key} < {to}"),
    }
}

const TABLE: &str = "rowmill_slices";

/// The rows that say which slices of one load are in its database. Each is committed with its slice's own rows.
pub struct Markers {
    link: FlowLink,
    load: Uuid,
}

impl Markers {
    /// Those of a load by a bound flow, if it changes one database, in one transaction.
    pub fn of(databases: &Databases, load: Uuid) -> Option<Self> {
        databases.only_transaction().map(|link| Self { link, load })
    }

    /// What messages call the database.
    pub fn database(&self) -> &str {
        self.link.link.database()
    }

    /// Makes their table if there is none.
    pub fn provide(&self) -> Result<()> {
        self.link.link.with(0, |own| {
            let name = TableName(vec![TABLE.into()]);
            let exists = |own: &mut Connection| own.session.table(&name, &own.watch).map(|table| table.is_some());
            let columns = "load_id varchar(36) NOT NULL, slice int NOT NULL, PRIMARY KEY (load_id, slice)";
            if exists(own)? {
                return Ok(());
            }
            // Another run may be making it too.
            own.execute(format!("CREATE TABLE {TABLE} ({columns})"))
                .map(drop)
                .or_else(|problem| if exists(own)? { Ok(()) } else { Err(problem) })
        })
    }

    /// Begins the flow's transaction with a slice's marker, and says whether an earlier try has committed it instead.
    /// The key makes this wait for a try whose session is still open.
    pub fn is_loaded_else_mark(&self, slice: usize) -> Result<bool> {
        // One that no other savepoint has.
        const SAVEPOINT: u32 = 0;
        let load = self.load;
        self.link.write(|own| {
            own.session.transact(Step::Save(SAVEPOINT), &own.watch)?;
            let Err(problem) = own.execute(format!("INSERT INTO {TABLE} (load_id, slice) VALUES ('{load}', {slice})"))
            else {
                return own.session.transact(Step::Keep(SAVEPOINT), &own.watch).map(|()| false);
            };
            own.session.transact(Step::Undo(SAVEPOINT), &own.watch)?;
            let query = Sql::new(format!("SELECT slice FROM {TABLE} WHERE load_id = '{load}' AND slice = {slice}"));
            if own.texts(&query, &[])?.is_empty() { Err(problem) } else { Ok(true) }
        })
    }

    /// Removes them, once no slice can be tried again, and gives the slices that had one.
    pub fn clear(&self) -> Result<Vec<String>> {
        let mut link = self.link.link.clone();
        // A cancelled load has markers too.
        link.watch = crate::Watch::brief();
        let own_rows = format!("FROM {TABLE} WHERE load_id = '{}'", self.load);
        link.with(0, |own| {
            let loaded = own.texts(&Sql::new(format!("SELECT slice {own_rows}")), &[])?;
            // Markers that stay do no harm.
            _ = own.execute(format!("DELETE {own_rows}"));
            Ok(loaded)
        })
    }
}
