//! Derived Column: adds or replaces columns with the results of expressions.

use rowmill_diagnostic::Result;
use rowmill_host::{Binder, Stage};
use rowmill_model::components::DerivedColumn;
use rowmill_types::Fault;

use crate::computed_columns::{ComputedColumn, ComputedColumns, Input};

/// Binds the component.
pub fn bind(settings: &DerivedColumn, binder: &mut Binder) -> Result<Box<dyn Stage>> {
    let mut columns = Vec::new();
    for derivation in &settings.derivations {
        let expression = binder.compile(&derivation.formula)?;
        let field = binder.target(&derivation.target, expression.data_type())?;
        let cast = binder.cast(expression.data_type(), &field, &derivation.formula.place)?;
        columns.push(ComputedColumn::new(
            field,
            Input::Expression(expression),
            cast,
            derivation.dispositions,
            error_code,
        ));
    }
    Ok(Box::new(ComputedColumns(columns)))
}

/// SSIS's ErrorCode for a row that fails in an expression.
pub(crate) fn error_code(fault: Fault) -> u32 {
    match fault {
        Fault::DivideByZero => 0xC004_9030,
        Fault::ArithmeticOverflow(_) => 0xC004_9033,
        Fault::Argument(_) => 0xC004_9067,
        Fault::NullCondition => 0xC020_902B,
        _ if fault.is_truncation() => 0xC020_902A,
        _ => 0xC004_9064,
    }
}
