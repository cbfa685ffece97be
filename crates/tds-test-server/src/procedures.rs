//! Procedures: a test's own, and those of the system that drivers call.

use std::sync::Arc;

use rusqlite::types::Value;

use crate::channel::little_endian;
use crate::script::{self, Statement};
use crate::session::{Answer, Session};
use crate::tokens::{self, Token, commas, has, object, syntax, until};
use crate::types::{Family, Field, Type};
use crate::values::convert;
use crate::wire::COLLATION;
use crate::{Result, Stop};

/// A variable or a parameter, with the expression that it starts with.
pub struct Declared {
    pub name: String,
    pub kind: Type,
    pub value: Option<Vec<Token>>,
}

pub struct Procedure {
    parameters: Vec<Declared>,
    body: Statement,
}

/// What a caller gives for a parameter, and gets back.
pub struct Argument {
    /// Empty if it goes by position.
    pub name: String,
    pub value: Value,
}

pub fn declarations(tokens: &[Token]) -> Result<Vec<Declared>> {
    let declared = |item: &[Token]| {
        let Token::Variable(name) = &item[0] else { return Err(syntax(item)) };
        let (kind, rest) = Type::read(&item[1 + usize::from(has(item, 1, "as"))..]).ok_or_else(|| syntax(item))?;
        let value = has(rest, 0, "=").then(|| rest[1..until(rest, "output out")].to_vec());
        Ok(Declared { name: name.clone(), kind, value })
    };
    commas(tokens).map(declared).collect()
}

impl Procedure {
    /// A batch with parameters, from the arguments at two positions.
    fn of(arguments: &[Argument], batch: usize, parameters: usize) -> Result<Arc<Self>> {
        let read = |at: usize| match arguments.get(at) {
            Some(Argument { value: Value::Text(text), .. }) => tokens::read(text),
            _ => Ok(Vec::new()),
        };
        Ok(Arc::new(Self { parameters: declarations(&read(parameters)?)?, body: script::parse(&read(batch)?)? }))
    }
}

impl Session {
    pub fn create_procedure(&mut self, name: &str, tokens: &[Token]) -> Result<()> {
        let (list, body) = tokens.split_at(until(tokens, "as"));
        let parameters = declarations(list.first().and_then(Token::group).unwrap_or(list))?;
        let body = script::parse(body.get(1..).ok_or_else(|| syntax(tokens))?)?;
        self.shared.state.lock().procedures.insert(name.to_lowercase(), Arc::new(Procedure { parameters, body }));
        Ok(())
    }

    /// Runs what follows EXEC.
    pub fn execute(&mut self, tokens: &[Token]) -> Result<()> {
        let (status, call) = match tokens {
            [Token::Variable(name), equals, call @ ..] if equals.is("=") => (Some(name), call),
            call => (None, call),
        };
        let (name, list) = object(call);
        let (mut arguments, mut outputs) = (Vec::new(), Vec::new());
        for item in commas(list) {
            let (name, value) = match item {
                [Token::Variable(name), equals, value @ ..] if equals.is("=") => (name.clone(), value),
                value => (String::new(), value),
            };
            if let [Token::Variable(variable), _] = value {
                outputs.push((variable, arguments.len()));
            }
            arguments.push(Argument { name, value: self.value(&value[..until(value, "output out")])? });
        }
        let returned = self.call(&name, &mut arguments)?;
        outputs.into_iter().try_for_each(|(variable, at)| self.assign(variable, &arguments[at].value))?;
        status.map_or(Ok(()), |status| self.assign(status, &returned.into()))
    }

    /// Calls a procedure, and gives its status. The arguments are left with their parameters' last values.
    pub fn call(&mut self, name: &str, arguments: &mut [Argument]) -> Result<i32> {
        let name = name.to_lowercase();
        let (procedure, skipped) = match name.trim_start_matches("sys.") {
            "sp_executesql" => (Procedure::of(arguments, 0, 1)?, 2),
            "sp_describe_first_result_set" => return self.describe(&*Procedure::of(arguments, 0, 1)?).map(|()| 0),
            own @ ("sp_prepare" | "sp_prepexec") => {
                let procedure = Procedure::of(arguments, 2, 1)?;
                self.prepared.push(procedure.clone());
                arguments.iter_mut().take(1).for_each(|handle| handle.value = (self.prepared.len() as i64).into());
                if own == "sp_prepare" {
                    return Ok(0);
                }
                (procedure, 3)
            }
            "sp_execute" => {
                let handle =
                    if let Some(Value::Integer(own)) = arguments.first().map(|own| &own.value) { *own } else { 0 };
                let found = self.prepared.get((handle as usize).wrapping_sub(1)).cloned();
                (found.ok_or_else(|| Stop::Error(8179, "Could not find the prepared statement.".to_owned()))?, 1)
            }
            "sp_unprepare" => return Ok(0),
            _ => {
                let found = self.shared.state.lock().procedures.get(&name).cloned();
                (found.ok_or_else(|| Stop::Error(2812, format!("Could not find stored procedure '{name}'.")))?, 0)
            }
        };
        self.enter(&procedure, arguments.get_mut(skipped..).unwrap_or_default())
    }

    fn enter(&mut self, procedure: &Procedure, arguments: &mut [Argument]) -> Result<i32> {
        let (mut variables, mut places) = (std::collections::HashMap::new(), Vec::new());
        for (position, Declared { name, kind, value }) in procedure.parameters.iter().enumerate() {
            let is_it = |(at, own): (usize, &Argument)| {
                own.name.eq_ignore_ascii_case(name) || own.name.is_empty() && at == position
            };
            let place = arguments.iter().enumerate().position(is_it);
            let value = match (place, value) {
                (Some(at), _) => arguments[at].value.clone(),
                (None, Some(default)) => self.value(default)?,
                (None, None) => return Err(Stop::Error(201, format!("The parameter '{name}' was not supplied."))),
            };
            variables.insert(name.clone(), (*kind, convert((&value).into(), *kind)?));
            places.extend(place.map(|at| (at, name)));
        }
        let (outer, temporary) = (std::mem::replace(&mut self.variables, variables), self.temporary_tables()?);
        self.reply.depth += 1;
        let outcome = self.run(&procedure.body);
        self.reply.depth -= 1;
        let own = std::mem::replace(&mut self.variables, outer);
        places.into_iter().for_each(|(at, name)| arguments[at].value = own[name].1.clone());
        for table in self.temporary_tables()?.iter().filter(|table| !temporary.contains(table)) {
            self.store.execute_batch(&format!("DROP TABLE {}", crate::translate::quote(table)))?;
        }
        match outcome {
            Err(Stop::Return(status)) => Ok(status),
            outcome => outcome.map(|()| 0),
        }
    }

    fn temporary_tables(&self) -> Result<Vec<String>> {
        let mut query = self.store.prepare_cached("SELECT name FROM sqlite_temp_schema WHERE type = 'table'")?;
        Ok(query.query_map([], |row| row.get(0))?.collect::<Result<_, _>>()?)
    }

    /// Describes the first SELECT of a batch, by running it with NULLs.
    fn describe(&mut self, batch: &Procedure) -> Result<()> {
        let nulls = batch.parameters.iter().map(|own| (own.name.clone(), (own.kind, Value::Null))).collect();
        let outer = std::mem::replace(&mut self.variables, nulls);
        let answer = self.first_query(&batch.body).map(|query| self.answer(&query)).transpose();
        self.variables = outer;
        let row = |Field { name, kind, .. }: Field| {
            let is_text = matches!(kind.family, Family::Narrow | Family::Wide);
            let numbers = [
                if kind.width == 0 { -1 } else { kind.width as i64 },
                kind.precision.into(),
                kind.scale.into(),
                if is_text { little_endian(&COLLATION[..4]) as i64 } else { 0 },
                if is_text { COLLATION[4].into() } else { 0 },
                0,
            ];
            [name, kind.to_string()].map(Value::Text).into_iter().chain(numbers.map(Value::Integer)).collect()
        };
        let texts = ["name", "system_type_name"].map(|name| Field::new(name, Type::of("nvarchar(256)")));
        let numbers = ["max_length", "precision", "scale", "tds_collation_id", "tds_collation_sort_id", "is_hidden"];
        let fields = texts.into_iter().chain(numbers.map(|name| Field::new(name, Type::of("int")))).collect();
        self.send(Answer::new(fields, answer?.into_iter().flat_map(|answer| answer.fields).map(row).collect()))
    }

    fn first_query(&self, statement: &Statement) -> Option<Vec<Token>> {
        match statement {
            Statement::Simple(tokens) if has(tokens, 0, "select with") => Some(tokens.clone()),
            Statement::Simple(tokens) if has(tokens, 0, "exec execute") => {
                let procedure =
                    self.shared.state.lock().procedures.get(&object(&tokens[1..]).0.to_lowercase()).cloned()?;
                let mut query = self.first_query(&procedure.body)?;
                query.truncate(until(&query, "where"));
                Some(query)
            }
            Statement::Block(inner) => inner.iter().find_map(|inner| self.first_query(inner)),
            _ => None,
        }
    }
}
