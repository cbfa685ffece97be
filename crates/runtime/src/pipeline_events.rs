//! SSIS's data-flow events.

use rowmill_flow::{ComponentReport, Workspace};
use rowmill_plan::{Explanation, PathPlan};

use crate::Event;
use crate::context::Context;

/// One of SSIS's data-flow events. The first three come before any row moves, and the others when the flow has ended.
#[derive(Debug, Clone, Copy)]
pub enum PipelineEvent<'a> {
    /// The flow's settings, and its temporary folders.
    Initialization(&'a Workspace),
    /// Its execution trees.
    ExecutionTrees,
    /// Its components, and the columns on its paths.
    ExecutionPlan,
    /// How large the buffers of this tree were and why, which the figures of its root tell.
    BufferSizeTuning(usize, &'a ComponentReport),
    /// All that went along a path.
    RowsSent {
        /// The path.
        path: &'a PathPlan,
        /// The rows.
        rows: u64,
        /// The buffers that they came in.
        buffers: u64,
    },
    /// The time that a component took in each phase.
    ComponentTime(&'a ComponentReport),
}

impl PipelineEvent<'_> {
    /// SSIS's name for it.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Initialization(_) => "PipelineInitialization",
            Self::ExecutionTrees => "PipelineExecutionTrees",
            Self::ExecutionPlan => "PipelineExecutionPlan",
            Self::BufferSizeTuning(..) => "BufferSizeTuning",
            Self::RowsSent { .. } => "OnPipelineRowsSent",
            Self::ComponentTime(_) => "PipelineComponentTime",
        }
    }
}

/// The events of a flow that is about to run.
pub fn of_start(workspace: &Workspace) -> impl Iterator<Item = PipelineEvent<'_>> {
    [PipelineEvent::Initialization(workspace), PipelineEvent::ExecutionTrees, PipelineEvent::ExecutionPlan].into_iter()
}

/// The events of a flow that has ended with these figures.
pub fn of_end<'a>(plan: &'a Explanation, reports: &'a [ComponentReport]) -> impl Iterator<Item = PipelineEvent<'a>> {
    let sizes =
        plan.trees.iter().enumerate().map(|(at, tree)| PipelineEvent::BufferSizeTuning(at, &reports[tree.root]));
    let sent = plan.paths.iter().map(|path| {
        let output = &reports[path.from.node].outputs[path.from.output];
        PipelineEvent::RowsSent { path, rows: output.rows, buffers: output.buffers }
    });
    sizes.chain(sent).chain(reports.iter().map(PipelineEvent::ComponentTime))
}

/// Shows and logs them.
pub fn raise<'a>(events: impl Iterator<Item = PipelineEvent<'a>>, plan: &Explanation, context: &Context) {
    for event in events {
        context.run.observer.event(Event::Pipeline(context.task(), plan, event));
        context.log_pipeline(plan, event);
    }
}
