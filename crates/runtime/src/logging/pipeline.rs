//! The words of a data flow's log entries. A component's id is its position, counted from 1.

use std::collections::BTreeSet;

use rowmill_flow::{Folders, Phase};
use rowmill_plan::{BufferSettings, Explanation, PathPlan};

use crate::PipelineEvent;
use crate::context::Context;

impl Context {
    /// Logs one of a data flow's events, which may take several entries.
    pub fn log_pipeline(&self, plan: &Explanation, event: PipelineEvent) {
        if self.has_logs() {
            messages(plan, event).iter().for_each(|message| self.log(event.name(), 0, message));
        }
    }

    /// Logs that the components which start trees are about to.
    pub fn log_starts_of_rows(&self, plan: &Explanation) {
        self.log_roots(plan, "OnPipelinePrePrimeOutput", "PrimeOutput will be called on a component.");
    }

    /// Logs that they have sent all their rows, and that each input has taken them.
    pub fn log_ends_of_rows(&self, plan: &Explanation) {
        const EVENTS: [(&str, &str); 2] = [
            ("OnPipelinePreEndOfRowset", "A component will be given the end of rowset signal."),
            ("OnPipelinePostEndOfRowset", "A component has finished processing all of its rows."),
        ];
        self.log_roots(plan, "OnPipelinePostPrimeOutput", "A component has returned from its PrimeOutput call.");
        for path in &plan.paths {
            EVENTS.iter().for_each(|(event, lead)| self.log(event, 0, &format!("{lead} : {}", input(plan, path))));
        }
    }

    fn log_roots(&self, plan: &Explanation, event: &str, lead: &str) {
        let roots: BTreeSet<usize> = plan.trees.iter().map(|tree| tree.root).collect();
        roots.into_iter().for_each(|root| self.log(event, 0, &format!("{lead} : {}", component(plan, root))));
    }
}

/// The id and the name of a component.
fn component(plan: &Explanation, at: usize) -> String {
    format!("{} : {}", at + 1, plan.components[at].name)
}

/// Those of the component that a path leads to, and of its input.
fn input(plan: &Explanation, path: &PathPlan) -> String {
    format!("{} : {id} : Input {id}", component(plan, path.to), id = path.input + 1)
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
                format!("DefaultBufferSize is {} bytes", plan.settings.size.unwrap_or(BufferSettings::SSIS_SIZE)),
                format!("DefaultBufferMaxRows is {}", plan.settings.max_rows.unwrap_or(BufferSettings::SSIS_MAX_ROWS)),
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
            let lead = "Rows were provided to a data flow component as input.";
            vec![format!("{lead} :  : {id} : {} : {} : {rows}", ends(path), input(plan, path))]
        }
        PipelineEvent::ComponentTime(component) => {
            let name = &component.name;
            let id = plan.components.iter().position(|planned| planned.name == *name).unwrap_or_default() + 1;
            let spent = |(phase, time): (&Phase, std::time::Duration)| {
                format!("The component \"{name}\" ({id}) spent {} milliseconds in {phase:?}.", time.as_millis())
            };
            Phase::ALL.iter().zip(component.phases).map(spent).collect()
        }
    }
}
