//! Values and conditions.
//!
//! On SQLite a decimal is a number where one holds it exactly, and otherwise text. `decimals` says what follows.

mod aggregate;
mod arithmetic;
mod binary;
mod calls;
mod choice;
mod comparison;
mod condition;
mod constant;
mod convert;
mod decimals;
mod guards;
mod numbers;
mod precedence;
mod store;
mod subquery;
mod text;
mod window;

use rowmill_diagnostic::{Diagnostic, Result};
use sqlparser::ast::{Expr, Ident};

pub(super) use self::calls::is_aggregate;
pub use self::convert::is_guid;
use super::{Translator, Value};
use crate::{Target, Type};

/// The longest translation of one value, unless that is less than this many times its statement.
const MOST_MEGABYTES: usize = 4;
const MOST_GROWTH: usize = 100;

impl Translator<'_> {
    /// An expression where T-SQL wants a value.
    pub(super) fn value(&mut self, expr: &Expr) -> Result<Value> {
        let value = self.value_of_any_length(expr)?;
        // Some translations repeat an operand, so each level of nesting can multiply the length.
        if value.sql.len() > (MOST_MEGABYTES << 20).max(MOST_GROWTH * self.excerpt.bytes.len()) {
            let message = format!("for {}, an expression would grow to more than {MOST_MEGABYTES} MB", self.target);
            return Err(Diagnostic::error("limit", message).help("put an inner part of it in a variable or a column"));
        }
        Ok(value)
    }

    fn value_of_any_length(&mut self, expr: &Expr) -> Result<Value> {
        if let Some(value) = self.query_value(expr)? {
            return Ok(value);
        }
        match expr {
            Expr::Nested(inner) => self.value(inner),
            Expr::Value(constant) => self.constant(constant),
            Expr::Identifier(name) => self.identifier(name).map_err(|problem| self.at(name.span, problem)),
            Expr::CompoundIdentifier(name) => self.column(name),
            Expr::BinaryOp { .. } => self.operations(expr),
            Expr::UnaryOp { op, expr } => self.unary(op, expr),
            // Even to its own type, it is no longer the column: that is how a SELECT INTO sheds an identity.
            Expr::Cast { .. } | Expr::Convert { .. } => Ok(Value { origin: None, ..self.written_conversion(expr)? }),
            Expr::Case { case_token: _, end_token: _, operand, conditions, else_result } => {
                self.case(operand.as_deref(), conditions, else_result.as_deref())
            }
            Expr::Collate { expr, collation } => self.collated(expr, collation),
            Expr::Function(function) => self.function_call(function),
            Expr::Trim { expr, trim_where: None, trim_what: Some(characters), trim_characters: None } => {
                self.trim("trim", &[expr, characters])
            }
            Expr::Subquery(query) => self.scalar_subquery(query),
            other => Err(self.no_value(other)),
        }
    }

    fn identifier(&mut self, name: &Ident) -> Result<Value> {
        if name.quote_style.is_some() || !name.value.starts_with(['@', '?']) {
            return self.column(std::slice::from_ref(name));
        }
        if name.value.starts_with("@@") && self.frame.find(&name.value).is_none() {
            let lower = name.value.to_lowercase();
            let value = self
                .scalar_function(&lower, &[])?
                .map_or_else(|| self.system_function(&lower, &[]), |own| Ok(Some(own)))?;
            return value.ok_or_else(|| self.refuse(name.value.to_uppercase()));
        }
        self.variable(&name.value)
    }

    fn no_value(&self, expr: &Expr) -> Diagnostic {
        match expr {
            Expr::AtTimeZone { .. } => self.refuse("AT TIME ZONE"),
            other => self.refuse(format!("`{:.60}` as a value", other.to_string())),
        }
    }

    /// A value whose type PostgreSQL knows wherever it stands. It is not told that of a text or a bit parameter.
    pub(in crate::translate) fn with_stated_type(&self, value: Value) -> Value {
        let is_untold = value.slot.is_some() && matches!(value.ty, Type::Text { .. } | Type::Bit | Type::Null);
        match self.target {
            Target::PostgreSql if is_untold => self.native_cast(&value, value.ty),
            _ => value,
        }
    }

    /// PostgreSQL's own CAST, which heeds no length of text.
    fn native_cast(&self, value: &Value, to: Type) -> Value {
        let name = match to {
            Type::Null | Type::Pending | Type::Opaque | Type::Text { .. } => "text".to_owned(),
            Type::Bit => "boolean".to_owned(),
            Type::TinyInt | Type::SmallInt => "smallint".to_owned(),
            Type::Int => "integer".to_owned(),
            Type::BigInt => "bigint".to_owned(),
            Type::Decimal { precision, scale } => format!("numeric({precision},{scale})"),
            Type::AnyDecimal => "numeric".to_owned(),
            Type::SmallMoney => "numeric(10,4)".to_owned(),
            Type::Money => "numeric(19,4)".to_owned(),
            Type::Real => "real".to_owned(),
            Type::Float => "double precision".to_owned(),
            Type::Date => "date".to_owned(),
            Type::Time { .. } => "time".to_owned(),
            Type::SmallDateTime | Type::DateTime | Type::DateTime2 { .. } | Type::Timestamp { .. } => {
                "timestamp".to_owned()
            }
            Type::DateTimeOffset { .. } => "timestamptz".to_owned(),
            Type::Guid => "uuid".to_owned(),
            Type::Binary { .. } => "bytea".to_owned(),
        };
        Value::atom(format!("CAST({} AS {name})", value.sql), to)
    }

    /// Refuses a value that would differ each time, where the translation must compute it more than once.
    pub(in crate::translate) fn repeatable(&self, value: &Value) -> Result<()> {
        let is_volatile = ["random(", "randomblob(", "random_uuid("].map(|call| value.sql.contains(call));
        match is_volatile.contains(&true) && value.constant.is_none() {
            true => Err(self.refuse("this use of a random value").help("put it in a variable or a column first")),
            false => Ok(()),
        }
    }
}

/// Values with commas between them.
fn list(values: &[Value]) -> String {
    Vec::from_iter(values.iter().map(|value| value.sql.as_str())).join(", ")
}

/// An expression without the parentheses around it.
fn bare(mut expr: &Expr) -> &Expr {
    while let Expr::Nested(inner) = expr {
        expr = inner;
    }
    expr
}
