//! The driver manager's environment and connections, behind safe calls.
//!
//! The calls are the wide ones throughout, since the manager converts narrow text by dropping high bytes.

use std::ffi::{CStr, CString, c_char, c_int};
use std::ptr::{null_mut, without_provenance_mut};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use odbc_api::sys::{self, CompletionType, ConnectionAttribute, HDbc, Handle, HandleType, InfoType, SqlReturn};
use rowmill_diagnostic::{Diagnostic, Result};

use super::errors::{self, Record};

/// The seconds that a login may take.
const LOGIN_TIMEOUT: usize = 30;

unsafe extern "C" {
    fn SQLGetPrivateProfileString(
        section: *const c_char,
        key: *const c_char,
        default: *const c_char,
        value: *mut c_char,
        room: c_int,
        file: *const c_char,
    ) -> c_int;
}

/// A setting in `odbc.ini` or `odbcinst.ini`, wherever the driver manager finds those.
pub fn setting(file: &CStr, section: &str, key: &CStr) -> Option<String> {
    let (section, mut value) = (CString::new(section).ok()?, [0_u8; 1024]);
    let (out, room) = (value.as_mut_ptr().cast(), value.len() as c_int);
    // SAFETY: each text ends in a zero, and `out` has `room` bytes.
    unsafe { SQLGetPrivateProfileString(section.as_ptr(), key.as_ptr(), c"".as_ptr(), out, room, file.as_ptr()) };
    Some(CStr::from_bytes_until_nul(&value).ok()?.to_str().ok()?.to_owned()).filter(|value| !value.is_empty())
}

pub fn wide(text: &str) -> Vec<u16> {
    text.encode_utf16().collect()
}

/// The text that a driver wrote into zeroed room.
pub fn narrow(text: &[u16]) -> String {
    String::from_utf16_lossy(text.split(|&unit| unit == 0).next().unwrap_or_default())
}

/// A handle that is freed when this is dropped.
pub struct Owned(HandleType, Handle);

// SAFETY: ODBC lets any thread use a handle.
unsafe impl Send for Owned {}
// SAFETY: it also has drivers guard a handle that two threads use at once, as they must to cancel a statement.
unsafe impl Sync for Owned {}

impl Owned {
    fn allocate(kind: HandleType, parent: Option<&Self>) -> Result<Self> {
        let mut handle = Handle::null();
        // SAFETY: the parent is live, or null for an environment.
        let outcome = unsafe { sys::SQLAllocHandle(kind, parent.map_or(Handle::null(), Self::raw), &mut handle) };
        match parent {
            Some(parent) => drop(parent.check(outcome)?),
            None if outcome == SqlReturn::ERROR => return Err(errors::explain(&[])),
            None => {}
        }
        Ok(Self(kind, handle))
    }

    pub fn raw(&self) -> Handle {
        self.1
    }

    /// What the last call on it had to say.
    pub fn records(&self) -> Vec<Record> {
        let record = |number| {
            let (mut state, mut message, mut native, mut length) = ([0; 6], vec![0; 2048], 0, 0);
            let (text, room) = (message.as_mut_ptr(), message.len() as i16 - 1);
            // SAFETY: the handle is live, a state has five characters and a zero, and `text` has `room` characters.
            let outcome = unsafe {
                sys::SQLGetDiagRecW(self.0, self.1, number, state.as_mut_ptr(), &mut native, text, room, &mut length)
            };
            let is_there = matches!(outcome, SqlReturn::SUCCESS | SqlReturn::SUCCESS_WITH_INFO);
            is_there.then(|| Record { state: narrow(&state), message: narrow(&message) })
        };
        (1..i16::MAX).map_while(record).collect()
    }

    /// Whether a call on it gave anything, or its error.
    pub fn check(&self, outcome: SqlReturn) -> Result<bool> {
        match outcome {
            SqlReturn::SUCCESS | SqlReturn::SUCCESS_WITH_INFO => Ok(true),
            SqlReturn::NO_DATA => Ok(false),
            _ => Err(errors::explain(&self.records())),
        }
    }
}

impl Drop for Owned {
    fn drop(&mut self) {
        // SAFETY: the handle is live, and this is its last use.
        let _ = unsafe { sys::SQLFreeHandle(self.0, self.1) };
    }
}

fn environment() -> Result<&'static Owned> {
    static ENVIRONMENT: OnceLock<Result<Owned>> = OnceLock::new();
    let make = || {
        let environment = Owned::allocate(HandleType::Env, None)?;
        let (attribute, version) = (sys::EnvironmentAttribute::OdbcVersion, sys::AttrOdbcVersion::Odbc3);
        // SAFETY: the handle is live, and the value is a number.
        environment.check(unsafe { sys::SQLSetEnvAttr(environment.raw().as_henv(), attribute, version.into(), 0) })?;
        Ok(environment)
    };
    ENVIRONMENT.get_or_init(make).as_ref().map_err(Diagnostic::clone)
}

/// An open connection. Dropping it rolls back, and closes it. The flag says that it has been abandoned.
pub struct Connection(Owned, AtomicBool);

impl Connection {
    pub fn open(connection_string: &str) -> Result<Self> {
        let connection = Self(Owned::allocate(HandleType::Dbc, Some(environment()?))?, false.into());
        connection.set(ConnectionAttribute::LOGIN_TIMEOUT, LOGIN_TIMEOUT)?;
        let (text, option) = (wide(&format!("{connection_string}\0")), sys::DriverConnectOption::NoPrompt);
        let (handle, length) = (connection.raw(), sys::NTS as i16);
        // SAFETY: the handle is live, the text ends in a zero, and nothing is asked back.
        let outcome = unsafe {
            sys::SQLDriverConnectW(handle, null_mut(), text.as_ptr(), length, null_mut(), 0, null_mut(), option)
        };
        match connection.0.check(outcome) {
            Ok(true) => Ok(connection),
            _ => Err(errors::explain_login(&connection.0.records())),
        }
    }

    fn raw(&self) -> HDbc {
        self.0.raw().as_hdbc()
    }

    /// Leaves it to a call that has not returned, for which the driver would make any other wait.
    pub fn abandon(&self) {
        self.1.store(true, Relaxed);
    }

    fn usable(&self) -> Result<HDbc> {
        if self.1.load(Relaxed) { Err(errors::lost("a commit was not answered")) } else { Ok(self.raw()) }
    }

    /// A handle for a statement, which must be dropped before the connection is.
    pub fn allocate_statement(&self) -> Result<Owned> {
        self.usable()?;
        Owned::allocate(HandleType::Stmt, Some(&self.0))
    }

    /// The name of the product at the other end.
    pub fn product(&self) -> Result<String> {
        self.name(InfoType::DbmsName)
    }

    /// The database's name for the user.
    pub fn user(&self) -> Result<String> {
        self.name(InfoType::UserName)
    }

    fn name(&self, of: InfoType) -> Result<String> {
        let mut name = [0_u16; 256];
        let (out, room) = (name.as_mut_ptr().cast(), size_of_val(&name) as i16);
        // SAFETY: the handle is live, and `out` has `room` bytes.
        self.0.check(unsafe { sys::SQLGetInfoW(self.usable()?, of, out, room, &mut 0) })?;
        Ok(narrow(&name))
    }

    /// Sets an attribute whose value is a number.
    fn set(&self, attribute: ConnectionAttribute, value: usize) -> Result<()> {
        // SAFETY: the handle is live, and no caller names an attribute that takes a pointer.
        let outcome = unsafe { sys::SQLSetConnectAttrW(self.usable()?, attribute, without_provenance_mut(value), 0) };
        self.0.check(outcome).map(drop)
    }

    pub fn set_autocommit(&self, is_on: bool) -> Result<()> {
        self.set(ConnectionAttribute::AUTOCOMMIT, is_on.into())
    }

    /// An attribute whose value is a number.
    fn get(&self, attribute: ConnectionAttribute) -> Result<usize> {
        let mut value = 0_usize;
        // SAFETY: the handle is live, and no caller names an attribute that is wider than `value`.
        let outcome = unsafe { sys::SQLGetConnectAttrW(self.usable()?, attribute, (&raw mut value).cast(), 0, &mut 0) };
        self.0.check(outcome).map(|_| value)
    }

    /// Whether the driver has found it broken.
    pub fn is_dead(&self) -> bool {
        self.get(ConnectionAttribute::CONNECTION_DEAD).is_ok_and(|is_dead| is_dead == 1)
    }

    /// Sets the isolation level by ODBC's number for it, and gives the one that it replaces.
    pub fn replace_isolation(&self, level: usize) -> Result<usize> {
        let old = self.get(ConnectionAttribute::TXN_ISOLATION)?;
        self.set(ConnectionAttribute::TXN_ISOLATION, level).map(|()| old)
    }

    pub fn end_transaction(&self, how: CompletionType) -> Result<()> {
        // SAFETY: the handle is live.
        self.0.check(unsafe { sys::SQLEndTran(HandleType::Dbc, self.0.raw(), how) }).map(drop)
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        // Some drivers commit when they disconnect. One that cannot roll back has lost its server, which does.
        let _ = self.end_transaction(CompletionType::Rollback);
        // SAFETY: the handle is live, and its statements are gone.
        let _ = unsafe { sys::SQLDisconnect(self.raw()) };
    }
}
