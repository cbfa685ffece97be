//! The variables that a task sees: its own, then those of each container around it.

use std::cell::RefCell;
use std::sync::Arc;

use parking_lot::RwLock;
use rowmill_diagnostic::{Diagnostic, Result};
use rowmill_expr::{Expression, Variables};
use rowmill_host::formula;
use rowmill_model::{Formula, Value, Variable};
use rowmill_types::{Cast, Column, Conventions, DataType, Printer, Schema};

/// The deepest that computed variables may read each other.
const MAX_DEPTH: usize = 64;

/// The variables of one task or container, for one execution of it.
pub struct Scope {
    outer: Option<Arc<Scope>>,
    slots: Vec<Slot>,
    pub conventions: Conventions,
}

struct Slot {
    variable: Variable,
    value: RwLock<Value>,
}

impl Scope {
    pub fn new(
        outer: Option<Arc<Self>>,
        variables: impl IntoIterator<Item = Variable>,
        conventions: Conventions,
    ) -> Arc<Self> {
        let slot = |variable: Variable| Slot { value: RwLock::new(variable.value.clone()), variable };
        Arc::new(Self { outer, slots: variables.into_iter().map(slot).collect(), conventions })
    }

    fn visible(&self) -> impl Iterator<Item = (&Self, &Slot)> {
        let scopes = std::iter::successors(Some(self), |scope| scope.outer.as_deref());
        scopes.flat_map(|scope| scope.slots.iter().map(move |slot| (scope, slot)))
    }

    fn find(&self, namespace: Option<&str>, name: &str) -> Result<(&Self, &Slot)> {
        let named = |(_, slot): &(&Self, &Slot)| {
            slot.variable.name == name && namespace.is_none_or(|namespace| slot.variable.namespace == namespace)
        };
        // A bare name finds a system variable only if the package has none of its own by that name.
        self.visible().filter(named).min_by_key(|(_, slot)| slot.variable.namespace == Variable::SYSTEM).ok_or_else(
            || {
                let spell = |variable: &Variable| {
                    if namespace.is_some() { variable.qualified_name() } else { variable.name.clone() }
                };
                let wanted = namespace.map_or_else(|| name.to_owned(), |namespace| format!("{namespace}::{name}"));
                Diagnostic::error("unknown-variable", format!("there is no variable or parameter `{wanted}` here"))
                    .suggest(&wanted, self.visible().map(|(_, slot)| spell(&slot.variable)))
            },
        )
    }

    /// Checks that a variable could be set to `value`, and sets it if `store` is true.
    pub fn assign(&self, name: &str, value: &Column, store: bool) -> Result<()> {
        let (namespace, bare) = rowmill_host::split_name(name);
        let (_, Slot { variable, value: current }) = self.find(namespace, bare)?;
        if variable.read_only {
            return Err(Diagnostic::error("read-only", format!("{} cannot be changed", variable.qualified_name())));
        }
        let value = coerce(value, variable, self.conventions)?;
        if store {
            *current.write() = Value::Scalar(value);
        }
        Ok(())
    }

    /// An expression, checked but not evaluated.
    pub fn compile(&self, formula: &Formula) -> Result<Expression> {
        let columns = &Schema::default();
        formula::compile(formula, &rowmill_expr::Scope { columns, variables: self, conventions: self.conventions })
    }

    /// The value of an expression.
    pub fn evaluate(&self, formula: &Formula) -> Result<Column> {
        formula::evaluate(formula, self, self.conventions)
    }

    /// The value of an expression as the text that a property takes.
    pub fn property(&self, formula: &Formula) -> Result<String> {
        Ok(Printer::DISPLAY.string(&self.evaluate(formula)?, 0).unwrap_or_default())
    }

    /// The value of an expression that must be true or false.
    pub fn condition(&self, formula: &Formula) -> Result<bool> {
        let value = self.evaluate(formula)?;
        match value.slice::<i64>() {
            Some(&[truth]) if value.data_type() == DataType::Bool && !value.is_null(0) => Ok(truth != 0),
            _ => {
                let found = if value.is_null(0) { "NULL".into() } else { value.data_type().to_string() };
                let problem =
                    Diagnostic::error("type-mismatch", format!("a condition must be true or false, not {found}"));
                Err(formula.locate(problem, 0..formula.text.len()))
            }
        }
    }

    /// Evaluates a variable's expression, which must not come back to the variable.
    fn compute(&self, variable: &Variable, formula: &Formula) -> Result<Column> {
        thread_local!(static READING: RefCell<Vec<String>> = RefCell::default());
        let name = variable.qualified_name();
        if READING.with_borrow(|reading| reading.contains(&name) || reading.len() == MAX_DEPTH) {
            let message =
                format!("{name} depends on itself, or on a chain of more than {MAX_DEPTH} computed variables");
            return Err(Diagnostic::error("cycle", message).at(variable.place.clone()));
        }
        READING.with_borrow_mut(|reading| reading.push(name));
        let value = self.evaluate(formula);
        READING.with_borrow_mut(Vec::pop);
        coerce(&value?, variable, self.conventions)
    }
}

impl Variables for Scope {
    fn read(&self, namespace: Option<&str>, name: &str) -> Result<Column> {
        let (owner, Slot { variable, value }) = self.find(namespace, name)?;
        let value = value.read().clone();
        match (&variable.expression, value) {
            (Some(formula), _) => owner.compute(variable, formula),
            (None, Value::Scalar(value)) => Ok(value),
            (None, Value::Object) => Err(Diagnostic::error(
                "type-mismatch",
                format!("{} is an Object, and holds no value", variable.qualified_name()),
            )),
            (None, Value::Missing(_)) => Err(missing(variable)),
        }
    }
}

/// The error for a parameter that has no value.
pub fn missing(parameter: &Variable) -> Diagnostic {
    Diagnostic::error("missing-value", format!("{} has no value", parameter.qualified_name()))
        .at(parameter.place.clone())
        .help(format!("give it one with --param {}=VALUE", parameter.name))
}

/// A value in the type that a variable keeps. A variable cannot hold NULL, and takes its type's zero instead.
pub fn coerce(value: &Column, variable: &Variable, conventions: Conventions) -> Result<Column> {
    let declared = match &variable.value {
        Value::Scalar(first) => first.data_type(),
        Value::Missing(data_type) => *data_type,
        Value::Object => return Ok(value.clone()),
    };
    // A Decimal variable has no scale of its own. It keeps that of each value.
    let decimals = |text: String| text.split_once('.').map_or(0, |(_, fraction)| fraction.trim().len().min(28) as u8);
    let to = match declared {
        DataType::Decimal { .. } => DataType::Decimal { scale: Printer::DISPLAY.string(value, 0).map_or(0, decimals) },
        other => other,
    };
    let value = Cast::new(to, conventions).apply(value).clean().map_err(|mut failure| {
        if variable.sensitive {
            failure.value = Box::default();
        }
        let name = variable.qualified_name();
        Diagnostic::error(failure.fault.code(), format!("cannot set {name}: {}", failure.message(&name)))
    })?;
    Ok(if value.is_null(0) { Column::zeros(to, 1) } else { value })
}
