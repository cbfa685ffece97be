//! Slowly Changing Dimension: compares each row with its member's current row, and sends it to the output of its change.
//!
//! The server finds members, many at a time. Attributes are compared here and exactly, as in SSIS, and NULL equals
//! NULL. Before a key whose earlier changes may still be on their way to the table, the flow comes to rest.

mod likeness;

use foldhash::HashSet;
use rowmill_diagnostic::{Diagnostic, Result};
use rowmill_flow::{Buffer, Desk, Kind, Operator};
use rowmill_host::{Binder, Found, Launch, Reference, References, Request, Stage};
use rowmill_model::Name;
use rowmill_model::components::{Attribute, Change, SlowlyChangingDimension};
use rowmill_types::{Column, ColumnId, DataType, Failure, Fault, Field, NO_ROW};

use self::likeness::Likeness;
use crate::reference::Keys;

/// The rows that are asked about at once. A rest makes it ask again about some of them.
const WINDOW: usize = 2000;
/// The most keys whose changes may be under way.
const MOST_PENDING: usize = 1 << 18;

/// Binds the component.
pub fn bind(
    settings: &SlowlyChangingDimension,
    binder: &mut Binder,
    references: &dyn References,
) -> Result<Box<dyn Stage>> {
    let (mut keys, mut attributes, mut columns, mut parts) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    for (column, name, part) in &settings.columns {
        let field = binder.column(column)?.clone();
        if *part == Attribute::Key {
            keys.push((name.clone(), field));
        } else {
            columns.push((name.clone(), Some(field.data_type)));
            attributes.push(field);
            parts.push(*part);
        }
    }
    if keys.is_empty() {
        return Err(Diagnostic::error("no-key", "the dimension has no business key").help("choose at least one column"));
    }
    let flag = settings.inferred_flag.as_ref().filter(|_| settings.has_inferred_members);
    let flag = flag.map(|flag| flag.trim_matches(['[', ']', '"']).to_owned());
    columns.extend(flag.map(|text| (Name { text, place: None }, Some(DataType::Bool))));
    let fields: Vec<Field> = keys.iter().map(|(_, field)| field.clone()).collect();
    let request = Request { connection: &settings.connection, settings: &settings.reference, keys, columns };
    binder.method =
        Some("asks the server about many keys at once, and waits for its changes before a repeated one".into());
    Ok(Box::new(Bound {
        reference: references.bind(request, binder)?,
        settings: settings.clone(),
        keys: Keys::as_they_are(&fields),
        attributes: Keys::as_they_are(&attributes),
        parts,
    }))
}

struct Bound {
    reference: Box<dyn Reference>,
    settings: SlowlyChangingDimension,
    keys: Keys,
    /// The input's attributes, and the part of each. The reference gives them in this order, and then any inferred flag.
    attributes: Keys,
    parts: Vec<Attribute>,
}

/// What becomes of a row.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Verdict {
    To(Change),
    /// It goes to the historical output, and to the changing one as well.
    Both,
    NullKey(usize),
    FixedChanged(usize),
    Unknown,
}

impl Stage for Bound {
    fn reads(&mut self, _wanted: &[ColumnId]) -> Vec<ColumnId> {
        self.keys.ids().chain(self.attributes.ids()).collect()
    }

    fn start(mut self: Box<Self>, launch: &mut Launch) -> Result<Operator> {
        let is_written = !self.settings.all_are_new && self.reference.open()?;
        Ok(Operator::outside(Kind::Serial, launch.workspace, &launch.tuning, move |desk| {
            let (likeness, mut pending) = (is_written.then(Likeness::new), HashSet::default());
            while let Some(buffer) = desk.next()? {
                for rows in buffer.rows().chunks(WINDOW) {
                    self.route(&buffer, rows, likeness.as_ref(), &mut pending, desk)?;
                }
            }
            Ok(())
        }))
    }
}

impl Bound {
    /// Sends some rows on. `pending` has the likeness of each key whose changes may still be under way.
    fn route(
        &self,
        buffer: &Buffer,
        rows: &[u32],
        likeness: Option<&Likeness>,
        pending: &mut HashSet<u64>,
        desk: &Desk,
    ) -> Result<()> {
        let marks = match likeness {
            Some(likeness) => likeness.of(&self.keys.probe(buffer, Some(rows))?.columns),
            None => Vec::new(),
        };
        // Resting first saves asking twice.
        if pending.len() >= MOST_PENDING || marks.iter().any(|mark| pending.contains(mark)) {
            desk.settle()?;
            pending.clear();
        }
        let (mut verdicts, mut sent) = (self.judge(buffer, rows, desk)?, 0);
        for (at, mark) in marks.iter().enumerate() {
            if pending.contains(mark) {
                self.send(buffer, &rows[sent..at], &verdicts[sent..at], desk)?;
                desk.settle()?;
                let stale: Vec<usize> = (at..rows.len()).filter(|&later| pending.contains(&marks[later])).collect();
                let anew = self.judge(buffer, &Vec::from_iter(stale.iter().map(|&later| rows[later])), desk)?;
                stale.into_iter().zip(anew).for_each(|(later, verdict)| verdicts[later] = verdict);
                pending.clear();
                sent = at;
            }
            if verdicts[at] != Verdict::To(Change::Unchanged) {
                pending.insert(*mark);
            }
        }
        self.send(buffer, &rows[sent..], &verdicts[sent..], desk)
    }

    /// The verdict on each of these rows, as the dimension is now.
    fn judge(&self, buffer: &Buffer, rows: &[u32], desk: &Desk) -> Result<Vec<Verdict>> {
        let settings = &self.settings;
        if settings.all_are_new {
            return Ok(vec![Verdict::To(Change::New); rows.len()]);
        }
        let keys = self.keys.probe(buffer, Some(rows))?.columns;
        let Found { columns, rows: members, .. } = self.reference.find(&keys, desk)?;
        let [new, old] = [&self.attributes.probe(buffer, Some(rows))?.columns, &columns]
            .map(|columns| Vec::from_iter(columns.iter().map(Column::as_key)));
        let is_inferred = |member: usize| match old.get(new.len()) {
            Some(flag) => !flag.is_null(member) && flag.slice::<i64>().is_some_and(|flags| flags[member] != 0),
            None => settings.has_inferred_members && !old.is_empty() && old.iter().all(|own| own.is_null(member)),
        };
        let verdict = |(row, member): (usize, u32)| {
            if let Some(key) = keys.iter().position(|key| key.is_null(row)) {
                return Verdict::NullKey(key);
            } else if member == NO_ROW {
                return if settings.fails_on_new { Verdict::Unknown } else { Verdict::To(Change::New) };
            }
            let differs = |at: usize| !new[at].equals(row, &old[at], member as usize);
            let changed = |part| (0..new.len()).find(|&at| self.parts[at] == part && differs(at));
            match [Attribute::Fixed, Attribute::Historical, Attribute::Changing].map(changed) {
                _ if is_inferred(member as usize) => Verdict::To(Change::Inferred),
                [Some(fixed), ..] if settings.fails_on_fixed_change => Verdict::FixedChanged(fixed),
                [Some(_), ..] => Verdict::To(Change::Fixed),
                [_, Some(_), Some(_)] if settings.updates_history => Verdict::Both,
                [_, Some(_), _] => Verdict::To(Change::Historical),
                [.., Some(_)] => Verdict::To(Change::Changing),
                [None, None, None] => Verdict::To(Change::Unchanged),
            }
        };
        Ok(members.into_iter().enumerate().map(verdict).collect())
    }

    /// Sends rows to their outputs, up to one that fails the flow.
    fn send(&self, buffer: &Buffer, rows: &[u32], verdicts: &[Verdict], desk: &Desk) -> Result<()> {
        let Some((&first, &last)) = rows.first().zip(rows.last()) else { return Ok(()) };
        let (mut outputs, mut end) = ([const { Vec::new() }; Change::COUNT], Ok(()));
        for (&row, &verdict) in rows.iter().zip(verdicts) {
            match verdict {
                Verdict::To(change) => outputs[change as usize].push(row - first),
                Verdict::Both => {
                    outputs[Change::Historical as usize].push(row - first);
                    outputs[Change::Changing as usize].push(row - first);
                }
                _ => {
                    end = Err(self.error(verdict, buffer, row)?.at(buffer.place(row)));
                    break;
                }
            }
        }
        // Work downstream goes by a buffer's length, however few of its rows are selected.
        let whole = buffer.slice(first as usize..last as usize + 1);
        // The outputs of one piece must not overlap.
        if verdicts.contains(&Verdict::Both) {
            let changing = whole.clone().select(std::mem::take(&mut outputs[Change::Changing as usize]));
            desk.send(move |out| {
                out.send(Change::Changing as usize, changing);
                Ok(())
            })?;
        }
        desk.send(move |out| {
            outputs.into_iter().enumerate().for_each(|(output, rows)| out.send(output, whole.clone().select(rows)));
            Ok(())
        })?;
        end
    }

    fn error(&self, verdict: Verdict, buffer: &Buffer, row: u32) -> Result<Diagnostic> {
        let (key, dimension) = (self.keys.describe(buffer, row as usize)?, self.reference.name());
        Ok(match verdict {
            Verdict::NullKey(at) => Failure::new(0, Fault::NullKey, "").diagnostic(&self.keys.columns[at].name),
            Verdict::FixedChanged(at) => {
                let attribute = &self.attributes.columns[at];
                let value = buffer.column(attribute.id)?.quote(row as usize);
                let message = format!("the fixed attribute {} has changed to {value} where {key}", attribute.name);
                Diagnostic::error("fixed-attribute", message).help("correct the row, or send such rows to their output")
            }
            _ => Diagnostic::error(Fault::NoMatch.code(), format!("{dimension} has no current row with {key}"))
                .help("add the member first, or send new members to their output"),
        })
    }
}
