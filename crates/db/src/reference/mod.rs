//! A table or a query as the reference of a Lookup or a Slowly Changing Dimension.

mod search;
mod spellings;

use rowmill_diagnostic::{Diagnostic, Result};
use rowmill_flow::Desk;
use rowmill_host::{Binder, Found, Reference, References, Request};
use rowmill_model::Name;
use rowmill_model::components::{Caching, DatabaseReference};
use rowmill_types::{Column, DataType, Field, KeyIndex, NO_ROW};

use self::search::Search;
pub(crate) use self::search::narrowed;
use crate::convert::{Inbound, same_values};
use crate::source::{Reading, describe};
use crate::table::{find_column, position};
use crate::{BoundRowset, Connection, Databases, Described, FlowLink, Link, Rows, Use, codes};

impl References for Databases {
    fn bind(&self, request: Request, binder: &mut Binder) -> Result<Box<dyn Reference>> {
        let Request { connection, settings, keys, mut columns } = request;
        let link = self.link(connection, binder)?;
        let rowset = BoundRowset::new(&settings.rowset, binder.host, binder.conventions())?;
        for (name, data_type) in &mut columns {
            let recorded = position(settings.columns.iter().map(|(own, _)| own.as_str()), &name.text);
            *data_type = recorded.map(|at| settings.columns[at].1).or(*data_type);
        }
        let check = |described: &[Described]| -> Result<Vec<Option<DataType>>> {
            let find = |name: &Name| {
                let at = find_column(described.iter().map(|own| &*own.name), name, &title(&rowset))?;
                Ok::<_, Diagnostic>(described[at].data_type)
            };
            for (name, field) in &keys {
                // Types that were recorded on one server say nothing against those of another.
                find(name)?
                    .filter(|_| settings.columns.is_empty())
                    .map_or(Ok(()), |own| can_equal(field, name, own))?;
            }
            columns.iter().map(|(name, known)| Ok(known.or(find(name)?))).collect()
        };
        let look = |connection: &mut Connection| check(&describe(&rowset, connection)?);
        let types: Vec<_> = if columns.iter().all(|(_, known)| known.is_some()) {
            // Only a plain query is sure to describe itself.
            if rowset.tables().is_some() {
                self.verify(&link.link, binder, |connection| look(connection).map(drop));
            }
            columns.iter().map(|(_, known)| *known).collect()
        } else {
            link.link.inspect(look).or_else(|problem| match problem.code == codes::MISSING_TABLE {
                true => check(&to_be_created(&rowset, &link.link)).map_err(|_| problem),
                false => Err(problem),
            })?
        };
        self.expect_reading(&link, &rowset);
        if settings.caching != Caching::Full {
            link.declare(Use::Lookup);
        }
        let typed = |((name, _), own): (_, Option<DataType>)| (name, own.unwrap_or(DataType::STRING));
        Ok(Box::new(Bound {
            inbound: Inbound::new(&link.link, binder.conventions().rounding),
            link,
            rowset,
            settings: settings.clone(),
            keys: keys.into_iter().map(|(name, field)| (name, field.data_type)).collect(),
            columns: columns.into_iter().zip(types).map(typed).collect(),
            search: None,
        }))
    }
}

fn title(rowset: &BoundRowset) -> String {
    match rowset {
        BoundRowset::Table(name) => format!("the table `{name}`"),
        BoundRowset::Query(_) => "the result of the query".to_owned(),
    }
}

/// The columns of the tables that `--create-tables` will make for a rowset.
fn to_be_created(rowset: &BoundRowset, link: &Link) -> Vec<Described> {
    let tables = rowset.tables().unwrap_or_default();
    let columns = tables.iter().filter_map(|table| link.recorded()?.columns(link, table)).flatten();
    columns.map(|column| Described { name: column.name, data_type: Some(column.data_type), sql_type: None }).collect()
}

/// Refuses a key that would hardly ever match. A server's text may stand for any value, and its numbers for bits.
fn can_equal(field: &Field, name: &Name, other: DataType) -> Result<()> {
    let own = field.data_type;
    let is_numeric = |data_type: DataType| data_type.is_number() || data_type == DataType::Bool;
    let are_alike = (is_numeric(own) && is_numeric(other)) || (own.has_date() && other.has_date());
    if other.is_text() || are_alike || own.widen(other).is_some() {
        return Ok(());
    }
    let message = format!("{} is {own}, and {} in the database is {other}", field.name, name.text);
    Err(Diagnostic::error("type-mismatch", message).at(name.place.clone()).help("convert one of them first"))
}

struct Bound {
    link: FlowLink,
    rowset: BoundRowset,
    settings: DatabaseReference,
    /// Each key, with the type of the input column that it meets.
    keys: Vec<(Name, DataType)>,
    columns: Vec<(Name, DataType)>,
    inbound: Inbound,
    search: Option<Search>,
}

impl Bound {
    /// The server's values of the columns to bring in, in their types.
    fn converted(&self, given: &[Column]) -> Result<Vec<Column>> {
        let convert = |(values, (name, data_type)): (&Column, &(Name, DataType))| {
            self.inbound.cast(values, data_type.uncut()).clean().map_err(|failure| {
                let message = format!("{} in {}: {}", name.text, self.name(), failure.message(&name.text));
                Diagnostic::error(codes::CHANGED_COLUMN, message)
                    .at(name.place.clone())
                    .help(failure.remedy(&name.text))
            })
        };
        given.iter().zip(&self.columns).map(convert).collect()
    }
}

fn names(columns: &[(Name, DataType)]) -> Vec<Name> {
    columns.iter().map(|(name, _)| name.clone()).collect()
}

impl Reference for Bound {
    fn name(&self) -> String {
        title(&self.rowset)
    }

    fn types(&self) -> Vec<DataType> {
        self.columns.iter().map(|&(_, data_type)| data_type).collect()
    }

    fn keep(&mut self, columns: &[usize]) -> Vec<DataType> {
        self.columns = columns.iter().map(|&at| self.columns[at].clone()).collect();
        self.keys.iter().chain(&self.columns).map(|&(_, data_type)| data_type.uncut()).collect()
    }

    fn read(&self, bytes: usize, take: &mut dyn FnMut(Vec<Column>) -> Result<()>) -> Result<()> {
        let fields = [names(&self.keys), names(&self.columns)].concat();
        let reading = Reading { rowset: self.rowset.clone(), keys: None, fields, bytes };
        let mut convert = |mut rows: Rows| {
            let mut is_lost = vec![false; rows.len];
            for (values, &(_, data_type)) in rows.columns.iter_mut().zip(&self.keys) {
                *values = same_values(values, data_type.uncut(), &mut is_lost);
            }
            let mut keys =
                rows.take(&Vec::from_iter((0..rows.len as u32).filter(|&row| !is_lost[row as usize]))).columns;
            let others = self.converted(&keys.split_off(self.keys.len()))?;
            take([keys, others].concat())
        };
        self.link.read(|connection| {
            connection.watch = connection.watch.within(self.settings.timeout);
            reading.run(connection, &mut convert)
        })
    }

    fn open(&mut self) -> Result<bool> {
        let (keys, columns) = (&self.keys, names(&self.columns));
        let search =
            self.link.read(|connection| Search::new(&self.rowset, &self.settings, keys, columns, connection))?;
        self.link.may_change(self.search.insert(search).tables.as_deref())
    }

    fn find(&self, keys: &[Column], desk: &Desk) -> Result<Found> {
        let unready = || Diagnostic::internal("a reference is not ready to be searched");
        let search = self.search.as_ref().ok_or_else(unready)?;
        let firsts = KeyIndex::new(keys.to_vec(), |_| true).ok_or_else(unready)?.find(keys);
        let distinct: Vec<u32> = (0..).zip(&firsts).filter(|(row, first)| row == *first).map(|(row, _)| row).collect();
        let (mut partners, mut parts, mut len) = (vec![NO_ROW; firsts.len()], Vec::new(), 0);
        let mut take = |asked: Vec<u32>, rows: Rows| {
            let mut kept = Vec::new();
            for (at, key) in (0..).zip(asked) {
                if let Some(partner) = partners.get_mut(key as usize).filter(|partner| **partner == NO_ROW) {
                    *partner = (len + kept.len()) as u32;
                    kept.push(at);
                }
            }
            len += kept.len();
            let columns = self.converted(&rows.take(&kept).columns)?;
            parts.push(Vec::from_iter(columns.iter().map(Column::compact)).into_iter());
            Ok(())
        };
        let link = self.link.at(desk, self.settings.timeout);
        link.read(|connection| search.run(keys, distinct, connection, &mut take))?;
        let join = |&(_, data_type): &(Name, DataType)| {
            let whole = Column::concat(data_type.uncut(), &Vec::from_iter(parts.iter_mut().filter_map(Iterator::next)));
            whole.ok_or_else(|| {
                Diagnostic::error("limit", "the matches of one buffer have more text than a column holds")
                    .help("lower DefaultBufferMaxRows")
            })
        };
        let columns = self.columns.iter().map(join).collect::<Result<_>>()?;
        Ok(Found { columns, len, rows: firsts.iter().map(|&first| partners[first as usize]).collect() })
    }

    fn writes(&self) -> u64 {
        self.link.writes()
    }
}
