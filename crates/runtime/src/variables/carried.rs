//! Takes the values of variables to a unit on another worker, and brings back those that it sets.
//!
//! Both sides have the same scopes, so a variable is known by its position from the outermost.

use std::cell::RefCell;
use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use rowmill_diagnostic::{Diagnostic, Result};
use rowmill_model::{Formula, Value, Variable};
use serde::{Deserialize, Serialize};

use super::{Scope, Slot, coerce};
use crate::checkpoint::Stored;

/// The system variables that differ from worker to worker.
const OF_THE_MACHINE: [&str; 3] = ["PackageFolder", "MachineName", "UserName"];

/// What a unit is told of a variable.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub enum Carried {
    /// It finds the value itself: a secret from its settings, or what an expression gives.
    Own,
    Value(Stored),
    /// The run has put a secret, rows or an object there, which never travel.
    Withheld,
}

/// A variable that a unit has set.
#[derive(Serialize, Deserialize)]
pub struct Returned {
    at: usize,
    value: Carried,
    /// Whether the value may depend on the one that it was given.
    was_read: bool,
}

/// What has been done with a variable in this process.
#[derive(Default)]
pub struct History {
    /// Before it was set.
    was_read: AtomicBool,
    was_set: AtomicBool,
    is_withheld: AtomicBool,
}

#[derive(Clone, Copy)]
pub enum Touch {
    Read,
    Write,
}

thread_local! {
    /// Whether each variable has been read and whether it may be written, while someone asks.
    static TOUCHED: RefCell<Option<HashMap<*const Slot, [bool; 2]>>> = const { RefCell::new(None) };
}

impl Slot {
    /// Notes a use, which is refused if the value was left behind.
    pub(super) fn touch(&self, touch: Touch) -> Result<()> {
        let History { was_read, was_set, is_withheld } = &self.history;
        TOUCHED
            .with_borrow_mut(|all| all.iter_mut().for_each(|all| all.entry(self).or_default()[touch as usize] = true));
        was_read.fetch_or(matches!(touch, Touch::Read) && !was_set.load(Relaxed), Relaxed);
        if is_withheld.load(Relaxed) { Err(stays(&self.variable)) } else { Ok(()) }
    }

    pub(super) fn note_set(&self) {
        self.history.was_set.store(true, Relaxed);
    }

    fn put(&self, value: &Stored, scope: &Scope) -> Result<()> {
        *self.value.write() = Value::Scalar(coerce(&value.value()?, &self.variable, scope.conventions)?);
        Ok(())
    }
}

fn touched_by(work: impl FnOnce()) -> HashMap<*const Slot, [bool; 2]> {
    TOUCHED.set(Some(HashMap::new()));
    work();
    TOUCHED.take().unwrap_or_default()
}

fn stays(variable: &Variable) -> Diagnostic {
    let message =
        format!("{} holds a secret, rows or an object, which cannot pass between workers", variable.qualified_name());
    Diagnostic::error("withheld", message).help("set it and use it inside one pass or one package, or run without --on")
}

impl Scope {
    fn outermost_first(&self) -> Vec<&Slot> {
        let mut slots = Vec::from_iter(self.visible().map(|(_, slot)| slot));
        slots.reverse();
        slots
    }

    fn carry(&self, Slot { variable, value, history, .. }: &Slot) -> Carried {
        let is_own = variable.namespace == Variable::SYSTEM && OF_THE_MACHINE.contains(&&*variable.name);
        match &*value.read() {
            _ if history.is_withheld.load(Relaxed) => Carried::Withheld,
            _ if is_own || variable.expression.is_some() => Carried::Own,
            Value::Scalar(value) if !variable.sensitive && !self.secrets.are_in_variable(&variable.name, value) => {
                Carried::Value(Stored::of(value))
            }
            _ if history.was_set.load(Relaxed) => Carried::Withheld,
            _ => Carried::Own,
        }
    }

    /// Every variable that it sees.
    pub fn carried(&self) -> Vec<Carried> {
        self.outermost_first().into_iter().map(|slot| self.carry(slot)).collect()
    }

    /// Takes those that it sees, which are the first of them if it is around their scope.
    pub fn restore(&self, carried: &[Carried]) -> Result<()> {
        for (slot, carried) in self.outermost_first().into_iter().zip(carried) {
            match carried {
                Carried::Own => {}
                Carried::Value(value) => slot.put(value, self)?,
                Carried::Withheld => slot.history.is_withheld.store(true, Relaxed),
            }
            slot.history.was_read.store(false, Relaxed);
        }
        Ok(())
    }

    /// Those of the first `count` that have been set.
    pub fn returned(&self, count: usize) -> Vec<Returned> {
        let all = self.outermost_first().into_iter().take(count).enumerate();
        let set = all.filter(|(_, slot)| slot.history.was_set.load(Relaxed));
        set.map(|(at, slot)| Returned { at, value: self.carry(slot), was_read: slot.history.was_read.load(Relaxed) })
            .collect()
    }

    /// Sets what a unit has set, unless that would lose a change that was made since it was `sent` the old values.
    pub fn take_back(&self, returned: &[Returned], sent: &[Carried]) -> Result<()> {
        let slots = self.outermost_first();
        for (own, slot) in returned.iter().filter_map(|own| Some((own, *slots.get(own.at)?))) {
            if own.was_read {
                slot.touch(Touch::Read)?;
                if sent.get(own.at) != Some(&self.carry(slot)) {
                    let message = format!("{} was changed on two workers at once", slot.variable.qualified_name());
                    return Err(Diagnostic::error("withheld", message).help("give each pass a variable of its own"));
                }
            }
            match &own.value {
                Carried::Value(value) => slot.put(value, self)?,
                // That matters only if something uses it.
                _ => slot.history.is_withheld.store(true, Relaxed),
            }
            slot.note_set();
        }
        Ok(())
    }

    /// Why the work that `validate` goes through needs these very variables, and not copies.
    pub fn ties(&self, validate: impl FnOnce()) -> Option<String> {
        let touched = touched_by(validate);
        self.visible().find_map(|(_, slot)| {
            let (&[reads, writes], name) = (touched.get(&std::ptr::from_ref(slot))?, slot.variable.qualified_name());
            let holds_values = slot.variable.value.data_type().is_some() && !slot.variable.sensitive;
            if self.carry(slot) == Carried::Withheld || writes && !holds_values {
                return Some(format!("it uses {name}, which holds a secret, rows or an object"));
            }
            (reads && writes).then(|| format!("it both reads and sets {name}, which is declared outside it"))
        })
    }

    /// Makes a secret of each text that an expression reads.
    pub fn note_as_secret(&self, formula: &Formula) {
        let touched = touched_by(|| drop(self.evaluate(formula)));
        for (_, slot) in self.visible().filter(|(_, slot)| touched.contains_key(&std::ptr::from_ref(*slot))) {
            if let Value::Scalar(value) = &*slot.value.read()
                && value.data_type().is_text()
            {
                self.secrets.add_value(value);
            }
        }
    }

    /// A variable in which the run has put a secret, if there is one.
    pub fn withheld_secret(&self) -> Option<String> {
        let mut slots = self.visible().map(|(_, slot)| slot).filter(|slot| slot.variable.value.data_type().is_some());
        slots.find(|slot| self.carry(slot) == Carried::Withheld).map(|slot| slot.variable.qualified_name())
    }

    /// Notes that a script may read a variable and then set it.
    pub fn expect_update(&self, name: &str) {
        _ = self.writable(name).and_then(|(_, slot)| slot.touch(Touch::Read));
    }
}
