//! The SSIS expression language, evaluated a column at a time.

use std::ops::Range;

use rowmill_diagnostic::Diagnostic;
use rowmill_types::{Column, ColumnId, Computed, Conventions, DataType, Schema};

/// The variables and parameters that an expression can read.
pub trait Variables {
    /// The value as one row. `namespace` is `None` for a bare `@Name`.
    fn read(&self, namespace: Option<&str>, name: &str) -> Result<Column, Diagnostic>;
}

/// What the names in an expression mean.
pub struct Scope<'a> {
    /// The columns.
    pub columns: &'a Schema,
    /// The variables, which are read once, when the expression is compiled.
    pub variables: &'a dyn Variables,
    /// The locale, notation, rounding and order of text.
    pub conventions: Conventions,
}

/// Why an expression cannot be compiled.
#[derive(Debug, Clone)]
pub struct Mistake {
    /// The problem, with no place set.
    pub problem: Diagnostic,
    /// The bytes of the source that are at fault.
    pub part: Range<usize>,
}

/// A compiled expression.
#[derive(Debug)]
pub struct Expression(Column);

impl Expression {
    /// Parses and types `source`.
    pub fn compile(source: &str, _scope: &Scope) -> Result<Self, Mistake> {
        Err(Mistake { problem: Diagnostic::error("syntax", "cannot compile the expression"), part: 0..source.len() })
    }

    /// The type of the result.
    pub fn data_type(&self) -> DataType {
        self.0.data_type()
    }

    /// The distinct columns that it reads.
    pub fn columns(&self) -> &[ColumnId] {
        &[]
    }

    /// The result for each of `rows` rows.
    pub fn evaluate(&self, _inputs: &[Column], rows: usize) -> Computed {
        self.0.repeat(rows).into()
    }
}

/// The parts of `@Variable = expression`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Assignment {
    /// The variable's namespace, if it is given.
    pub namespace: Option<String>,
    /// The variable's name.
    pub name: String,
    /// The bytes of the source that hold the expression.
    pub value: Range<usize>,
}

impl Assignment {
    /// The parts, or `None` if the text is not an assignment.
    pub fn split(_source: &str) -> Option<Self> {
        None
    }
}
