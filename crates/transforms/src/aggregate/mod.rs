//! Aggregate: counts, sums, averages and extremes by group, with another grouping for each output.

mod cell;
mod census;
mod grouper;
mod numeric;
mod parts;
mod plan;
mod table;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};

use rowmill_diagnostic::Result;
use rowmill_flow::{Buffer, Claim, Input, Operator, Sink, Source, Store};
use rowmill_host::{Binder, Launch, Stage};
use rowmill_model::components;
use rowmill_types::{ColumnId, DataType, Field, SortKey};

use self::grouper::Grouper;
use self::parts::Groups;
use self::plan::{Feed, Plan};
use crate::sorter::{Ties, Work};

/// Binds the component.
pub fn bind(settings: &components::Aggregate, binder: &mut Binder) -> Result<Box<dyn Stage>> {
    let bound = settings.outputs.iter().map(|columns| Plan::bind(columns, binder)).collect::<Result<Vec<_>>>()?;
    let (plans, schemas): (Vec<_>, Vec<_>) = bound.into_iter().unzip();
    binder.outputs.iter_mut().zip(schemas).for_each(|(output, schema)| *output = schema);
    Ok(Box::new(Bound(plans)))
}

struct Bound(Vec<Plan>);

impl Stage for Bound {
    fn reads(&mut self, _wanted: &[ColumnId]) -> Vec<ColumnId> {
        self.0.iter().flat_map(Plan::reads).collect()
    }

    fn start(self: Box<Self>, launch: &mut Launch) -> Result<Operator> {
        let distinct =
            |plan: &Plan| plan.cells.iter().filter(|cell| matches!(cell.feed, Feed::DistinctValues(_))).count();
        let (store, share) =
            (Arc::new(Store::new(launch.workspace)), self.0.iter().map(|plan| 1 + distinct(plan)).sum());
        let grouping = |plan: Plan| {
            let grouper = |more: Option<&SortKey<Field>>, cells: &[plan::Cell], ties| {
                let keys: Vec<SortKey<DataType>> =
                    plan.keys.iter().chain(more).map(|key| key.on(key.column.data_type)).collect();
                Grouper::new(&keys, cells, ties, plan.conventions, &store, share, &launch.tuning)
            };
            let counted = plan.cells.iter().enumerate().filter_map(|(at, cell)| match &cell.feed {
                Feed::DistinctValues(key) => Some((at, key.column.id, grouper(Some(key), &[], Ties::Drop))),
                _ => None,
            });
            let (distinct, groups) = (counted.collect(), grouper(None, &plan.cells, Ties::Together));
            Grouping { plan, groups, distinct, counting: AtomicUsize::new(0) }
        };
        let aggregate = Arc::new(Aggregate {
            groupings: self.0.into_iter().map(grouping).collect(),
            ended: AtomicBool::new(false),
        });
        Ok(Operator::Asynchronous(vec![Input::new(aggregate.clone())], aggregate))
    }
}

struct Aggregate {
    groupings: Vec<Grouping>,
    ended: AtomicBool,
}

/// The work for one output.
struct Grouping {
    plan: Plan,
    groups: Grouper,
    /// For each distinct count: its cell, its column, and what finds the distinct pairs of a group and a value.
    distinct: Vec<(usize, ColumnId, Grouper)>,
    /// The jobs under way that count such pairs into their groups.
    counting: AtomicUsize,
}

impl Sink for Aggregate {
    type Part = ();

    fn prepare(&self, buffer: Buffer) -> Result<()> {
        self.groupings.iter().try_for_each(|grouping| grouping.add(&buffer))
    }

    fn accept(&self, (): ()) -> Result<Option<()>> {
        Ok(None)
    }

    fn finish(&self) -> Result<()> {
        for grouping in &self.groupings {
            // As in SQL, totals over no rows are still a row.
            if grouping.plan.keys.is_empty() {
                grouping.groups.add(&[], 1, |_| Ok(()))?;
            }
            grouping.distinct.iter().for_each(|(.., pairs)| pairs.end());
        }
        self.ended.store(true, SeqCst);
        Ok(())
    }

    fn is_full(&self) -> bool {
        let is_full = |grouping: &Grouping| {
            grouping.groups.is_full() || grouping.distinct.iter().any(|(.., pairs)| pairs.is_full())
        };
        self.groupings.iter().any(is_full)
    }
}

impl Source for Aggregate {
    fn claim(&self) -> Claim<'_> {
        let mut answer = Claim::Done;
        for (output, grouping) in self.groupings.iter().enumerate() {
            match grouping
                .work(self.ended.load(SeqCst))
                .claim(move |groups, out| grouping.finish(groups).map(|buffer| out.send(output, buffer)))
            {
                Claim::Done => {}
                Claim::Starved => answer = Claim::Starved,
                piece => return piece,
            }
        }
        answer
    }
}

impl Grouping {
    fn add(&self, buffer: &Buffer) -> Result<()> {
        let (len, ids) = (buffer.rows().len(), self.plan.keys.iter().map(|key| key.column.id));
        let keys = buffer.selected(&ids.collect::<Vec<_>>())?;
        self.groups.add(&keys, len, |mut groups| {
            self.plan.cells.iter().enumerate().try_for_each(|(at, cell)| match cell.feed {
                Feed::Rows => cell.fold.add_values(None, groups.cells(at), &cell.name),
                Feed::Values(id) => cell.fold.add_values(buffer.selected(&[id])?.first(), groups.cells(at), &cell.name),
                Feed::DistinctValues(_) => Ok(()),
            })
        })?;
        let add_pairs = |(_, id, pairs): &(_, ColumnId, Grouper)| {
            pairs.add(&[keys.clone(), buffer.selected(&[*id])?].concat(), len, |_| Ok(()))
        };
        self.distinct.iter().try_for_each(add_pairs)
    }

    fn work(&self, ended: bool) -> Work<'_, Groups> {
        let mut counted = ended;
        for (at, _, pairs) in &self.distinct {
            match if self.groups.is_full() { Work::Starved } else { pairs.work() } {
                Work::Rows(pairs) => {
                    self.counting.fetch_add(1, SeqCst);
                    return Work::Chore(Box::new(move || {
                        self.count(*at, pairs()?)?;
                        self.counting.fetch_sub(1, SeqCst);
                        Ok(())
                    }));
                }
                Work::Starved => counted = false,
                Work::Done => {}
                chore => return chore,
            }
        }
        if counted && self.counting.load(SeqCst) == 0 {
            self.groups.end();
        }
        self.groups.work()
    }

    /// Counts distinct pairs of a group and a value into the groups.
    fn count(&self, at: usize, Groups { len, mut keys, .. }: Groups) -> Result<()> {
        let (values, cell) = (keys.pop(), &self.plan.cells[at]);
        self.groups.add(&keys, len, |mut groups| cell.fold.add_values(values.as_ref(), groups.cells(at), &cell.name))
    }

    /// Makes the output's columns.
    fn finish(&self, Groups { len, keys, cells }: Groups) -> Result<Buffer> {
        let column =
            |column: &plan::Finisher| Ok((column.field.id, column.finish(&keys, &cells, self.plan.conventions)?));
        Ok(Buffer::of(len, self.plan.columns.iter().map(column).collect::<Result<Vec<_>>>()?))
    }
}
