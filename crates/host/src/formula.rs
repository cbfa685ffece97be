//! Compiles and evaluates a package's expressions, with errors placed where they are written.

use rowmill_diagnostic::Result;
use rowmill_expr::{Expression, Scope, Variables};
use rowmill_model::Formula;
use rowmill_types::{Column, Conventions, Schema};

/// Compiles an expression.
pub fn compile(formula: &Formula, scope: &Scope) -> Result<Expression> {
    Expression::compile(&formula.text, scope).map_err(|mistake| formula.locate(mistake.problem, mistake.part))
}

/// The value of an expression outside a data flow, where there are no columns and a truncation is an error.
pub fn evaluate(formula: &Formula, variables: &dyn Variables, conventions: Conventions) -> Result<Column> {
    let expression = compile(formula, &Scope { columns: &Schema::default(), variables, conventions })?;
    let value = expression.evaluate(&[], 1).clean();
    value.map_err(|failure| formula.locate(failure.diagnostic("the expression"), 0..formula.text.len()))
}
