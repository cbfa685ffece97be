//! Makes a command's parameters from rows, and puts its output parameters back.

use rowmill_diagnostic::{Diagnostic, Result};
use rowmill_expr::Expression;
use rowmill_flow::{Buffer, Guard};
use rowmill_host::Binder;
use rowmill_model::Name;
use rowmill_model::components::{CommandParameter, CommandValue, OleDbCommand};
use rowmill_tsql::Dialect;
use rowmill_types::{Cast, Column, ColumnId, Computed, Conventions, DataType, Failure, Fault, Field, Rounding};

use crate::convert::{from_server, to_server};
use crate::{Parameter, Rows};

/// The parameters of a command.
pub struct Arguments {
    all: Vec<Argument>,
    /// One for each parameter, and then one for what the server refuses.
    pub guards: Vec<Guard>,
    conventions: Conventions,
}

struct Argument {
    name: Name,
    value: Value,
    data_type: DataType,
}

enum Value {
    Column(Field),
    Output(Field),
    Expression(Expression),
}

/// The position of a guard, and a failure at its row of the buffer.
pub type Misfit = (usize, Failure);

fn error_code(fault: Fault) -> u32 {
    match fault {
        _ if fault.is_truncation() => 0xC020_906B,
        Fault::SignMismatch(_) => 0xC020_906C,
        Fault::Overflow(_) => 0xC020_906D,
        Fault::Refused => 0xC020_9070,
        _ => 0xC020_9069,
    }
}

impl Argument {
    fn bind(CommandParameter { name, value, data_type }: &CommandParameter, binder: &Binder) -> Result<Self> {
        let refuse = |code, why: String| {
            Diagnostic::error(code, format!("the parameter `{}` {why}", name.text)).at(name.place.clone())
        };
        let value = match value {
            Some(CommandValue::Column(column)) => Value::Column(binder.column(column)?.clone()),
            Some(CommandValue::Output(column)) => Value::Output(binder.column(column)?.clone()),
            Some(CommandValue::Formula(formula)) => Value::Expression(binder.compile(formula)?),
            None => return Err(refuse("unmapped", "is given nothing".into()).help("map an input column to it")),
        };
        let own = match &value {
            Value::Column(field) | Value::Output(field) => field.data_type,
            Value::Expression(expression) => expression.data_type(),
        };
        let data_type = data_type.unwrap_or(own);
        if !Cast::is_possible(own, data_type) {
            let why = format!("is {data_type}, which cannot take {own}");
            return Err(refuse("type-mismatch", why).help("convert the column first"));
        }
        Ok(Self { name: name.clone(), value, data_type })
    }

    fn columns(&self) -> &[ColumnId] {
        match &self.value {
            Value::Column(field) | Value::Output(field) => std::slice::from_ref(&field.id),
            Value::Expression(expression) => expression.columns(),
        }
    }
}

impl Arguments {
    pub fn bind(settings: &OleDbCommand, binder: &Binder) -> Result<Self> {
        let all = settings.parameters.iter().map(|one| Argument::bind(one, binder)).collect::<Result<Vec<_>>>()?;
        let guard = |subject: &str, column| Guard {
            subject: subject.into(),
            column,
            dispositions: settings.dispositions,
            error_code,
        };
        let own = all.iter().map(|argument| match &argument.value {
            Value::Column(field) | Value::Output(field) => guard(&field.name, Some(field.id)),
            Value::Expression(_) => guard(&argument.name.text, None),
        });
        let guards = own.chain([guard(&binder.component.name, None)]).collect();
        // As in an INSERT, digits that have no room are rounded.
        Ok(Self { all, guards, conventions: Conventions { rounding: Rounding::HalfAway, ..binder.conventions() } })
    }

    pub fn names(&self) -> Vec<&Name> {
        self.all.iter().map(|argument| &argument.name).collect()
    }

    /// The input columns that they read.
    pub fn columns(&self) -> Vec<ColumnId> {
        self.all.iter().flat_map(Argument::columns).copied().collect()
    }

    /// A NULL of each one's type.
    pub fn blanks(&self) -> Vec<Parameter> {
        let blank = |one: &Argument| Parameter {
            value: Column::null(one.data_type, 1),
            is_output: matches!(one.value, Value::Output(_)),
        };
        self.all.iter().map(blank).collect()
    }

    /// The position of each output parameter, and the column that it sets.
    fn outputs(&self) -> impl Iterator<Item = (usize, &Field)> {
        self.all
            .iter()
            .enumerate()
            .filter_map(|(at, one)| if let Value::Output(field) = &one.value { Some((at, field)) } else { None })
    }

    pub fn has_outputs(&self) -> bool {
        self.outputs().next().is_some()
    }

    /// Whether an output parameter sets this column.
    pub fn sets(&self, column: ColumnId) -> bool {
        self.outputs().any(|(_, field)| field.id == column)
    }

    /// The parameters for all rows of a buffer, and the first failure of each selected row that has one, in order.
    pub fn of(&self, buffer: &Buffer, dialect: Dialect) -> Result<(Rows, Vec<Misfit>)> {
        let (mut rows, mut misfits) = (Rows { columns: Vec::new(), len: buffer.len() }, Vec::new());
        for (at, argument) in self.all.iter().enumerate() {
            let convert = |values: &Column| to_server(values, argument.data_type, self.conventions, dialect);
            let Computed { column, failures } =
                buffer.compute(argument.columns(), |columns, len| match &argument.value {
                    Value::Expression(expression) => expression.evaluate(columns, len).then(convert),
                    Value::Column(_) | Value::Output(_) => convert(&columns[0]),
                })?;
            rows.columns.push(column);
            misfits.extend(failures.into_iter().map(|failure| (at, failure)));
        }
        misfits.sort_by_key(|(_, failure)| failure.row);
        misfits.dedup_by_key(|(_, failure)| failure.row);
        Ok((rows, misfits))
    }

    /// What a statement left in its output parameters, in the types of their columns.
    pub fn received(&self, values: &[Column], row: u32) -> Result<Vec<Column>, Misfit> {
        let convert = |((at, field), value): ((usize, &Field), &Column)| {
            let converted = from_server(value, field.data_type, self.conventions.rounding).clean();
            converted.map_err(|failure| (at, Failure { row, ..failure }))
        };
        self.outputs().zip(values).map(convert).collect()
    }

    /// Sets the columns of the output parameters, in the rows that have received values.
    pub fn put_back(&self, buffer: &mut Buffer, received: &[(u32, Vec<Column>)]) -> Result<()> {
        let rows: Vec<u32> = received.iter().map(|(row, _)| *row).collect();
        for (at, (_, field)) in self.outputs().enumerate().filter(|_| !rows.is_empty()) {
            let values: Vec<Column> = received.iter().map(|(_, values)| values[at].clone()).collect();
            let values = joined(field.data_type, &values)?.spread(&rows, buffer.len());
            buffer.set(field.id, buffer.column(field.id)?.overlay(&values, &rows));
        }
        Ok(())
    }

    /// The misfit of a row that the server has refused.
    pub fn refused(&self, row: u32, reason: &Diagnostic) -> Misfit {
        (self.all.len(), Failure::new(row as usize, Fault::Refused, &*reason.message))
    }

    /// The parameters of several buffers as one.
    pub fn gathered(&self, parts: &[Rows]) -> Result<Rows> {
        let column = |(at, argument): (usize, &Argument)| {
            joined(argument.data_type, &parts.iter().map(|part| part.columns[at].clone()).collect::<Vec<_>>())
        };
        let columns = self.all.iter().enumerate().map(column).collect::<Result<_>>()?;
        Ok(Rows { columns, len: parts.iter().map(|part| part.len).sum() })
    }
}

fn joined(data_type: DataType, parts: &[Column]) -> Result<Column> {
    Column::concat(data_type, parts).ok_or_else(|| Diagnostic::error("limit", "the parameters hold too much text"))
}
