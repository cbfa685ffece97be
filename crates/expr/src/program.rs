//! Runs the steps of a compiled expression, and keeps account of the rows that fail.
//!
//! A value that is the same in every row stays one row long until it meets a column.

use std::cell::LazyCell;
use std::fmt;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use rowmill_types::{BooleanBuffer, Column, Computed, DataType, Failure, NullBuffer, calendar};

use crate::kernel::masked;

/// Whether a row evaluates an operand: given the first operand, the row, and the index of the other operand.
pub type Guard = fn(&Column, usize, usize) -> bool;

/// Computes every row from operands of one length, NULL rows and the rows of untaken branches included.
type Kernel = Box<dyn Fn(&[Column]) -> Computed + Send + Sync>;

/// Where an operand comes from.
#[derive(Debug)]
pub enum Source {
    /// One row. If it has failures, they are those of every row that evaluates it.
    Constant(Computed),
    /// The input column with this index.
    Input(usize),
    /// The result of the earlier step with this index, which nothing else reads.
    Step(usize),
    LocalTime,
    UtcTime,
}

pub struct Operation {
    pub name: &'static str,
    pub kernel: Kernel,
    pub guard: Option<Guard>,
}

impl fmt::Debug for Operation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name)
    }
}

impl Operation {
    /// Runs the kernel on operands that have one row or `rows`.
    pub fn apply(&self, operands: Vec<Computed>, rows: usize) -> Computed {
        let rows = if operands.iter().all(|operand| operand.column.len() == 1) { 1 } else { rows };
        let (mut columns, mut failures) = (Vec::with_capacity(operands.len()), Vec::new());
        for (index, operand) in operands.into_iter().enumerate() {
            let guard = self.guard.zip(columns.first());
            let evaluated = |row| guard.is_none_or(|(guard, first)| guard(first, row, index));
            let column = broadcast(operand, rows, evaluated, &mut failures);
            columns.push(column);
        }
        let mut result = (self.kernel)(&columns);
        result.column = nullify(result.column, &failures);
        failures.append(&mut result.failures);
        Computed { column: result.column, failures }
    }
}

/// The value with `rows` rows. The failures of its evaluated rows are added to `failures`.
fn broadcast(value: Computed, rows: usize, evaluated: impl Fn(usize) -> bool, failures: &mut Vec<Failure>) -> Column {
    if value.column.len() == rows {
        failures.extend(value.failures.into_iter().filter(|failure| evaluated(failure.row as usize)));
        return value.column;
    }
    for failure in &value.failures {
        let rows = (0..rows).filter(|&row| evaluated(row));
        failures.extend(rows.map(|row| Failure::new(row, failure.fault, failure.value.clone())));
    }
    value.column.repeat(rows)
}

/// Keeps a row that failed in an operand NULL, even through functions that give a value for NULL.
fn nullify(column: Column, failures: &[Failure]) -> Column {
    let errors = || failures.iter().filter(|failure| !failure.fault.is_truncation()).map(|error| error.row as usize);
    if errors().all(|row| column.is_null(row)) {
        return column;
    }
    let mut valid = vec![true; column.len()];
    errors().for_each(|row| valid[row] = false);
    masked(column, Some(&NullBuffer::from(valid)))
}

#[derive(Debug)]
pub struct Step {
    pub operation: Operation,
    pub operands: Vec<Source>,
    /// Whether a row has ever failed in it. Describing a failure is slow, and in `x == 0 ? 0 : y / x` is done in vain,
    /// so from then on the rows that do not evaluate it are given NULLs.
    pub has_failed: AtomicBool,
}

/// The most guards around a step that are asked which rows evaluate it.
const MOST_GUARDS: usize = 8;

#[derive(Debug)]
pub struct Program {
    pub steps: Vec<Step>,
    pub result: Source,
}

impl Program {
    pub fn run(&self, inputs: &[Column], rows: usize) -> Computed {
        // Each clock is read once, so that the parts of a date that is put together belong to one instant.
        let local = LazyCell::new(|| timestamp(calendar::local_now()));
        let utc = LazyCell::new(|| timestamp(calendar::utc_now()));
        let fetch = |source: &Source, results: &mut [Option<Computed>]| match source {
            Source::Constant(value) => value.clone(),
            Source::Input(index) => inputs[*index].clone().into(),
            Source::Step(index) => results[*index].take().expect("a step's result is read once"),
            Source::LocalTime => Column::clone(&local).into(),
            Source::UtcTime => Column::clone(&utc).into(),
        };
        let mut results = Vec::with_capacity(self.steps.len());
        for step in &self.steps {
            let mut operands: Vec<Computed> = step.operands.iter().map(|source| fetch(source, &mut results)).collect();
            if let Some(evaluated) = step.has_failed.load(Relaxed).then(|| self.evaluated(inputs, &results, rows)) {
                for operand in operands.iter_mut().filter(|operand| operand.column.len() == rows) {
                    operand.column = masked(operand.column.clone(), evaluated.as_ref());
                }
            }
            let are_clean = operands.iter().all(|operand| operand.failures.is_empty());
            let result = step.operation.apply(operands, rows);
            if are_clean && !result.failures.is_empty() {
                step.has_failed.store(true, Relaxed);
            }
            results.push(Some(result));
        }
        let mut failures = Vec::new();
        let column = broadcast(fetch(&self.result, &mut results), rows, |_| true, &mut failures);
        // SSIS leaves a row at its first error.
        failures.sort_by_key(|failure| failure.row);
        failures.dedup_by(|later, earlier| later.row == earlier.row && !earlier.fault.is_truncation());
        Computed { column, failures }
    }

    /// The rows that may evaluate the step after `results`, as far as the guards around it can tell already.
    fn evaluated(&self, inputs: &[Column], results: &[Option<Computed>], rows: usize) -> Option<NullBuffer> {
        let mut inner = results.len();
        let verdict = |(outer, step): (usize, &Step)| {
            let index = step.operands.iter().position(|source| matches!(source, Source::Step(own) if *own == inner))?;
            inner = outer;
            let guard = step.operation.guard.filter(|_| index > 0)?;
            let first = match &step.operands[0] {
                Source::Constant(value) => &value.column,
                Source::Input(index) => &inputs[*index],
                Source::Step(index) => &results.get(*index)?.as_ref()?.column,
                Source::LocalTime | Source::UtcTime => return None,
            };
            let is_whole = first.len() == rows;
            Some(BooleanBuffer::collect_bool(rows, |row| guard(first, if is_whole { row } else { 0 }, index)))
        };
        let verdicts = self.steps.iter().enumerate().skip(results.len() + 1).filter_map(verdict);
        verdicts.take(MOST_GUARDS).reduce(|all, verdict| &all & &verdict).map(NullBuffer::new)
    }
}

fn timestamp(ticks: i64) -> Column {
    Column::int(DataType::DbTimestamp, crate::kernel::whole_milliseconds(ticks))
}
