//! Runs statements.

use std::collections::HashMap;
use std::net::TcpStream;
use std::sync::Arc;
use std::time::Duration;

use rusqlite::Connection;
use rusqlite::types::Value;

use crate::procedures::Procedure;
use crate::reply::{Change, Command, Reply};
use crate::script::Statement;
use crate::tokens::{Token, commas, has, object, syntax, until};
use crate::transactions::Transaction;
use crate::translate::{AFTER_LIST, after_top, conversion, quote};
use crate::types::{Field, Type};
use crate::values::{self, DAY, Typed, convert};
use crate::{DATABASE, Result, Shared, Stop, bulk, store};

/// What a connection has between its login and its end or a reset.
pub struct Session {
    pub id: u16,
    pub shared: Arc<Shared>,
    pub socket: TcpStream,
    pub store: Connection,
    pub reply: Reply,
    pub transaction: Transaction,
    /// Those of the present batch or procedure.
    pub variables: HashMap<String, (Type, Value)>,
    pub prepared: Vec<Arc<Procedure>>,
    /// The INSERT BULK whose rows come next.
    pub awaited: Option<bulk::Announced>,
    last_count: usize,
    /// The options that are ON, in small letters.
    options: Vec<String>,
}

/// What a query gave, up to its error if it had one.
pub struct Answer {
    pub fields: Vec<Field>,
    pub rows: Vec<Vec<Value>>,
    error: Option<Stop>,
}

impl Answer {
    pub fn new(fields: Vec<Field>, rows: Vec<Vec<Value>>) -> Self {
        Self { fields, rows, error: None }
    }

    fn complete(mut self) -> Result<Self> {
        self.error.take().map_or(Ok(self), Err)
    }
}

impl Session {
    pub fn new(id: u16, shared: Arc<Shared>, socket: TcpStream) -> Result<Self> {
        let (reply, transaction, variables, prepared, awaited, last_count, options) = Default::default();
        let store = store::open(&shared)?;
        Ok(Self { id, shared, socket, store, reply, transaction, variables, prepared, awaited, last_count, options })
    }

    /// The value of a variable such as `@@SPID`.
    pub fn global(&self, name: &str) -> Option<usize> {
        match name {
            "@@spid" => Some(self.id.into()),
            "@@trancount" => Some(self.transaction.depth),
            "@@rowcount" => Some(self.last_count),
            _ => None,
        }
    }

    fn is_on(&self, option: &str) -> bool {
        self.options.iter().any(|on| on == option)
    }

    /// Runs a statement, and tells of its errors. Most of them end only the simple statement that they are in.
    pub fn run(&mut self, statement: &Statement) -> Result<()> {
        let outcome = match statement {
            Statement::Block(inner) => inner.iter().try_for_each(|inner| self.run(inner)),
            Statement::If(condition, then, otherwise) => {
                self.holds(condition).and_then(|holds| self.run(if holds { then } else { otherwise }))
            }
            Statement::While(condition, body) => (|| {
                while self.holds(condition)? {
                    self.run(body)?;
                }
                Ok(())
            })(),
            Statement::Simple(tokens) => self.simple(tokens),
        };
        self.settle(outcome)
    }

    /// Tells of a statement's error, and does what SQL Server does after one of that number.
    pub fn settle(&mut self, outcome: Result<()>) -> Result<()> {
        self.unlock();
        let Err(Stop::Error(number, message)) = outcome else { return outcome };
        self.reply.error(number, &message);
        let rolls_back = number == 245 || self.is_on("xact_abort") && number != 50_000;
        if rolls_back {
            self.end_transaction(Change::Rollback)?;
        }
        self.reply.done(Command::Other, None);
        if rolls_back || matches!(number, 102 | 105 | 137 | 207 | 208 | 50_001..) { Err(Stop::Abort) } else { Ok(()) }
    }

    fn simple(&mut self, tokens: &[Token]) -> Result<()> {
        let rest = &tokens[1..];
        match tokens[0].name().unwrap_or_default().to_lowercase().as_str() {
            "select" | "with" => return self.select(tokens),
            "insert" if has(rest, 0, "bulk") => self.awaited = Some(self.announce(&rest[1..])?),
            "insert" | "update" | "delete" => {
                self.lock()?;
                self.query(&self.translate(tokens)?)?.complete()?;
                self.count(Command::Change, self.store.changes() as usize);
                return Ok(());
            }
            "create" | "alter" | "drop" | "truncate" => self.define(tokens)?,
            "begin" | "commit" | "rollback" | "save" => self.transact(tokens)?,
            "declare" => self.declare(rest)?,
            "set" => self.set(rest)?,
            "exec" | "execute" => self.execute(rest)?,
            "return" if rest.is_empty() => return Err(Stop::Return(0)),
            "return" => return Err(Stop::Return(self.text(rest)?.parse().unwrap_or(0))),
            "print" => {
                let message = self.text(rest)?;
                self.reply.print(&message);
            }
            "raiserror" | "throw" => self.raise(tokens)?,
            "waitfor" if has(rest, 0, "delay") => {
                let (ticks, _) = values::moment(&self.text(&rest[1..])?).ok_or_else(|| syntax(rest))?;
                self.pause(Duration::from_nanos((ticks % DAY) as u64 * 100))?;
            }
            "use" if object(rest).0.eq_ignore_ascii_case(DATABASE) => {}
            _ => return Err(syntax(tokens)),
        }
        self.reply.done(Command::Other, None);
        Ok(())
    }

    /// Ends a statement that has a count of rows.
    pub fn count(&mut self, command: Command, rows: usize) {
        self.last_count = rows;
        self.reply.done(command, Some(rows).filter(|_| !self.is_on("nocount")));
    }

    fn raise(&mut self, tokens: &[Token]) -> Result<()> {
        let arguments = tokens.get(1).and_then(Token::group).unwrap_or(&tokens[1..]);
        let texts = commas(arguments).take(2).map(|value| self.text(value)).collect::<Result<Vec<_>>>()?;
        let [first, second] = <[String; 2]>::try_from(texts).map_err(|_| syntax(arguments))?;
        match (first.parse(), second.parse()) {
            (Ok(number), _) if tokens[0].is("throw") => return Err(Stop::Error(number, second)),
            (_, Ok(0..=10)) => self.reply.print(&first),
            _ => return Err(Stop::Error(50_000, first)),
        }
        Ok(())
    }

    fn declare(&mut self, tokens: &[Token]) -> Result<()> {
        for declared in crate::procedures::declarations(tokens)? {
            self.variables.insert(declared.name.clone(), (declared.kind, Value::Null));
            if let Some(value) = &declared.value {
                self.assign(&declared.name, &self.value(value)?)?;
            }
        }
        Ok(())
    }

    fn set(&mut self, tokens: &[Token]) -> Result<()> {
        match tokens {
            [Token::Variable(name), equals, value @ ..] if equals.is("=") => self.assign(name, &self.value(value)?)?,
            [Token::Word(option), .., switch] => {
                self.options.retain(|on| !on.eq_ignore_ascii_case(option));
                self.options.extend(switch.is("on").then(|| option.to_lowercase()));
            }
            _ => return Err(syntax(tokens)),
        }
        Ok(())
    }

    pub fn assign(&mut self, name: &str, value: &Value) -> Result<()> {
        let (kind, own) = self.variables.get_mut(name).ok_or_else(|| undeclared(name))?;
        *own = convert(value.into(), *kind)?;
        Ok(())
    }

    /// The value of an expression.
    pub fn value(&self, expression: &[Token]) -> Result<Value> {
        Ok(self.query(&format!("SELECT {}", self.translate(expression)?))?.complete()?.rows.remove(0).remove(0))
    }

    fn text(&self, expression: &[Token]) -> Result<String> {
        let text = Typed::new((&self.value(expression)?).into(), Type::of("nvarchar(max)"))?;
        Ok(if let Typed::Text(text) = text { text } else { String::new() })
    }

    fn holds(&self, condition: &[Token]) -> Result<bool> {
        Ok(self.value(condition)? == Value::Integer(1))
    }

    /// A SELECT, into variables, a new table or the reply.
    fn select(&mut self, tokens: &[Token]) -> Result<()> {
        let (into, (list, _)) = (until(tokens, "into"), after_top(tokens));
        if into < tokens.len() {
            let (table, rest) = object(&tokens[into + 1..]);
            let query = [&tokens[..into], rest].concat();
            self.create_like(&table, &self.answer(&query)?.fields)?;
            self.query(&format!("INSERT INTO {} {}", quote(&table), self.translate(&query)?))?.complete()?;
            self.count(Command::Change, self.store.changes() as usize);
        } else if matches!(list, [Token::Variable(_), equals, ..] if equals.is("=")) {
            let (assignments, rest) = list.split_at(until(list, AFTER_LIST));
            let values: Vec<_> = commas(assignments).map(|item| item.get(2..).unwrap_or_default()).collect();
            let head = &tokens[..tokens.len() - list.len()];
            let answer = self.answer(&[head, &values.join(&Token::Word(",".into())), rest].concat())?.complete()?;
            for (item, value) in commas(assignments).zip(answer.rows.last().into_iter().flatten()) {
                let Token::Variable(name) = &item[0] else { return Err(syntax(item)) };
                self.assign(name, value)?;
            }
            self.count(Command::Select, answer.rows.len());
        } else {
            self.send(self.answer(tokens)?)?;
        }
        Ok(())
    }

    /// Sends a result.
    pub fn send(&mut self, answer: Answer) -> Result<()> {
        self.reply.columns(&answer.fields);
        for (position, row) in answer.rows.iter().enumerate() {
            self.shared.pass_row(position)?;
            let typed = row.iter().zip(&answer.fields).map(|(value, field)| Typed::new(value.into(), field.kind));
            self.reply.row(&answer.fields, &typed.collect::<Result<Vec<_>>>()?);
        }
        let rows = answer.complete()?.rows.len();
        self.count(Command::Select, rows);
        Ok(())
    }

    /// Runs a SELECT. A variable or a conversion that stands alone in its list gives its column its type.
    pub fn answer(&self, select: &[Token]) -> Result<Answer> {
        let (mut answer, (list, _)) = (self.query(&self.translate(select)?)?, after_top(select));
        let items: Vec<_> = commas(&list[..until(list, AFTER_LIST)]).collect();
        if items.len() == answer.fields.len() && select[0].is("select") {
            for (field, item) in answer.fields.iter_mut().zip(items) {
                let (kind, rest) = match &item[0] {
                    Token::Variable(name) => (self.variables.get(name).map(|own| own.0), &item[1..]),
                    _ => conversion(item).map_or((None, item), |(_, kind)| (Some(kind), &item[2..])),
                };
                field.kind = kind.filter(|_| rest.iter().all(|word| word.name().is_some())).unwrap_or(field.kind);
                if item[item.len() - 1].name().is_none() && !has(item, item.len() - 1, "*") {
                    field.name.clear();
                }
            }
        }
        Ok(answer)
    }

    /// Runs a statement of SQLite's.
    pub fn query(&self, sql: &str) -> Result<Answer> {
        let mut statement = self.store.prepare_cached(sql)?;
        for position in 1..=statement.parameter_count() {
            let name = statement.parameter_name(position).unwrap_or_default();
            let (_, value) = self.variables.get(name).ok_or_else(|| undeclared(name))?;
            statement.raw_bind_parameter(position, value)?;
        }
        let (mut rows, mut error) = (Vec::<Vec<Value>>::new(), None);
        for row in statement.raw_query().mapped(|row| (0..row.as_ref().column_count()).map(|at| row.get(at)).collect())
        {
            match row {
                Ok(row) => rows.push(row),
                Err(cause) if rows.is_empty() => return Err(cause.into()),
                Err(cause) => error = Some(cause.into()),
            }
        }
        let field = |(at, column): (usize, rusqlite::Column)| {
            let kind = column.decl_type().and_then(Type::declared).unwrap_or_else(|| {
                // What was computed from decimals has no more digits than a float is sure of.
                for row in &mut rows {
                    if let Value::Real(number) = &mut row[at] {
                        *number = format!("{number:.14e}").parse().unwrap_or(*number);
                    }
                }
                values::infer(rows.iter().map(|row| &row[at]))
            });
            Field::new(&column.name().chars().take(128).collect::<String>(), kind)
        };
        let fields = statement.columns().enumerate().map(field).collect();
        Ok(Answer { fields, rows, error })
    }
}

fn undeclared(name: &str) -> Stop {
    Stop::Error(137, format!("Must declare the scalar variable \"{name}\"."))
}
