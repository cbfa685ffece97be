//! A statement behind safe calls. It owns the memory that is bound to it, and its waits can be ended.

use std::ptr::{null, null_mut, without_provenance_mut};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Instant;

use odbc_api::sys::{self, Desc, HStmt, ParamType, SqlDataType, SqlReturn, StatementAttribute};
use rowmill_diagnostic::Result;

use super::buffer::{Buffer, Form};
use super::connection::{Connection, Owned, narrow, wide};
use super::errors;
use super::types::Reported;
use crate::servers::whole;
use crate::{Refusal, Watch, codes};

/// The status of a row, or of a row of parameters, that failed.
const FAILED: u16 = 5;
/// That of a row of parameters that did not run.
const UNUSED: u16 = 7;

unsafe extern "system" {
    fn SQLStatisticsW(
        statement: HStmt,
        catalog: *const u16,
        catalog_length: i16,
        schema: *const u16,
        schema_length: i16,
        table: *const u16,
        table_length: i16,
        unique: u16,
        accuracy: u16,
    ) -> SqlReturn;
}

/// The values of one marker, and the SQL type that they are to have.
pub struct Argument {
    pub values: Buffer,
    pub sql_type: SqlDataType,
    pub size: usize,
    pub digits: i16,
    pub is_output: bool,
}

/// What the catalog can list for a table.
#[derive(Clone, Copy)]
pub enum Listing {
    Tables,
    Columns,
    UniqueIndexes,
    ForeignKeys,
}

pub struct Statement<'a> {
    /// It comes first, so that it is freed before the memory that it points to.
    handle: Owned,
    watch: &'a Watch,
    arguments: Vec<Argument>,
    argument_statuses: Vec<u16>,
    columns: Vec<Buffer>,
    row_statuses: Vec<u16>,
    fetched: Vec<usize>,
    /// What the server has printed.
    pub messages: Vec<String>,
    connection: &'a Connection,
}

impl<'a> Statement<'a> {
    pub fn new(connection: &'a Connection, watch: &'a Watch) -> Result<Self> {
        let (arguments, argument_statuses, columns, row_statuses, messages) = Default::default();
        let (handle, fetched) = (connection.allocate_statement()?, vec![0]);
        Ok(Self { handle, watch, arguments, argument_statuses, columns, row_statuses, fetched, messages, connection })
    }

    fn raw(&self) -> HStmt {
        self.handle.raw().as_hstmt()
    }

    /// Makes a call that may wait for the server, while another thread tells the watch and cancels it if need be.
    fn waiting(&mut self, call: impl FnOnce(HStmt) -> SqlReturn) -> Result<bool> {
        let (handle, watch, start) = (&self.handle, self.watch, Instant::now());
        let (finish, finished) = channel::<()>();
        let (outcome, verdict) = std::thread::scope(|scope| {
            let watcher = scope.spawn(move || {
                let mut verdict = Ok(());
                while finished.recv_timeout(Watch::POLL) == Err(RecvTimeoutError::Timeout) {
                    verdict = verdict.and_then(|()| watch.waited(start.elapsed()));
                    if verdict.is_err() {
                        // SAFETY: the handle outlives the scope, and this call is made for use from another thread.
                        let _ = unsafe { sys::SQLCancel(handle.raw().as_hstmt()) };
                    }
                }
                verdict
            });
            let outcome = call(handle.raw().as_hstmt());
            drop(finish);
            (outcome, watcher.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
        });
        verdict?;
        if outcome == SqlReturn::SUCCESS_WITH_INFO {
            self.messages.extend(self.handle.records().iter().map(|record| record.text().to_owned()));
        }
        self.handle.check(outcome).map_err(|problem| match problem.code == codes::SQL && self.connection.is_dead() {
            true => errors::lost(&problem.message),
            false => problem,
        })
    }

    /// # Safety
    /// A pointer must stay valid for as long as the statement may use it.
    unsafe fn set(&self, attribute: StatementAttribute, value: sys::Pointer) -> Result<()> {
        // SAFETY: the handle is live, and the caller answers for the value.
        self.handle.check(unsafe { sys::SQLSetStmtAttrW(self.raw(), attribute, value, 0) }).map(drop)
    }

    pub fn prepare(&mut self, text: &str) -> Result<()> {
        let text = wide(&format!("{}\0", whole(text)?));
        // SAFETY: the handle is live, and the text ends in a zero.
        self.waiting(|handle| unsafe { sys::SQLPrepareW(handle, text.as_ptr(), sys::NTS as i32) }).map(drop)
    }

    /// Gives each marker its values, of which all have the same number. A statement takes them only once.
    pub fn bind_arguments(&mut self, arguments: Vec<Argument>) -> Result<()> {
        let rows = arguments.first().map_or(1, |argument| argument.values.lengths.len());
        assert!(self.arguments.is_empty() && arguments.iter().all(|argument| argument.values.lengths.len() == rows));
        let handle = self.raw();
        self.arguments = arguments;
        for (number, argument) in (1..=u16::MAX).zip(&mut self.arguments) {
            let Argument { values, sql_type, size, digits, is_output } = argument;
            let way = if *is_output { ParamType::InputOutput } else { ParamType::Input };
            let (c_type, width) = (values.form.c_type(), values.width as isize);
            let (slots, lengths) = (values.slots().as_mut_ptr().cast(), values.lengths.as_mut_ptr());
            // SAFETY: the statement keeps the buffer, which has a slot of this width and a length for each row.
            self.handle.check(unsafe {
                sys::SQLBindParameter(handle, number, way, c_type, *sql_type, *size, *digits, slots, width, lengths)
            })?;
        }
        if rows > 1 {
            self.argument_statuses = vec![UNUSED; rows];
            let statuses = self.argument_statuses.as_mut_ptr().cast();
            // SAFETY: the statement keeps a status for each row.
            unsafe {
                self.set(StatementAttribute::ParamsetSize, without_provenance_mut(rows))?;
                self.set(StatementAttribute::ParamStatusPtr, statuses)?;
            }
        }
        Ok(())
    }

    /// The arguments, whose outputs are set once every result has been passed.
    pub fn arguments(&self) -> &[Argument] {
        &self.arguments
    }

    pub fn execute(&mut self, text: &str) -> Result<()> {
        let text = wide(&format!("{}\0", whole(text)?));
        // SAFETY: the handle is live, the text ends in a zero, and the statement keeps what is bound to it.
        self.waiting(|handle| unsafe { sys::SQLExecDirectW(handle, text.as_ptr(), sys::NTS as i32) }).map(drop)
    }

    /// Runs a statement for every row of its arguments. A driver may call it a success if only some rows fail.
    pub fn execute_all(&mut self, text: &str) -> Result<(), Refusal> {
        self.execute(text)?;
        loop {
            if self.argument_statuses.contains(&FAILED) {
                return Err(errors::explain(&self.handle.records()).into());
            } else if !self.next_result()? {
                return Ok(());
            }
        }
    }

    /// Lists what the catalog has for a catalog, a schema and a table, each of which may be left open.
    pub fn list(&mut self, listing: Listing, names: [Option<&str>; 3]) -> Result<()> {
        let names = names.map(|name| name.map(|name| wide(&format!("{name}\0"))));
        let [c, s, t] = names.each_ref().map(|name| name.as_ref().map_or(null(), Vec::as_ptr));
        let (no, to_zero) = (null(), sys::NTS as i16);
        let [cl, sl, tl] = [c, s, t].map(|name| if name.is_null() { 0 } else { to_zero });
        // SAFETY: the handle is live, and each name is null or ends in a zero.
        let list = |handle| unsafe {
            match listing {
                Listing::Tables => sys::SQLTablesW(handle, c, cl, s, sl, t, tl, no, 0),
                Listing::Columns => sys::SQLColumnsW(handle, c, cl, s, sl, t, tl, no, 0),
                Listing::UniqueIndexes => SQLStatisticsW(handle, c, cl, s, sl, t, tl, 0, 0),
                Listing::ForeignKeys => sys::SQLForeignKeysW(handle, no, 0, no, 0, no, 0, c, cl, s, sl, t, tl),
            }
        };
        self.waiting(list).map(drop)
    }

    /// The columns of the present result, or of a prepared statement's first.
    pub fn describe(&mut self) -> Result<Vec<Reported>> {
        let mut count = 0;
        // SAFETY: the handle is live.
        self.waiting(|handle| unsafe { sys::SQLNumResultCols(handle, &mut count) })?;
        (1..=count.max(0) as u16).map(|number| self.describe_column(number)).collect()
    }

    fn describe_column(&self, number: u16) -> Result<Reported> {
        let (mut name, mut type_name) = ([0_u16; 1024], [0_u16; 256]);
        let (mut kind, mut size, mut digits, mut nullable) = (SqlDataType(0), 0, 0, sys::Nullability::UNKNOWN);
        let (handle, out, room) = (self.raw(), name.as_mut_ptr(), name.len() as i16);
        // SAFETY: the handle is live, and `out` has `room` characters.
        self.handle.check(unsafe {
            sys::SQLDescribeColW(handle, number, out, room, &mut 0, &mut kind, &mut size, &mut digits, &mut nullable)
        })?;
        let (out, room) = (type_name.as_mut_ptr().cast(), size_of_val(&type_name) as i16);
        // SAFETY: the handle is live, and `out` has `room` bytes.
        let outcome = unsafe { sys::SQLColAttributeW(handle, number, Desc::TypeName, out, room, &mut 0, &mut 0) };
        self.handle.check(outcome)?;
        let flag = |attribute| {
            let mut value = 0;
            // SAFETY: the handle is live, and the attribute is a number.
            let outcome =
                unsafe { sys::SQLColAttributeW(handle, number, attribute, null_mut(), 0, &mut 0, &mut value) };
            outcome == SqlReturn::SUCCESS && value == 1
        };
        let (is_unsigned, counts) = (flag(Desc::Unsigned), flag(Desc::AutoUniqueValue));
        Ok(Reported { name: narrow(&name), type_name: narrow(&type_name), kind, size, digits, is_unsigned, counts })
    }

    /// Has rows fetched a block at a time, into a buffer for each column. A statement takes them only once.
    pub fn bind_columns(&mut self, columns: Vec<Buffer>) -> Result<()> {
        let rows = columns.first().map_or(1, |column| column.lengths.len());
        assert!(self.columns.is_empty() && columns.iter().all(|column| column.lengths.len() == rows));
        let handle = self.raw();
        (self.columns, self.row_statuses) = (columns, vec![0; rows]);
        for (number, column) in (1..=u16::MAX).zip(&mut self.columns) {
            let (slots, lengths) = (column.slots().as_mut_ptr().cast(), column.lengths.as_mut_ptr());
            let (c_type, width) = (column.form.c_type(), column.width as isize);
            // SAFETY: the statement keeps the buffer, which has a slot of this width and a length for each row.
            self.handle.check(unsafe { sys::SQLBindCol(handle, number, c_type, slots, width, lengths) })?;
        }
        let (statuses, fetched) = (self.row_statuses.as_mut_ptr().cast(), self.fetched.as_mut_ptr().cast());
        // SAFETY: the statement keeps the count, and a status for each row.
        unsafe {
            self.set(StatementAttribute::RowArraySize, without_provenance_mut(rows))?;
            self.set(StatementAttribute::RowStatusPtr, statuses)?;
            self.set(StatementAttribute::RowsFetchedPtr, fetched)
        }
    }

    /// The bound columns, and how many rows of them are new. None are at the end.
    pub fn fetch_block(&mut self) -> Result<(&[Buffer], usize)> {
        // SAFETY: the handle is live, and the statement keeps what is bound to it.
        let rows = if self.waiting(|handle| unsafe { sys::SQLFetch(handle) })? { self.fetched[0] } else { 0 };
        if self.row_statuses.iter().take(rows).any(|&status| status == FAILED) {
            return Err(errors::explain(&self.handle.records()));
        }
        Ok((&self.columns, rows.min(self.row_statuses.len())))
    }

    /// Goes through rows one by one while `take` wants more, and says whether any may be left. No column may be bound.
    pub fn fetch_rows(&mut self, mut take: impl FnMut(&mut Row) -> Result<bool>) -> Result<bool> {
        let (mut row, mut failure) =
            (Row { handle: self.raw(), piece: Buffer::new(Form::Binary, 32_768, 1), failed: false }, None);
        let has_more = self.waiting(|handle| {
            loop {
                // SAFETY: the handle is live.
                let outcome = unsafe { sys::SQLFetch(handle) };
                if !matches!(outcome, SqlReturn::SUCCESS | SqlReturn::SUCCESS_WITH_INFO) {
                    return outcome;
                }
                match take(&mut row) {
                    _ if row.failed => return SqlReturn::ERROR,
                    Ok(true) => {}
                    Ok(false) => return SqlReturn::SUCCESS,
                    Err(problem) => {
                        failure = Some(problem);
                        return SqlReturn::SUCCESS;
                    }
                }
            }
        })?;
        failure.map_or(Ok(has_more), Err)
    }

    /// The rows that the present result changed, if the driver knows.
    pub fn affected(&self) -> Option<u64> {
        let mut count = -1;
        // SAFETY: the handle is live.
        let _ = unsafe { sys::SQLRowCount(self.raw(), &mut count) };
        count.try_into().ok()
    }

    /// Drops what is left of the present result, and says whether another follows.
    pub fn next_result(&mut self) -> Result<bool> {
        // SAFETY: the handle is live.
        self.waiting(|handle| unsafe { sys::SQLMoreResults(handle) })
    }
}

/// The row that a cursor stands on.
pub struct Row {
    handle: HStmt,
    piece: Buffer,
    /// Whether the driver has an error to tell, which a further call would wipe out.
    failed: bool,
}

impl Row {
    /// A column's whole value, gathered in `value`, unless it is NULL. Columns must be read in order.
    pub fn get<'v>(&mut self, position: usize, form: Form, value: &'v mut Vec<u8>) -> Option<&'v [u8]> {
        value.clear();
        let piece = &mut self.piece;
        piece.form = form;
        while !self.failed {
            let (number, width) = (position as u16 + 1, piece.width as isize);
            let (slot, length) = (piece.slots().as_mut_ptr().cast(), piece.lengths.as_mut_ptr());
            // SAFETY: a row is only lent out while its statement is live, and the slot has this width.
            match unsafe { sys::SQLGetData(self.handle, number, form.c_type(), slot, width, length) } {
                SqlReturn::SUCCESS | SqlReturn::SUCCESS_WITH_INFO => {}
                SqlReturn::NO_DATA => return Some(value),
                _ => {
                    self.failed = true;
                    break;
                }
            }
            match piece.get(0) {
                Ok(last) => {
                    let last = last?;
                    value.extend_from_slice(if form == Form::Double { &last[..8] } else { last });
                    return Some(value);
                }
                Err(_) => value.extend_from_slice(piece.room(0)),
            }
        }
        None
    }
}
