//! Join: joins two inputs in any order, by the exact equality of their keys.
//!
//! The right input becomes a reference, and the left waits for that and then streams past it. Rows come out in the
//! left's order, each one's matches in the right's order, and last the right rows that a full join keeps unmatched.

mod loaded;

use std::sync::{Arc, OnceLock};

use rowmill_diagnostic::{Diagnostic, Result};
use rowmill_flow::{Buffer, Claim, Input, Operator, Queue, Sink, Source, Tuning, Workspace};
use rowmill_host::{Binder, Launch, Stage};
use rowmill_model::components::{self, JoinKind};
use rowmill_types::{ColumnId, Field, Schema};

use self::loaded::Loaded;
use crate::join_columns::JoinColumns;
use crate::reference::{self, Filling, Key, Keys, Matcher, Matches, Pairing, Part};
use crate::sort::key_column;

/// Binds the component.
pub fn bind(settings: &components::Join, binder: &mut Binder) -> Result<Box<dyn Stage>> {
    let ([left, right], shape) = (binder.inputs, &settings.shape) else {
        return Err(Diagnostic::internal("a join without two inputs"));
    };
    let (mut pairs, mut keys) = (Vec::<[&Field; 2]>::new(), Vec::new());
    for (own, other) in &settings.keys {
        let (own, other) = (key_column(Binder::column_in(left, own)?)?, key_column(Binder::column_in(right, other)?)?);
        keys.push(Key::bind(own, keys.len(), other.data_type, &format!("{} on the right", other.name), binder)?);
        pairs.push([own, other]);
    }
    if keys.is_empty() {
        return Err(Diagnostic::error("no-key", "the join has no column to match on"));
    }
    let columns = JoinColumns::bind(shape, &pairs, binder)?;
    let ordered = left.order.iter().filter(|_| shape.kind != JoinKind::Full);
    binder.outputs[0].order = ordered.map_while(|key| columns.passing(0, key.column).map(|id| key.on(id))).collect();
    Ok(Box::new(Bound {
        kind: shape.kind,
        keys: Keys { columns: keys, nulls_equal: shape.nulls_equal },
        columns,
        right: right.clone(),
        kept: pairs.iter().map(|[_, other]| other.id).collect(),
    }))
}

struct Bound {
    kind: JoinKind,
    keys: Keys,
    columns: JoinColumns,
    right: Schema,
    /// The right input's columns that make up the reference, the keys first.
    kept: Vec<ColumnId>,
}

impl Stage for Bound {
    fn reads(&mut self, wanted: &[ColumnId]) -> Vec<ColumnId> {
        self.columns.retain(wanted);
        for id in self.columns.reads(1) {
            if !self.kept.contains(&id) {
                self.kept.push(id);
            }
        }
        self.keys.ids().chain(self.columns.reads(0)).chain(self.kept.iter().copied()).collect()
    }

    fn start(self: Box<Self>, launch: &mut Launch) -> Result<Operator> {
        let types = self.kept.iter().map(|&id| Ok(self.right.by_id(id)?.data_type)).collect::<Result<_>>()?;
        let join = Arc::new(Join {
            bound: *self,
            left: reference::queue(launch),
            right: Filling::new(types, launch.workspace),
            method: OnceLock::new(),
            workspace: launch.workspace.clone(),
            tuning: launch.tuning,
        });
        Ok(Operator::Asynchronous(vec![Input::new(join.left.clone()), Input::new(join.clone())], join))
    }
}

struct Join {
    bound: Bound,
    left: Arc<Queue>,
    right: Filling,
    /// Set when the right input has ended.
    method: OnceLock<Method>,
    workspace: Arc<Workspace>,
    tuning: Tuning,
}

enum Method {
    Loaded(Box<Loaded>),
    /// A matcher, and the ids of the columns that it fetches.
    Spooled(Box<Matcher>, Vec<ColumnId>),
}

/// The sink of the right input.
impl Sink for Join {
    type Part = Part;

    fn prepare(&self, buffer: Buffer) -> Result<Part> {
        self.right.prepare(buffer.selected(&self.bound.kept)?)
    }

    fn accept(&self, part: Part) -> Result<Option<Part>> {
        self.right.accept(part).map(|()| None)
    }

    fn finish(&self) -> Result<()> {
        let (Self { bound, left, workspace, tuning, .. }, cache) = (self, Arc::new(self.right.finish(false)?));
        self.method.get_or_init(|| match Loaded::new(bound, cache.clone(), &workspace.memory, tuning) {
            Some(loaded) => Method::Loaded(Box::new(loaded)),
            None => {
                let is_read = |(_, id): &(usize, ColumnId)| bound.columns.reads(1).any(|read| read == *id);
                let (fetched, ids) = bound.kept.iter().copied().enumerate().filter(is_read).unzip();
                let (keys, pairing) = (bound.keys.clone(), Pairing::All(bound.kind));
                let matcher = Matcher::new(left.clone(), keys, cache, fetched, pairing, workspace, tuning);
                Method::Spooled(Box::new(matcher), ids)
            }
        });
        Ok(())
    }
}

impl Source for Join {
    fn claim(&self) -> Claim<'_> {
        match self.method.get() {
            None => Claim::Starved,
            Some(Method::Loaded(loaded)) => loaded.claim(&self.bound, &self.left),
            Some(Method::Spooled(matcher, ids)) => matcher.claim(|Matches { input, reference, rows }, out| {
                let len = reference.first().map_or(0, |column| column.len());
                let right = Buffer::of(len, ids.iter().copied().zip(reference));
                out.send(0, self.bound.columns.gather([(input.as_ref(), &rows[0]), (Some(&right), &rows[1])])?);
                Ok(())
            }),
        }
    }
}
