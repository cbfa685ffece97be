//! The variables that a task sees: its own, then those of each container around it.

mod carried;

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use parking_lot::{Mutex, RwLock};
use rowmill_diagnostic::{Diagnostic, Result, Topic};
use rowmill_expr::{Expression, Variables};
use rowmill_flow::Cancellation;
use rowmill_host::formula;
use rowmill_model::{Executable, Formula, Table, Value, Variable};
use rowmill_types::{Cast, Column, Conventions, DataType, Printer, Schema};

pub use self::carried::{Carried, Returned};
use self::carried::{History, Touch};
use crate::assumptions;
use crate::secrets::Secrets;

/// The deepest that computed variables may read each other.
const MAX_DEPTH: usize = 64;

/// The variables of an executable and of all that is inside it. Assumed: they keep their values from one pass of
/// a loop to the next.
#[derive(Default)]
pub struct Storage {
    slots: Arc<Vec<Slot>>,
    inside: Mutex<HashMap<(String, bool), Arc<Storage>>>,
}

struct Slot {
    variable: Variable,
    value: RwLock<Value>,
    /// Whether something that has been validated or run may set it.
    may_change: AtomicBool,
    history: History,
}

fn slots(variables: impl IntoIterator<Item = Variable>) -> Vec<Slot> {
    let slot = |variable: Variable| Slot {
        value: RwLock::new(variable.value.clone()),
        may_change: false.into(),
        history: History::default(),
        variable,
    };
    variables.into_iter().map(slot).collect()
}

impl Storage {
    pub fn new(variables: &[Variable]) -> Self {
        Self { slots: Arc::new(slots(variables.iter().cloned())), inside: Mutex::default() }
    }

    /// That of a child, or of a handler.
    pub fn of(&self, executable: &Executable, handler: bool) -> Arc<Self> {
        let mut inside = self.inside.lock();
        inside
            .entry((executable.name.clone(), handler))
            .or_insert_with(|| Arc::new(Self::new(&executable.variables)))
            .clone()
    }
}

/// The variables that one execution of a task or a container adds to those around it.
pub struct Scope {
    outer: Option<Arc<Scope>>,
    own: Arc<Vec<Slot>>,
    system: Vec<Slot>,
    secrets: Arc<Secrets>,
    pub conventions: Conventions,
}

/// An assignment that has been made.
pub struct Change<'a> {
    pub owner: &'a Scope,
    pub variable: &'a Variable,
    pub value: Value,
    pub differs: bool,
}

thread_local! {
    /// How many times this thread has read a secret.
    static SECRETS_READ: Cell<u64> = const { Cell::new(0) };
    /// How many of those reads were of a variable that is marked as sensitive.
    static SENSITIVE_READ: Cell<u64> = const { Cell::new(0) };
    /// The values that it has read of variables which may change, while someone asks.
    static CHANGING_READ: RefCell<Option<Vec<String>>> = const { RefCell::new(None) };
    /// The computed variables that it is evaluating, the outermost first.
    static COMPUTING: RefCell<Vec<*const Variable>> = const { RefCell::new(Vec::new()) };
    /// The values that those have needed so far, and whether each is made from a secret.
    static COMPUTED: RefCell<HashMap<*const Variable, (Column, bool)>> = RefCell::default();
}

/// The present values of the variables that some work reads, and that what was validated before it may set.
pub fn changing_values(work: impl FnOnce()) -> Vec<String> {
    CHANGING_READ.set(Some(Vec::new()));
    work();
    CHANGING_READ.take().unwrap_or_default()
}

/// What some work gives, and whether it has read a sensitive variable. One that only holds a secret does not count.
pub fn tracing_sensitive<T>(work: impl FnOnce() -> Result<T>) -> Result<(T, bool)> {
    let before = SENSITIVE_READ.get();
    Ok((work()?, SENSITIVE_READ.get() != before))
}

impl Scope {
    /// The scope around a package.
    pub fn outermost(
        caller: Option<Arc<Self>>,
        system: Vec<Variable>,
        conventions: Conventions,
        secrets: Arc<Secrets>,
    ) -> Arc<Self> {
        Arc::new(Self { outer: caller, own: Arc::default(), system: slots(system), secrets, conventions })
    }

    pub fn inner(self: &Arc<Self>, storage: &Storage, system: Vec<Variable>, conventions: Conventions) -> Arc<Self> {
        let (outer, secrets) = (Some(self.clone()), self.secrets.clone());
        Arc::new(Self { outer, own: storage.slots.clone(), system: slots(system), secrets, conventions })
    }

    fn visible(&self) -> impl Iterator<Item = (&Self, &Slot)> {
        let scopes = std::iter::successors(Some(self), |scope| scope.outer.as_deref());
        scopes.flat_map(|scope| scope.own.iter().chain(&scope.system).map(move |slot| (scope, slot)))
    }

    /// The variable or parameter with this GUID.
    pub fn with_id(&self, id: &str) -> Option<&Variable> {
        let mut variables = self.visible().map(|(_, slot)| &slot.variable);
        variables.find(|variable| variable.id.as_ref().is_some_and(|own| own.eq_ignore_ascii_case(id)))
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

    fn writable(&self, name: &str) -> Result<(&Self, &Slot)> {
        let (namespace, bare) = rowmill_host::split_name(name);
        match self.find(namespace, bare)? {
            (_, Slot { variable, .. }) if variable.read_only => {
                let reason = if variable.expression.is_some() { "computed by an expression" } else { "read-only" };
                Err(Diagnostic::error(
                    "read-only",
                    format!("{} is {reason}, and cannot be set", variable.qualified_name()),
                ))
            }
            found => {
                found.1.may_change.store(true, Relaxed);
                found.1.touch(Touch::Write).map(|()| found)
            }
        }
    }

    /// Notes that a parameter's value stands in for one that a run will give it.
    pub fn expect_change(&self, parameter: &str) {
        let (namespace, name) = rowmill_host::split_name(parameter);
        self.find(namespace, name).iter().for_each(|(_, slot)| slot.may_change.store(true, Relaxed));
    }

    /// A variable that can be set, as it is declared.
    pub fn declared(&self, name: &str) -> Result<&Variable> {
        Ok(&self.writable(name)?.1.variable)
    }

    /// Checks that a variable could be set to a value of this type.
    pub fn check_assignment(&self, name: &str, value: Value) -> Result<()> {
        self.fitted(value, &self.writable(name)?.1.variable).map(drop)
    }

    /// A value as a variable would hold it.
    fn fitted(&self, value: Value, variable: &Variable) -> Result<Value> {
        match (value, &variable.value) {
            (Value::Scalar(value), _) => coerce(&value, variable, self.conventions).map(Value::Scalar),
            (object, Value::Object | Value::Rows(_)) => Ok(object),
            _ => {
                let message = format!("{} is not an Object, and cannot hold rows", variable.qualified_name());
                Err(Diagnostic::error("type-mismatch", message))
            }
        }
    }

    pub fn assign(&self, name: &str, value: Value) -> Result<Change<'_>> {
        let (owner, slot @ Slot { variable, value: current, .. }) = self.writable(name)?;
        let value = self.fitted(value, variable)?;
        slot.note_set();
        let differs = match (std::mem::replace(&mut *current.write(), value.clone()), &value) {
            (Value::Scalar(old), Value::Scalar(new)) => !old.equals(0, new, 0),
            _ => true,
        };
        Ok(Change { owner, variable, value, differs })
    }

    /// Checks that a variable is one that may come to hold rows.
    pub fn check_rows(&self, name: &str) -> Result<()> {
        self.fitted(Value::Object, self.variable(name)?).map(drop)
    }

    /// Any variable, as it is declared.
    pub fn variable(&self, name: &str) -> Result<&Variable> {
        let (namespace, bare) = rowmill_host::split_name(name);
        let slot = self.find(namespace, bare)?.1;
        slot.touch(Touch::Read).map(|()| &slot.variable)
    }

    /// Has the present value of each sensitive variable masked from now on.
    pub fn note_secrets(&self) {
        for (_, slot) in self.visible().filter(|(_, slot)| slot.variable.sensitive) {
            if let Value::Scalar(value) = &*slot.value.read() {
                self.secrets.add_value(value);
            }
        }
    }

    /// Each computed parameter that can be evaluated, with its value unless that reads a secret.
    pub fn computed_parameters(&self) -> Vec<(String, Option<String>)> {
        let all = self.visible().map(|(_, slot)| &slot.variable);
        let evaluate = |own: &Variable| {
            let before = SECRETS_READ.get();
            let value = Printer::DISPLAY.string(&self.read(Some(&own.namespace), &own.name).ok()?, 0)?;
            Some((own.qualified_name(), (SECRETS_READ.get() == before).then_some(value)))
        };
        all.filter(|own| own.is_parameter() && own.expression.is_some()).filter_map(evaluate).collect()
    }

    /// What a variable of any type holds.
    pub fn value(&self, name: &str) -> Result<Value> {
        let (namespace, bare) = rowmill_host::split_name(name);
        let slot = self.find(namespace, bare)?.1;
        slot.touch(Touch::Read)?;
        let held = slot.value.read().clone();
        match held.data_type().is_some() || slot.variable.expression.is_some() {
            true => self.read(namespace, bare).map(Value::Scalar),
            false => Ok(held),
        }
    }

    /// The tables in an Object variable. Only a DataSet can have more than one, or none.
    pub fn tables(&self, name: &str, cancellation: &Cancellation) -> Result<Vec<Table>> {
        match self.value(name)? {
            Value::Rows(rows) => Ok(vec![rows]),
            Value::Held(object) => object.tables(&|| cancellation.check()),
            _ => Err(Diagnostic::error("type-mismatch", format!("{name} holds no rows or list to go through"))),
        }
    }

    /// An expression, checked but not evaluated.
    pub fn compile(&self, formula: &Formula) -> Result<Expression> {
        let columns = &Schema::default();
        formula::compile(formula, &rowmill_expr::Scope { columns, variables: self, conventions: self.conventions })
    }

    /// The value of an expression.
    pub fn evaluate(&self, formula: &Formula) -> Result<Column> {
        self.evaluate_tracing_secrets(formula).map(|(value, _)| value)
    }

    /// The value of an expression, and whether it read a secret. Text that is made from a secret is one too.
    pub fn evaluate_tracing_secrets(&self, formula: &Formula) -> Result<(Column, bool)> {
        let before = SECRETS_READ.get();
        let (value, secret) = (formula::evaluate(formula, self, self.conventions)?, SECRETS_READ.get() != before);
        if secret && value.data_type().is_text() {
            self.secrets.add_value(&value);
        }
        Ok((value, secret))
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
            _ if value.is_null(0) => Err(not_a_condition(formula, "NULL")),
            _ => Err(not_a_condition(formula, value.data_type())),
        }
    }

    /// Checks that an expression could be such a one.
    pub fn check_condition(&self, formula: &Formula) -> Result<()> {
        match self.compile(formula)?.data_type() {
            DataType::Bool => Ok(()),
            other => Err(not_a_condition(formula, other)),
        }
    }

    /// Evaluates a variable's expression, which must not come back to the variable.
    fn compute(&self, variable: &Variable, formula: &Formula) -> Result<Column> {
        let computing = Computing::of(variable)?;
        if let Some((value, is_secret)) = computing.known() {
            SECRETS_READ.set(SECRETS_READ.get() + u64::from(is_secret));
            return Ok(value);
        }
        let (value, is_secret) = self.evaluate_tracing_secrets(formula)?;
        let value = coerce(&value, variable, self.conventions)?;
        COMPUTED.with_borrow_mut(|known| known.insert(computing.0, (value.clone(), is_secret)));
        Ok(value)
    }
}

/// The evaluation of one computed variable. Those that it reads are evaluated once each until the outermost has its
/// value, or a chain in which each mentions the one before it twice would double in time with every link.
struct Computing(*const Variable);

impl Computing {
    fn of(variable: &Variable) -> Result<Self> {
        let own = std::ptr::from_ref(variable);
        if COMPUTING.with_borrow(|outer| outer.contains(&own) || outer.len() == MAX_DEPTH) {
            let name = variable.qualified_name();
            let message =
                format!("{name} depends on itself, or on a chain of more than {MAX_DEPTH} computed variables");
            return Err(Diagnostic::error("cycle", message).at(variable.place.clone()));
        }
        COMPUTING.with_borrow_mut(|outer| outer.push(own));
        Ok(Self(own))
    }

    fn known(&self) -> Option<(Column, bool)> {
        COMPUTED.with_borrow(|known| known.get(&self.0).cloned())
    }
}

impl Drop for Computing {
    fn drop(&mut self) {
        COMPUTING.with_borrow_mut(Vec::pop);
        if COMPUTING.with_borrow(Vec::is_empty) {
            COMPUTED.with_borrow_mut(HashMap::clear);
        }
    }
}

impl Variables for Scope {
    fn read(&self, namespace: Option<&str>, name: &str) -> Result<Column> {
        let (owner, slot @ Slot { variable, value, may_change, .. }) = self.find(namespace, name)?;
        slot.touch(Touch::Read)?;
        let value = value.read().clone();
        let value = match (&variable.expression, value) {
            // Assumed: it is evaluated on every read.
            (Some(formula), _) => owner.compute(variable, formula)?,
            (None, Value::Scalar(value)) => value,
            (None, Value::Missing(_)) => return Err(missing(variable)),
            (None, Value::Object | Value::Rows(_) | Value::Held(_)) => {
                let message = format!("{} is an Object, and holds no single value", variable.qualified_name());
                return Err(Diagnostic::error("type-mismatch", message));
            }
        };
        if may_change.load(Relaxed) {
            CHANGING_READ.with_borrow_mut(|read| {
                read.iter_mut().for_each(|read| read.extend(Printer::DISPLAY.string(&value, 0)))
            });
        }
        if variable.sensitive || self.secrets.are_in_variable(&variable.name, &value) {
            self.secrets.add_value(&value);
            SECRETS_READ.set(SECRETS_READ.get() + 1);
            SENSITIVE_READ.set(SENSITIVE_READ.get() + u64::from(variable.sensitive));
        }
        Ok(value)
    }
}

fn not_a_condition(formula: &Formula, found: impl std::fmt::Display) -> Diagnostic {
    let problem = Diagnostic::error("type-mismatch", format!("a condition must be true or false, not {found}"));
    formula.locate(problem, 0..formula.text.len())
}

/// The error for a parameter that has no value.
pub fn missing(parameter: &Variable) -> Diagnostic {
    let topic = if parameter.sensitive { Topic::SecretParameter } else { Topic::Parameter };
    Diagnostic::error("missing-value", format!("{} has no value", parameter.qualified_name()))
        .about(topic, &parameter.qualified_name())
        .at(parameter.place.clone())
        .help(format!("give it one with --param {}=VALUE", parameter.name))
}

/// A value in the type that a variable keeps. A variable cannot hold NULL.
pub fn coerce(value: &Column, variable: &Variable, conventions: Conventions) -> Result<Column> {
    let Some(declared) = variable.value.data_type() else { return Ok(value.clone()) };
    // A Decimal variable has no scale of its own. It keeps that of each value.
    let decimals = |text: String| text.split_once('.').map_or(0, |(_, fraction)| fraction.trim().len().min(28) as u8);
    let to = match declared {
        DataType::Decimal { .. } => DataType::Decimal { scale: Printer::DISPLAY.string(value, 0).map_or(0, decimals) },
        other => other,
    };
    let value = Cast::new(to, conventions).apply(value).clean().map_err(|mut failure| {
        if variable.sensitive || crate::secrets::looks_secret(&variable.name, value) {
            failure.value = Box::default();
        }
        let name = variable.qualified_name();
        Diagnostic::error(failure.fault.code(), format!("cannot set {name}: {}", failure.message(&name)))
    })?;
    Ok(if value.is_null(0) { assumptions::null_in_variable(to) } else { value })
}
