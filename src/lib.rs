//! Rowmill as a library: load a package in either format, then check, explain or run it.
//!
//! ```no_run
//! use std::sync::Arc;
//!
//! let package = rowmill::load("Package.dtsx".as_ref()).package.expect("a package");
//! let summary = rowmill::run(package, rowmill::Options::default(), Arc::new(|_: rowmill::Event| {}));
//! assert_eq!(summary.outcome, rowmill::Outcome::Success);
//! ```

mod compare;
mod convert;
mod diff;
mod environment;
mod estate;
mod export;
mod loading;
mod mistakes;
mod new;
mod schema;
mod shelf;
mod testing;
mod viewing;

pub use rowmill_advice as advice;
pub use rowmill_diagnostic::Diagnostic;
pub use rowmill_dtsx::{is_archive, read_configuration};
pub use rowmill_model::components::{Comparison, Difference, DifferenceKind};
pub use rowmill_model::{Concealed, Environment, Loaded, Outcome, Package};
pub use rowmill_runtime::{
    Event, FlowPlan, FlowSummary, LiveFlow, Loader, Mode, Note, Observer, Offer, Offers, Options, Overrides,
    PackagePlan, PipelineEvent, Remark, Scripts, Shortfall, SqlStatement, Summary, Tapped, TappedTable, Taps,
    Treatment, Verdict, apply_configuration, apply_environment, check, explain, local_path, needs_setting, remote, run,
    validate,
};

pub use crate::compare::{Comparing, Rows};
pub use crate::convert::Conversion;
pub use crate::diff::{Change, ChangeKind, Meaning};
pub use crate::environment::{
    EnvironmentFile, load_environment, settle, with_listed_secrets, with_secrets_listed_near,
};
pub use crate::estate::{Estate, Survey};
pub use crate::export::{Exported, export};
pub use crate::loading::{FileLoader, is_text_format, load, packages_of, project_of};
pub use crate::new::{Draft, Drafting, shell_word};
pub use crate::schema::json_schema;
pub use crate::shelf::Shelf;
pub use crate::testing::{is_test_file, load_tests, test};
pub use crate::viewing::Viewer;
