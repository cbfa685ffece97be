//! The workflow of one try of a unit.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use temporalio_common::RetryPolicy;
use temporalio_macros::{workflow, workflow_methods};
use temporalio_sdk::{ActivityCancellationType, ActivityOptions, SyncWorkflowContext, WorkflowContext, WorkflowResult};

use crate::worker::Units;

/// The signal with a filed bulletin.
pub const FILE: &str = "file";

/// Temporal wants some limit. A package sets its own time-outs.
const LONGEST: Duration = Duration::from_secs(365 * 24 * 3600);

/// All that Temporal can read of a unit, beside its title.
#[derive(Clone, Serialize, Deserialize)]
pub struct Order {
    /// Rowmill's.
    pub version: String,
    pub patience: Duration,
    /// The workflow of the unit that sent it.
    pub parent: Option<String>,
    pub sealed: String,
}

#[workflow]
#[derive(Default)]
pub struct RowmillUnit;

#[workflow_methods]
impl RowmillUnit {
    #[run]
    pub async fn run(context: &mut WorkflowContext<Self>, order: Order) -> WorkflowResult<()> {
        let options = ActivityOptions::with_start_to_close_timeout(LONGEST)
            .heartbeat_timeout(order.patience)
            .cancellation_type(ActivityCancellationType::WaitCancellationCompleted)
            .retry_policy(RetryPolicy::builder().maximum_attempts(1).build());
        context.execute_activity(Units::run, order, options.build()).await?;
        Ok(())
    }

    /// The sender reads it from the history. Once the workflow has ended none is taken, which stops a worker that
    /// has been given up.
    #[signal]
    pub fn file(&mut self, _context: &mut SyncWorkflowContext<Self>, _bulletin: String) {}
}
