//! The words of a data flow's log entries. A component's id is its position, counted from 1.

use rowmill_flow::{Folders, Phase};
use rowmill_plan::{Explanation, PathPlan};

use crate::PipelineEvent;
use crate::context::Context;

impl Context {
    /// Logs one of a data flow's events, which may take several entries.
    pub fn log_pipeline(&self, plan: &Explanation, event: PipelineEvent) {
        if self.has_logs() {
            messages(plan, event).iter().for_each(|message| self.log(event.name(), 0, message));
        }
    }
}

fn messages(plan: &Explanation, event: PipelineEvent) -> Vec<String> {
    let name = |component: usize| plan.components[component].name.as_str();
    let ends = |path: &PathPlan| format!("{} to {}", name(path.from.node), name(path.to));
    match event {
        PipelineEvent::Initialization(workspace) => {
            let shown = |folders: &Folders| {
                folders.paths().iter().map(|path| path.to_string_lossy()).collect::<Vec<_>>().join(";")
            };
            vec![
                format!("Buffers are spooled to {}", shown(&workspace.buffer_folders)),
                format!("BLOBs are spooled to {}", shown(&workspace.blob_folders)),
            ]
        }
        PipelineEvent::ExecutionTrees => {
            let names = plan.trees.iter().map(|tree| tree.components.iter().map(|&at| name(at)).collect::<Vec<_>>());
            names
                .enumerate()
                .map(|(at, names)| format!("Begin Path {at}: {}: End Path {at}", names.join("; ")))
                .collect()
        }
        PipelineEvent::ExecutionPlan => {
            let roots = plan.trees.iter().map(|tree| format!("Call PrimeOutput on {}", name(tree.root)));
            let input =
                |path: &PathPlan| format!("Call ProcessInput on {} for {}", name(path.to), name(path.from.node));
            roots.chain(plan.paths.iter().map(input)).collect()
        }
        PipelineEvent::BufferSizeTuning(tree, root) => {
            vec![format!("Buffers of type {tree} had at most {} rows", root.largest_buffer)]
        }
        PipelineEvent::RowsSent { path, rows, .. } => {
            let id = plan.paths.iter().position(|other| std::ptr::eq(other, path)).unwrap_or_default() + 1;
            let (component, input) = (path.to + 1, path.input + 1);
            vec![format!(
                "Rows were provided to a data flow component as input. :  : {id} : {} : {component} : {} : {input} : \
                 Input {input} : {rows}",
                ends(path),
                name(path.to)
            )]
        }
        PipelineEvent::ComponentTime(component) => {
            let spent = |(phase, time): (&Phase, std::time::Duration)| {
                format!("The component \"{}\" spent {} milliseconds in {phase:?}.", component.name, time.as_millis())
            };
            Phase::ALL.iter().zip(component.phases).map(spent).collect()
        }
    }
}
