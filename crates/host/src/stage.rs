//! A bound component, and what it leaves to be done when its flow has ended.

use std::sync::Arc;

use rowmill_diagnostic::{Diagnostic, Result};
use rowmill_flow::{Operator, Tuning, Workspace};
use rowmill_types::ColumnId;

use crate::{Divisible, Host};

/// A component that is bound to its columns. It has changed nothing yet, and may be dropped.
pub trait Stage {
    /// Learns which columns are read downstream (sorted), and returns the input columns that it reads itself.
    ///
    /// It may skip a column that is not wanted, but not a check that could fail a row. The columns that a
    /// synchronous component only passes on need not be listed.
    fn reads(&mut self, wanted: &[ColumnId]) -> Vec<ColumnId>;

    /// Opens what it needs and gives the engine its operator. Whatever changes something outside the flow must wait
    /// in an [`Effect`].
    fn start(self: Box<Self>, launch: &mut Launch) -> Result<Operator>;

    /// How its work is divided among slices, if it is a source or a destination that can do so.
    fn divisible(&mut self) -> Option<&mut dyn Divisible> {
        None
    }
}

/// A change that waits for the end of its flow. Dropping it undoes whatever it had prepared.
pub trait Effect: Send {
    /// Does what may take long or fail, after the flow has succeeded and before anything is committed.
    fn prepare(&self) -> Result<()> {
        Ok(())
    }

    /// Makes the change, after the flow has succeeded.
    fn commit(self: Box<Self>) -> Result<()>;

    /// Whether it changes something outside the process. Those that do not are committed first.
    fn acts_outside(&self) -> bool {
        true
    }

    /// Keeps what is worth keeping, after the flow has failed.
    fn salvage(self: Box<Self>) -> Result<()> {
        Ok(())
    }
}

/// A change to the run's own state, such as a variable or a cache.
pub struct InProcess<F>(pub F);

impl<F: FnOnce() -> Result<()> + Send> Effect for InProcess<F> {
    fn commit(self: Box<Self>) -> Result<()> {
        self.0()
    }

    fn acts_outside(&self) -> bool {
        false
    }
}

/// What a [`Stage`] starts with.
pub struct Launch<'a> {
    /// The runtime.
    pub host: &'a Arc<dyn Host>,
    /// The component's name.
    pub name: &'a str,
    /// How the engine will run the flow.
    pub tuning: Tuning,
    /// The flow's memory and temporary folders.
    pub workspace: &'a Arc<Workspace>,
    /// Whether every row that reaches the component has come through an error output.
    pub takes_rejects: bool,
    /// The changes that the component leaves for the end of the flow.
    pub effects: Vec<Box<dyn Effect>>,
}

impl Launch<'_> {
    /// Leaves a change for the end of the flow.
    pub fn on_success(&mut self, effect: impl Effect + 'static) {
        self.effects.push(Box::new(effect));
    }

    /// A way to warn in this component's name that outlives the launch.
    pub fn warner(&self) -> impl Fn(Diagnostic) + Send + Sync + use<> {
        let (host, name) = (self.host.clone(), self.name.to_owned());
        move |warning| host.warn(warning.within(&name))
    }
}
