//! The tasks other than the Data Flow Task, one module each.

pub mod execute_package;
pub mod expression;

use rowmill_diagnostic::Result;
use rowmill_model::{Outcome, Task};

use crate::context::Context;

/// What a task does. Its property expressions have been applied.
pub trait Behaviour {
    /// Checks the settings, with no I/O and no change. It runs before the package does, and again before the task.
    /// The paths that it gives to [`rowmill_host::Host::local_path`] tell validation what the task needs and makes.
    fn validate(&self, context: &Context) -> Result<()>;

    /// Does the work, and soon returns the error of `context.cancellation` if that is requested.
    fn run(&self, context: &Context) -> Result<Outcome>;

    /// Whether it may change something outside the process. If not, a resumed run is free to repeat it.
    fn acts_outside(&self) -> bool {
        true
    }
}

/// Every kind of task.
pub fn behaviour(task: &Task) -> &dyn Behaviour {
    match task {
        Task::ExecutePackage(task) => task,
        Task::ExpressionTask(task) => task,
    }
}
