//! INSERT BULK, the rows that follow it, and the question that `mssql-tds` asks before it.

use rusqlite::config::DbConfig::{SQLITE_DBCONFIG_ENABLE_FKEY, SQLITE_DBCONFIG_ENABLE_TRIGGER};
use rusqlite::types::Value;

use crate::channel::Input;
use crate::reply::Command;
use crate::session::{Answer, Session};
use crate::tokens::{self, Token, commas, object, syntax};
use crate::translate::quote;
use crate::types::{Family, Field, Type};
use crate::{BulkLoad, Result, Stop, store, wire};

/// An INSERT BULK, and the types that it gives its columns.
pub struct Announced(BulkLoad, Vec<Type>);

impl Session {
    /// Answers a batch that asks for a table's columns under FMTONLY, and for their collations. It says if it is one.
    pub fn answer_metadata_query(&mut self, batch: &str) -> Result<bool> {
        let named = batch.split_once("sp_tablecollations_100 ").map(|(_, name)| tokens::read(name)).transpose()?;
        let Some([Token::Text(name), ..]) = named.as_deref() else { return Ok(false) };
        let table = object(&tokens::read(name)?).0;
        self.send(self.query(&format!("SELECT {}", self.transaction.depth))?)?;
        let columns = store::columns(&self.store, &table)?;
        let mut shape = self.query(&format!("SELECT * FROM {} LIMIT 0", quote(&table)))?;
        for (field, column) in shape.fields.iter_mut().zip(&columns) {
            (field.is_nullable, field.is_identity) = (column.is_nullable, column.counter().is_some());
        }
        let collation = |field: &Field| {
            let is_text = matches!(field.kind.family, Family::Narrow | Family::Wide) && field.kind.name != "xml";
            let name = is_text.then(|| "SQL_Latin1_General_CP1_CI_AS".to_owned());
            vec![Value::Null, field.name.clone().into(), Value::Null, name.into()]
        };
        let collations = shape.fields.iter().map(collation).collect();
        self.send(shape)?;
        let fields =
            ["colid", "name", "tds_collation", "collation"].map(|name| Field::new(name, Type::of("nvarchar(128)")));
        self.send(Answer::new(fields.into(), collations)).map(|()| true)
    }

    /// Reads what follows INSERT BULK.
    pub fn announce(&self, tokens: &[Token]) -> Result<Announced> {
        let (table, rest) = object(tokens);
        let list = |at: usize| commas(rest.get(at).and_then(Token::group).unwrap_or_default());
        let column = |item: &[Token]| Some((item[0].name()?.to_owned(), Type::read(&item[1..])?.0));
        let (columns, types) = list(0).map(column).collect::<Option<_>>().ok_or_else(|| syntax(rest))?;
        let hints = list(2).map(|hint| Ok(self.translate(hint)?.to_uppercase())).collect::<Result<_>>()?;
        store::columns(&self.store, &table)?;
        Ok(Announced(BulkLoad { table, columns, hints, rows: 0 }, types))
    }

    /// Takes the rows of the INSERT BULK that came before. Either all are inserted or none.
    pub fn load(&mut self, input: &mut Input) -> Result<()> {
        let Announced(mut load, types) = self.awaited.take().ok_or(Stop::Disconnect)?;
        let values = self.read_rows(input, &types);
        input.rest()?;
        let values = values?;
        load.rows = values.len() / types.len().max(1);
        self.shared.state.lock().record.loads.push(load.clone());
        self.lock()?;
        let has = |hint: &str| load.hints.iter().any(|own| own == hint);
        self.enforce(has("CHECK_CONSTRAINTS"), has("FIRE_TRIGGERS"))?;
        self.store.execute_batch("SAVEPOINT bulk")?;
        let outcome = self.insert_rows(&load, &values, has("KEEP_NULLS"));
        self.store.execute_batch(if outcome.is_ok() { "RELEASE bulk" } else { "ROLLBACK TO bulk; RELEASE bulk" })?;
        self.enforce(true, true)?;
        outcome.map(|()| self.count(Command::Change, load.rows))
    }

    /// The values of all the rows, one after another.
    fn read_rows(&self, input: &mut Input, announced: &[Type]) -> Result<Vec<Value>> {
        let (mut types, mut values, mut rows) = (Vec::new(), Vec::new(), 0);
        input.take(1)?;
        for _ in 0..input.number(2)? {
            input.take(6)?;
            let kind = wire::read_type(input)?;
            if kind.is_legacy() {
                input.text(2)?;
            }
            input.text(1)?;
            types.push(kind);
        }
        let agree = |(sent, said): (&Type, &Type)| {
            (sent.family, sent.width, sent.scale) == (said.family, said.width, said.scale)
        };
        if types.len() != announced.len() || !types.iter().zip(announced).all(agree) {
            return Err(Stop::Error(4816, "Invalid column type from bcp client.".to_owned()));
        }
        while input.number(1)? == 0xD1 {
            self.shared.pass_row(rows)?;
            for &kind in &types {
                values.push(wire::read_value(kind, true, input)?.fitted(kind)?.stored(kind));
            }
            rows += 1;
        }
        Ok(values)
    }

    fn enforce(&self, constraints: bool, triggers: bool) -> Result<()> {
        self.store.set_db_config(SQLITE_DBCONFIG_ENABLE_FKEY, constraints)?;
        self.store.set_db_config(SQLITE_DBCONFIG_ENABLE_TRIGGER, triggers)?;
        Ok(self.store.pragma_update(None, "ignore_check_constraints", !constraints)?)
    }

    fn insert_rows(&self, load: &BulkLoad, values: &[Value], keeps_nulls: bool) -> Result<()> {
        let (columns, width) = (store::columns(&self.store, &load.table)?, load.columns.len().max(1));
        let mut markers = Vec::new();
        for (position, name) in load.columns.iter().enumerate() {
            let column = columns.iter().find(|column| column.name == *name);
            let default = column.and_then(|column| column.default.as_ref()).filter(|_| !keeps_nulls);
            markers.push(default.map_or("?".to_owned(), |default| format!("coalesce(?, {default})")));
            if let Some(counter) = column.and_then(store::StoredColumn::counter) {
                let number = |value: &Value| if let Value::Integer(number) = value { Some(*number) } else { None };
                let last = &mut self.shared.state.lock().identities[counter];
                *last = values.iter().skip(position).step_by(width).filter_map(number).chain(*last).max();
            }
        }
        let names: Vec<_> = load.columns.iter().map(|name| quote(name)).collect();
        let sql = format!("INSERT INTO {} ({}) VALUES ({})", quote(&load.table), names.join(", "), markers.join(", "));
        let mut insert = self.store.prepare(&sql)?;
        values.chunks(width).try_for_each(|row| Ok(insert.execute(rusqlite::params_from_iter(row)).map(drop)?))
    }
}
