//! The tokens of an answer.

use crate::channel::Output;
use crate::types::{Field, Type};
use crate::values::Typed;
use crate::wire;

const DONE: u8 = 0xFD;
const DONE_PROCEDURE: u8 = 0xFE;
const DONE_IN_PROCEDURE: u8 = 0xFF;
/// The bits of a DONE token's status.
const MORE: u16 = 0x01;
const FAILED: u16 = 0x02;
const COUNTED: u16 = 0x10;
const ATTENTION: u16 = 0x20;
const MORE_CALLS: u16 = 0x80;

/// The kinds of statement that a client tells apart.
#[derive(Clone, Copy)]
pub enum Command {
    Other = 0,
    Select = 0xC1,
    Change = 0xC3,
}

/// What an ENVCHANGE token tells.
#[derive(Clone, Copy)]
pub enum Change {
    Database = 1,
    PacketSize = 4,
    Collation = 7,
    Begin = 8,
    Commit = 9,
    Rollback = 10,
    Reset = 18,
}

/// An answer in the making.
#[derive(Default)]
pub struct Reply {
    bytes: Vec<u8>,
    /// Where the last token starts if it is a DONE, which must then learn whether more follows.
    last_done: Option<usize>,
    has_failed: bool,
    /// How many procedures deep the present statement is.
    pub depth: usize,
}

impl Reply {
    /// Starts a token.
    pub fn token(&mut self, token: u8) -> &mut Vec<u8> {
        if let Some(at) = self.last_done.take() {
            self.bytes[at + 1] |= MORE as u8;
        }
        self.bytes.number(1, token)
    }

    pub fn change(&mut self, change: Change, values: &[u8]) {
        self.token(0xE3).counted(2, &[&[change as u8], values].concat());
    }

    pub fn error(&mut self, number: u32, message: &str) {
        self.has_failed = true;
        self.message(0xAA, number, 16, message);
    }

    pub fn print(&mut self, message: &str) {
        self.message(0xAB, 0, 0, message);
    }

    fn message(&mut self, token: u8, number: u32, class: u8, message: &str) {
        let message: String = message.chars().take(2000).collect();
        let mut body = Vec::new();
        body.number(4, number).bytes(&[1, class]).text(2, &message).text(1, "TEST").text(1, "").number(4, 1);
        self.token(token).counted(2, &body);
    }

    pub fn columns(&mut self, fields: &[Field]) {
        let out = self.token(0x81).number(2, fields.len());
        for field in fields {
            out.number(4, 0).number(2, 0x08 | u8::from(field.is_nullable) | u8::from(field.is_identity) << 4);
            wire::write_type(field.kind, out);
            if field.kind.is_legacy() {
                out.number(1, 1).text(2, "t");
            }
            out.text(1, &field.name);
        }
    }

    pub fn row(&mut self, fields: &[Field], values: &[Typed]) {
        let out = self.token(0xD1);
        fields.iter().zip(values).for_each(|(field, value)| wire::write_value(field.kind, value, out));
    }

    /// Ends a statement.
    pub fn done(&mut self, command: Command, rows: Option<usize>) {
        let token = if self.depth > 0 { DONE_IN_PROCEDURE } else { DONE };
        self.end(token, rows.map_or(0, |_| COUNTED), command, rows.unwrap_or(0));
    }

    pub fn status(&mut self, status: i32) {
        self.token(0x79).number(4, status);
    }

    pub fn output(&mut self, position: usize, name: &str, kind: Type, value: &Typed) {
        let out = self.token(0xAC).number(2, position).text(1, name).number(1, 1).number(4, 0).number(2, 0);
        wire::write_type(kind, out);
        wire::write_value(kind, value, out);
    }

    /// Ends a remote procedure call.
    pub fn done_with_call(&mut self, is_last: bool) {
        self.end(DONE_PROCEDURE, if is_last { 0 } else { MORE_CALLS }, Command::Other, 0);
    }

    pub fn acknowledge_attention(&mut self) {
        self.end(DONE, ATTENTION, Command::Other, 0);
    }

    fn end(&mut self, token: u8, status: u16, command: Command, rows: usize) {
        let (at, failed) = (self.bytes.len(), if std::mem::take(&mut self.has_failed) { FAILED } else { 0 });
        self.token(token).number(2, status | failed).number(2, command as u8).number(8, rows);
        self.last_done = Some(at);
    }

    /// The bytes so far, which need not be a whole answer.
    pub fn so_far(&self) -> &[u8] {
        &self.bytes
    }

    /// The whole answer. It is then empty again.
    pub fn finish(&mut self) -> Vec<u8> {
        if self.last_done.is_none_or(|at| self.bytes[at] == DONE_IN_PROCEDURE) {
            self.end(DONE, 0, Command::Other, 0);
        }
        std::mem::take(self).bytes
    }
}
