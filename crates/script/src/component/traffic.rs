//! Serves a running script's calls for rows, on the component's own thread.

use std::cell::OnceCell;

use rowmill_diagnostic::{Diagnostic, Place, Result};
use rowmill_flow::{Buffer, Cancellation, Desk};
use rowmill_types::Column;

use super::cells::{self, Receiver, Written};
use super::descriptions::Descriptions;
use super::ports::{Ports, Slot};
use crate::Service;
use crate::process::GRACE;
use crate::wire::{Message, Reader, garbled};

const ENDED: &str = "the data flow has ended";

pub struct Traffic<'a> {
    desk: &'a Desk<'a>,
    ports: &'a Ports,
    receiver: Receiver,
    descriptions: Descriptions,
    /// The input's buffer that the script has, and how many of its selected rows have come back.
    buffer: Buffer,
    passed: usize,
    /// The buffer after that one with its message, or the error that the script gets when it asks for them.
    ahead: Option<Result<(Buffer, Message)>>,
    /// Which columns the script has read. Those cross with every later buffer.
    is_read: Vec<bool>,
    /// The first call that failed. It lost rows, so the flow fails even if the script catches the exception.
    failure: Option<Diagnostic>,
    /// The time that the script has to return in, once the flow has failed.
    grace: OnceCell<Cancellation>,
    /// Where the row that the script threw at is from.
    blamed: Option<Place>,
}

impl Service for Traffic<'_> {
    fn call(&mut self, name: &str, request: &mut Reader) -> Option<Result<Message>> {
        let result = match name {
            // It has caught the exception and gone on, so it is stopped.
            "rows.next" | "rows.pass" | "rows.add" if self.failure.is_some() => {
                return Some(Err(Diagnostic::error(Cancellation::CODE, ENDED)));
            }
            "rows.next" => self.pass(request).and_then(|()| self.next()),
            "rows.pass" => self.pass(request).map(|()| Message::new()),
            "rows.add" => self.add(request).map(|()| Message::new()),
            "rows.column" => self.first_read(request),
            "rows.blob" => self.blob(request),
            "rows.blame" => self.row(request).map(|row| self.blamed = self.buffer.place(row)).map(|()| Message::new()),
            _ => return self.descriptions.call(name, request),
        };
        Some(result.map_err(|error| {
            self.failure.get_or_insert_with(|| error.clone());
            // An exception leaves the script able to run PostExecute, where a cancellation would stop it.
            if error.code == Cancellation::CODE { Diagnostic::error(crate::FAILED, ENDED) } else { error }
        }))
    }

    fn wanted(&self) -> Result<()> {
        let has_time = || self.grace.get_or_init(|| Cancellation::default().within(Some(GRACE))).check().is_ok();
        self.failure.clone().map_or_else(self.desk.wanted(), Err).or_else(|end| has_time().then_some(()).ok_or(end))
    }

    fn look_ahead(&mut self) {
        if self.ahead.is_none() && !self.buffer.rows().is_empty() && self.desk.has_more() {
            self.ahead = Some(self.fetch());
        }
    }
}

impl<'a> Traffic<'a> {
    pub fn new(desk: &'a Desk<'a>, ports: &'a Ports, receiver: Receiver, descriptions: Descriptions) -> Self {
        let (buffer, is_read) = (Buffer::new(0), vec![false; ports.input_slots().len()]);
        Self {
            desk,
            ports,
            receiver,
            descriptions,
            buffer,
            passed: 0,
            ahead: None,
            is_read,
            failure: None,
            grace: OnceCell::new(),
            blamed: None,
        }
    }

    /// How the component ends, given how the script did.
    pub fn verdict(self, result: Result<()>) -> Result<()> {
        let blame = |mut error: Diagnostic| {
            error.message.extend(self.blamed.map(|place| format!(" (at the row from {place})")));
            error
        };
        self.failure.map_or(result.map_err(blame), Err)
    }

    fn next(&mut self) -> Result<Message> {
        let (buffer, message) = match self.ahead.take() {
            Some(ahead) => self.desk.wanted()().and(ahead)?,
            None => self.fetch()?,
        };
        (self.buffer, self.passed) = (buffer, 0);
        Ok(message)
    }

    /// The next buffer, and a message with its length, which is 0 after the last, and the columns that the script reads.
    fn fetch(&self) -> Result<(Buffer, Message)> {
        let buffer = self.desk.next()?.unwrap_or_else(|| Buffer::new(0));
        let rows = buffer.rows().len();
        let mut message = Message::new().int(rows as i64);
        for (slot, &is_read) in self.ports.input_slots().iter().zip(&self.is_read) {
            message = if is_read && rows > 0 { send(message.bool(true), &buffer, slot)? } else { message.bool(false) };
        }
        Ok((buffer, message))
    }

    fn first_read(&mut self, request: &mut Reader) -> Result<Message> {
        let (at, slot) = item(self.ports.input_slots(), request)?;
        self.is_read[at] = true;
        send(Message::new(), &self.buffer, slot)
    }

    fn blob(&self, request: &mut Reader) -> Result<Message> {
        let (slot, row) = (item(self.ports.input_slots(), request)?.1, self.row(request)?);
        let blob = cells::send_blob(self.buffer.column(slot.field.id)?, row as usize, &slot.name);
        blob.map_err(|error| error.at(self.buffer.place(row)))
    }

    fn row(&self, request: &mut Reader) -> Result<u32> {
        item(self.buffer.rows(), request).map(|(_, &row)| row)
    }

    /// Sends the input's next rows to the synchronous outputs, with what the script wrote to them.
    fn pass(&mut self, request: &mut Reader) -> Result<()> {
        let count = request.int()? as usize;
        let rows = self.buffer.rows().get(self.passed..).and_then(|rest| rest.get(..count)).ok_or_else(garbled)?;
        self.passed += count;
        if count == 0 {
            return Ok(());
        }
        let mut buffer = self.buffer.clone();
        if count < buffer.rows().len() {
            buffer = buffer.select(rows.to_vec());
        }
        let mut made = Vec::new();
        for slot in self.ports.input_slots() {
            let written = self.receiver.column(request, slot, count, |row| buffer.place(rows[row as usize]))?;
            let column = written.map(|written| merge(written, slot, &buffer)).transpose()?;
            match column {
                Some(column) if slot.is_input => {
                    buffer.set(slot.field.id, column);
                    made.push(None);
                }
                _ if slot.is_input => made.push(None),
                column => made.push(filled(column, slot, buffer.len())),
            }
        }
        let mut sent = Vec::new();
        for (at, output) in self.ports.outputs.iter().enumerate().filter(|(_, output)| output.is_synchronous) {
            let mut own = buffer.clone();
            if output.is_directed() {
                let directed = rows.iter().zip(request.raw(count)?).filter(|(_, flag)| **flag != 0);
                own = own.select(directed.map(|(&row, _)| row).collect());
            }
            let added = output.own.iter().filter_map(|&(slot, id)| Some((id, made[slot].clone()?)));
            added.for_each(|(id, column)| own.set(id, column));
            sent.push((at, own));
        }
        let wrote = if self.ports.outputs.is_empty() { count } else { 0 };
        self.desk.send(move |out| {
            out.wrote(wrote);
            sent.into_iter().for_each(|(at, buffer)| out.send(at, buffer));
            Ok(())
        })
    }

    /// Sends the rows that the script has added to an asynchronous output.
    fn add(&self, request: &mut Reader) -> Result<()> {
        let ((at, output), count) = (item(&self.ports.outputs, request)?, request.int()? as usize);
        let mut buffer = Buffer::new(count);
        for slot in &output.slots {
            let written = self.receiver.column(request, slot, count, |_| None)?;
            let column = filled(written.map(|written| written.column), slot, count);
            column.into_iter().for_each(|column| buffer.set(slot.field.id, column));
        }
        self.desk.send(move |out| {
            out.send(at, buffer);
            Ok(())
        })
    }
}

fn send(message: Message, buffer: &Buffer, slot: &Slot) -> Result<Message> {
    buffer.selected(&[slot.field.id])?.iter().try_fold(message, cells::send)
}

/// A new column that is read downstream. One that the script never wrote is NULL.
fn filled(column: Option<Column>, slot: &Slot, len: usize) -> Option<Column> {
    column.or_else(|| slot.is_wanted.then(|| Column::null(slot.field.data_type, len)))
}

/// What was written to a buffer's selected rows, as a column of that buffer. The others keep their values.
fn merge(Written { column, only }: Written, slot: &Slot, buffer: &Buffer) -> Result<Column> {
    let rows = buffer.rows();
    let column = if rows.len() == buffer.len() { column } else { column.spread(rows, buffer.len()) };
    let Some(only) = only else { return Ok(column) };
    Ok(buffer.column(slot.field.id)?.overlay(&column, &Vec::from_iter(only.iter().map(|&at| rows[at as usize]))))
}

/// The item at the position that a request gives next.
fn item<'i, T>(items: &'i [T], request: &mut Reader) -> Result<(usize, &'i T)> {
    let at = request.int()? as usize;
    Ok((at, items.get(at).ok_or_else(garbled)?))
}
