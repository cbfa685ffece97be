//! Plans as JSON. Components are referred to by name, and trees by their numbers from 1.

use rowmill::{FlowPlan, PackagePlan};
use rowmill_flow::Edge;
use rowmill_plan::{ComponentPlan, Copies, Explanation, PathPlan, SsisBuffer, TreePlan};
use rowmill_types::Field;
use rowmill_web::chart::Manner;
use serde_json::{Value, json};

use crate::cli::json::{joined, problem, task};

pub fn package(plan: &PackagePlan) -> Value {
    json!({
        "package": plan.package,
        "flows": plan.flows.iter().map(flow).collect::<Value>(),
        "disabled": plan.disabled.iter().map(|names| task(names)).collect::<Value>(),
        "findings": plan.problems.iter().map(problem).collect::<Value>(),
    })
}

fn flow(flow: &FlowPlan) -> Value {
    let head = json!({
        "name": flow.task.last(),
        "task": task(&flow.task),
        "explained": flow.explanation.is_ok(),
        "set_at_run_time": flow.computed,
    });
    match &flow.explanation {
        Ok(plan) => {
            let slicing = json!({"can_be_sliced": plan.slicing.is_ok(), "why_not_sliced": plan.slicing.as_ref().err()});
            joined([head, settings(plan), trees(plan), graph(plan), slicing])
        }
        Err(obstacles) => joined([head, json!({"findings": obstacles.iter().map(problem).collect::<Value>()})]),
    }
}

pub fn settings(Explanation { settings, tuning, .. }: &Explanation) -> Value {
    json!({
        "settings": {
            "DefaultBufferMaxRows": settings.max_rows,
            "DefaultBufferSize": settings.size,
            "AutoAdjustBufferSize": settings.auto_adjust,
            "EngineThreads": settings.engine_threads,
        },
        "engine": {
            "threads": tuning.threads,
            "piece_bytes": tuning.piece_bytes,
            "max_rows": tuning.max_rows,
            "max_bytes": tuning.max_bytes,
        },
    })
}

pub fn trees(plan: &Explanation) -> Value {
    let ssis = |buffer: &SsisBuffer| {
        joined([output(plan, buffer.from), json!({"row_bytes": buffer.row_bytes, "rows_per_buffer": buffer.rows})])
    };
    let tree = |(at, tree): (usize, &TreePlan)| {
        json!({
            "tree": at + 1,
            "components": tree.components.iter().map(|&at| &*plan.components[at].name).collect::<Value>(),
            "after": tree.after.iter().map(|other| other + 1).collect::<Value>(),
            "row_bytes": tree.row_bytes,
            "plus_text": tree.has_text,
            "ssis": tree.ssis.iter().map(ssis).collect::<Value>(),
        })
    };
    json!({"trees": plan.trees.iter().enumerate().map(tree).collect::<Value>()})
}

pub fn graph(plan: &Explanation) -> Value {
    let component = |(at, component): (usize, &ComponentPlan)| {
        json!({
            "name": component.name,
            "kind": Manner::of(plan, at).name(),
            "tree": component.tree + 1,
            "method": component.method,
            "copies": match component.copies {
                Copies::Nothing => "nothing",
                Copies::DifferingColumns => "differing-columns",
                Copies::WaitingRows => "waiting-rows",
                Copies::RowsIfSpooled => "rows-if-spooled",
                Copies::Rows => "rows",
            },
        })
    };
    let fields = |fields: &[Field]| -> Value {
        fields.iter().map(|field| json!({"name": field.name, "type": field.data_type.to_string()})).collect()
    };
    let path = |path: &PathPlan| {
        joined([ends(plan, path), json!({"columns": fields(&path.columns), "dropped": fields(&path.dropped)})])
    };
    json!({
        "components": plan.components.iter().enumerate().map(component).collect::<Value>(),
        "paths": plan.paths.iter().map(path).collect::<Value>(),
    })
}

/// What a path joins.
pub fn ends(plan: &Explanation, path: &PathPlan) -> Value {
    joined([output(plan, path.from), json!({"to": plan.components[path.to].name, "input": path.input})])
}

fn output(plan: &Explanation, edge: Edge) -> Value {
    let ComponentPlan { name, outputs, are_errors, .. } = &plan.components[edge.node];
    json!({"from": name, "output": outputs[edge.output], "errors": are_errors[edge.output]})
}
