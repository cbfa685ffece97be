//! Fails the rows that break a rule, and the flow if too few or too many rows pass.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use rowmill_diagnostic::words::plural;
use rowmill_diagnostic::{Diagnostic, Place, Result};
use rowmill_expr::Expression;
use rowmill_flow::{Buffer, Check, Guard, Kind, Operator, Outputs, RowTransform};
use rowmill_host::{Binder, Effect, Launch, Stage};
use rowmill_model::components;
use rowmill_types::{ColumnId, Computed, Disposition, Failure, Fault, Field};

use crate::conditional_split::{condition, verdict};
use crate::derived_column::error_code;
use crate::repeats::{self, Judge};
use crate::sort::key_column;

/// Only a unique key needs the rows in order.
pub fn kind(settings: &components::Assert) -> Kind {
    if settings.unique.is_empty() { Kind::Row } else { Kind::Serial }
}

/// Binds the component.
pub fn bind(settings: &components::Assert, binder: &mut Binder) -> Result<Box<dyn Stage>> {
    let dispositions = settings.dispositions;
    let guard = |subject: String, column| Guard { subject, column, dispositions, error_code };
    let mut rules = Vec::new();
    for column in &settings.not_null {
        let field = binder.column(column)?;
        rules.push((Rule::NotNull(field.id), guard(field.name.clone(), Some(field.id))));
    }
    for (name, formula) in &settings.conditions {
        let test = condition(formula, binder)?;
        let reads = test.columns().iter().map(|&id| binder.input().by_id(id).cloned()).collect::<Result<_>>()?;
        let subject = format!("the rule `{}`", name.as_ref().unwrap_or(&formula.text));
        rules.push((Rule::Condition(Box::new(test), reads), guard(subject, None)));
    }
    let keys = settings.unique.iter().map(|key| key_column(binder.column(key)?).cloned());
    let keys: Vec<Field> = keys.collect::<Result<_>>()?;
    let unique = match &keys[..] {
        [only] => guard(only.name.clone(), Some(only.id)),
        _ => guard("the rule `unique`".into(), None),
    };
    let place = binder.component.place.clone();
    let count = Count { passed: Arc::default(), min: settings.min_rows, max: settings.max_rows, place };
    Ok(Box::new(Assert { rules, keys, unique, count }))
}

/// What a row can be tested for by itself.
enum Rule {
    NotNull(ColumnId),
    /// With the columns that it reads.
    Condition(Box<Expression>, Vec<Field>),
}

struct Assert {
    rules: Vec<(Rule, Guard)>,
    keys: Vec<Field>,
    unique: Guard,
    count: Count,
}

impl Rule {
    fn failures(&self, buffer: &Buffer, subject: &str) -> Result<Vec<Failure>> {
        let rows = buffer.rows().iter().map(|&row| row as usize);
        match self {
            Self::NotNull(id) => {
                let Some(nulls) = buffer.column(*id)?.nulls() else { return Ok(Vec::new()) };
                let failure = |row| {
                    Failure::new(row, Fault::BrokenRule, format!("{subject} is NULL, which breaks the rule `not_null`"))
                };
                Ok(rows.filter(|&row| nulls.is_null(row)).map(failure).collect())
            }
            Self::Condition(test, reads) => {
                let Computed { column, mut failures } =
                    buffer.compute(test.columns(), |columns, rows| verdict(test, columns, rows))?;
                let holds = column.slice::<i64>().unwrap_or_default();
                for row in rows.filter(|&row| holds[row] == 0 && !column.is_null(row)) {
                    let with = if reads.is_empty() { "" } else { " with " };
                    let message = format!("the row breaks {subject}{with}{}", describe(reads, buffer, row)?);
                    failures.push(Failure::new(row, Fault::BrokenRule, message));
                }
                Ok(failures)
            }
        }
    }
}

/// Some values of a row, as messages show them.
fn describe(fields: &[Field], buffer: &Buffer, row: usize) -> Result<String> {
    let value = |field: &Field| Ok(format!("{} = {}", field.name, buffer.column(field.id)?.quote(row)));
    Ok(fields.iter().map(value).collect::<Result<Vec<_>>>()?.join(", "))
}

impl Assert {
    fn checks(&self, buffer: &Buffer) -> Result<Vec<Check<'_>>> {
        self.rules.iter().map(|(rule, guard)| Ok((guard, rule.failures(buffer, &guard.subject)?))).collect()
    }

    fn pass(&self, buffer: Buffer, repeated: Vec<Failure>, out: &mut Outputs) -> Result<()> {
        let mut checks = self.checks(&buffer)?;
        checks.push((&self.unique, repeated));
        let passed = out.dispose(buffer, &checks);
        self.count.passed.fetch_add(passed.rows().len() as u64, Relaxed);
        out.send(0, passed);
        Ok(())
    }
}

impl Stage for Assert {
    fn reads(&mut self, _wanted: &[ColumnId]) -> Vec<ColumnId> {
        let of_rules = self.rules.iter().flat_map(|(rule, _)| match rule {
            Rule::NotNull(id) => std::slice::from_ref(id),
            Rule::Condition(test, _) => test.columns(),
        });
        of_rules.copied().chain(self.keys.iter().map(|key| key.id)).collect()
    }

    fn start(self: Box<Self>, launch: &mut Launch) -> Result<Operator> {
        launch.on_success(self.count.clone());
        Ok(if self.keys.is_empty() { Operator::Row(self) } else { repeats::operator(*self, launch) })
    }
}

impl RowTransform for Assert {
    fn apply(&self, buffer: Buffer, out: &mut Outputs) -> Result<()> {
        self.pass(buffer, Vec::new(), out)
    }
}

impl Judge for Assert {
    fn keys(&self) -> &[Field] {
        &self.keys
    }

    /// A row that another rule redirects leaves its key to a later one.
    fn candidates(&self, buffer: &Buffer) -> Result<Buffer> {
        let dispositions = self.unique.dispositions;
        if self.rules.is_empty() || ![dispositions.error, dispositions.truncation].contains(&Disposition::Redirect) {
            return Ok(buffer.clone());
        }
        let mut redirected = vec![false; buffer.len()];
        for (guard, failures) in self.checks(buffer)? {
            for failure in failures {
                redirected[failure.row as usize] |= guard.disposition(failure.fault) == Disposition::Redirect;
            }
        }
        Ok(buffer.clone().partition(|row| !redirected[row]).0)
    }

    fn send(&self, buffer: Buffer, repeats: &[bool], out: &mut Outputs) -> Result<()> {
        let failure = |row| {
            let key = describe(&self.keys, &buffer, row)?;
            Ok(Failure::new(
                row,
                Fault::BrokenRule,
                format!("an earlier row has {key} too, which breaks the rule `unique`"),
            ))
        };
        let repeated = (0..repeats.len()).filter(|&row| repeats[row]).map(failure).collect::<Result<_>>()?;
        self.pass(buffer, repeated, out)
    }
}

/// The bounds on the rows that pass, which are checked before anything is committed.
#[derive(Clone)]
struct Count {
    passed: Arc<AtomicU64>,
    min: Option<u64>,
    max: Option<u64>,
    place: Option<Place>,
}

impl Effect for Count {
    fn prepare(&self) -> Result<()> {
        let passed = self.passed.load(Relaxed);
        let bound = match (self.min, self.max) {
            (Some(min), Some(max)) if min == max && passed != min => format!("exactly {min}"),
            (Some(min), _) if passed < min => format!("at least {min}"),
            (_, Some(max)) if passed > max => format!("at most {max}"),
            _ => return Ok(()),
        };
        let message = format!("{passed} row{} passed, and the rule `rows` needs {bound}", plural(passed));
        Err(Diagnostic::error(Fault::BrokenRule.code(), message).at(self.place.clone()).help("check the input"))
    }

    fn commit(self: Box<Self>) -> Result<()> {
        Ok(())
    }

    fn acts_outside(&self) -> bool {
        false
    }
}
