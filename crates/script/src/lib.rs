//! Runs the .NET code of Script Tasks and Script Components.
//!
//! A run has one host process, started when it is first needed. The host's own C# is in `dotnet/`, and is compiled on
//! first use. Each execution of a script is a [`Session`], with a connection and a .NET thread of its own.

mod cache;
mod channel;
mod compile;
pub mod component;
mod events;
mod objects;
mod process;
mod scripts;
mod sdk;
mod session;
mod shim;
mod socket;
mod variables;
pub mod wire;

pub use channel::Service;
pub use events::ScriptEvent;
pub use objects::DataSet;
use rowmill_diagnostic::Result;
use rowmill_host::Host;
use rowmill_model::{Script, Value, Variable};
use rowmill_types::Conventions;
pub use scripts::Scripts;
pub use session::Session;

/// The code of an exception that a script did not catch.
pub const FAILED: &str = "script-failed";
/// The code of a host that could not be started, or that has ended under a script.
pub const HOST: &str = "script-host";

/// What the runtime offers to a script, beyond what it offers to every component.
pub trait Surroundings: Host {
    /// The run's scripts.
    fn scripts(&self) -> &Scripts;

    /// Whether validation compiles scripts.
    fn compiles_scripts(&self) -> bool;

    /// Whether this is a run that will execute scripts, or the validation of one.
    fn runs_scripts(&self) -> bool;

    /// Whether a variable that is not declared may be a calling package's, as in a .dtsx.
    fn counts_on_callers(&self) -> bool;

    /// Those of the task, with its locale.
    fn conventions(&self) -> Conventions;

    /// A variable or a parameter as it is declared. The name may have a namespace.
    fn variable(&self, name: &str) -> Result<Variable>;

    /// What it holds now.
    fn value(&self, name: &str) -> Result<Value>;

    /// Sets it.
    fn set_value(&self, name: &str, value: Value) -> Result<()>;

    /// Shows, logs or raises something that a script has to say.
    fn fire(&self, event: ScriptEvent);

    /// What answers the further calls of one execution of a script.
    fn services(&self) -> Vec<Box<dyn Service + Send>>;
}

/// Checks that there is a .NET, and before a run or on request that the script compiles.
///
/// As in SSIS, the variables that it lists need not exist until it runs: they may be those of a calling package.
pub fn validate(script: &Script, around: &dyn Surroundings) -> Result<()> {
    for name in script.reads.iter().chain(&script.writes).filter(|_| !around.counts_on_callers()) {
        around.variable(&name.text).map_err(|error| error.at(name.place.clone()))?;
    }
    for variable in &script.writes {
        // This tells validation that the variable may change.
        let _ = around.assign_rows(&variable.text, Vec::new(), false);
    }
    match around.compiles_scripts() {
        true => around.scripts().compile(script, &around.cancellation()),
        false => around.scripts().sdk().and_then(|_| compile::has_source(script)),
    }
}
