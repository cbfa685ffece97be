//! The lasting sessions of a run in databases that have one lock, and so can hold all its other tasks up.

use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use rowmill_diagnostic::{Diagnostic, Result};

use super::Pin;
use crate::codes;

/// Each such session, after its database and the name of its connection.
#[derive(Default)]
pub struct Holders(Mutex<Vec<(String, String, Weak<Pin>)>>);

impl Holders {
    pub fn add(&self, identity: &str, connection: &str, pin: &Arc<Pin>) {
        let mut all = self.0.lock();
        all.retain(|(.., known)| known.strong_count() > 0 && known.as_ptr() != Arc::as_ptr(pin));
        all.push((identity.to_owned(), connection.to_owned(), Arc::downgrade(pin)));
    }

    /// An error if one that no task is using has the lock of this database. Ask when no task can go on.
    pub fn check(&self, identity: &str) -> Result<()> {
        let all = self.0.lock().clone();
        let mut there = all.iter().filter(|(own, ..)| own == identity);
        let found = there.find_map(|(_, connection, pin)| Some((connection, pin.upgrade()?.idle_transaction()?)));
        let (holder, help) = match found {
            None => return Ok(()),
            Some((_, Some(container))) => (
                format!("the transaction of `{container}`"),
                "let the task join that transaction, run it afterwards, or give it another database".to_owned(),
            ),
            Some((connection, None)) => (
                format!("an open transaction on the retained connection `{connection}`"),
                format!("use `{connection}` for this task too, or commit before it"),
            ),
        };
        let message = format!("it would wait for ever: {identity} is locked by {holder}, and no other task can go on");
        Err(Diagnostic::error(codes::DEADLOCK, message).help(help))
    }
}
