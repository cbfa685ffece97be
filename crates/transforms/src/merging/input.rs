//! One input of a walk: encodes its keys, checks their order, and queues its buffers.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};

use parking_lot::Mutex;
use rowmill_diagnostic::{Diagnostic, Place, Result};
use rowmill_flow::{Backlog, Buffer, Held, Sink, Store};
use rowmill_types::{Column, DataType, Texts};

use super::{Disorder, HEADS, KEYS, KeyList, Keys, Walk, Walker};

pub struct Shared {
    pub keys: Keys,
    pub disorder: Disorder,
    /// Counts the buffers and the ends of both inputs.
    pub arrivals: AtomicU64,
}

pub struct Lane {
    input: usize,
    shared: Arc<Shared>,
    state: Mutex<Queued>,
}

struct Queued {
    buffers: Backlog,
    /// The previous buffer's keys, encoded and as they came.
    previous: Option<(Texts, Vec<Column>)>,
    warned: bool,
    ended: bool,
}

impl Lane {
    pub fn new(input: usize, shared: Arc<Shared>, store: Arc<Store>, capacity: usize) -> Self {
        let state = Queued { buffers: Backlog::new(store, capacity), previous: None, warned: false, ended: false };
        Self { input, shared, state: Mutex::new(state) }
    }

    /// The next buffer, or `Some(None)` at the end, or `None` if neither has come.
    pub fn next(&self) -> Option<Option<Held>> {
        let mut state = self.state.lock();
        state.buffers.pop().map(Some).or(state.ended.then_some(None))
    }

    fn out_of_order(&self, earlier: (&[Column], usize), later: (&[Column], usize), place: Option<Place>) -> Diagnostic {
        let quote = |(columns, row): (&[Column], usize)| {
            columns.iter().map(|column| column.quote(row)).collect::<Vec<_>>().join(", ")
        };
        let names: Vec<&str> = self.shared.keys.pairs.iter().map(|key| key.column[self.input].name.as_str()).collect();
        let (side, names) = (["first", "second"][self.input], names.join(", "));
        let message = format!(
            "the {side} input is not in its claimed order of {names}: {} comes before {}",
            quote(earlier),
            quote(later)
        );
        Diagnostic::error("out-of-order", message).at(place).help(
            "put a Sort before this component; a file or a database may order text otherwise than the package does",
        )
    }
}

/// The sink of one input.
pub struct Entrance<W: Walk> {
    pub walker: Arc<Walker<W>>,
    pub input: usize,
}

pub struct Arrival {
    buffer: Buffer,
    keys: Texts,
    key_columns: Vec<Column>,
    /// The buffer as it came, for the places of its rows.
    rows: Buffer,
    /// The first row whose key is less than the one before it.
    stray: Option<usize>,
}

impl<W: Walk> Entrance<W> {
    fn lane(&self) -> &Lane {
        &self.walker.inputs.lanes[self.input]
    }
}

impl<W: Walk> Sink for Entrance<W> {
    type Part = Arrival;

    fn prepare(&self, buffer: Buffer) -> Result<Arrival> {
        let (Shared { keys, .. }, len, rows) = (&*self.walker.shared, buffer.rows().len(), buffer.without_columns());
        let key_columns = buffer.selected(&keys.ids(self.input).collect::<Vec<_>>())?;
        let common: Vec<Column> =
            key_columns.iter().zip(&keys.casts).map(|(column, cast)| cast.apply(column).column).collect();
        let encoded = keys.encoder.encode(&common, len);
        let heads = KeyList::heads_of(&encoded);
        let list = KeyList { heads: heads.slice().unwrap_or_default(), whole: &encoded };
        let stray = (1..len).find(|&row| list.compare(row - 1, &list, row).is_gt());
        let mut buffer = self.walker.walk.adapt(self.input, buffer)?;
        buffer.set(KEYS, Column::new(DataType::Image, encoded.clone()));
        buffer.set(HEADS, heads);
        Ok(Arrival { buffer, keys: encoded, key_columns, rows, stray })
    }

    fn accept(&self, Arrival { buffer, keys, key_columns, rows, stray }: Arrival) -> Result<Option<Arrival>> {
        let (lane, mut state) = (self.lane(), self.lane().state.lock());
        let across = state.previous.as_ref().filter(|(last, _)| last.get(last.len() - 1) > keys.get(0));
        let across = across.map(|(last, columns)| ((&columns[..], last.len() - 1), 0));
        if let Some((earlier, row)) =
            across.or(stray.map(|row| ((&key_columns[..], row - 1), row))).filter(|_| !state.warned)
        {
            let mut problem = lane.out_of_order(earlier, (&key_columns, row), rows.place(rows.rows()[row]));
            let Disorder::Warn(warn) = &lane.shared.disorder else { return Err(problem) };
            (problem.severity, state.warned) = (rowmill_diagnostic::Severity::Warning, true);
            warn(problem);
        }
        state.previous = Some((keys, key_columns));
        state.buffers.push(buffer)?;
        lane.shared.arrivals.fetch_add(1, SeqCst);
        Ok(None)
    }

    fn finish(&self) -> Result<()> {
        self.lane().state.lock().ended = true;
        self.walker.shared.arrivals.fetch_add(1, SeqCst);
        Ok(())
    }

    fn is_full(&self) -> bool {
        self.lane().state.lock().buffers.is_full()
    }
}
