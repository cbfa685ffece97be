//! Events, summaries and problems as JSON.

use rowmill::{Diagnostic, Event, FlowSummary, Summary};
use rowmill_flow::ComponentReport;
use serde_json::{Value, json};

use super::summary::outcome;

/// A task's name after those of its containers, as SSIS writes it.
fn task(names: &[String]) -> String {
    names.join("\\")
}

/// An object with `event` as its first key.
fn tagged(event: &str, rest: Value) -> Value {
    let rest = if let Value::Object(rest) = rest { rest } else { Default::default() };
    Value::Object([("event".to_owned(), event.into())].into_iter().chain(rest).collect())
}

pub fn problem(problem: &Diagnostic) -> Value {
    json!({
        "code": problem.code,
        "severity": problem.severity.name(),
        "place": problem.place.as_ref().map(ToString::to_string),
        "in": task(&problem.within),
        "message": problem.message,
        "help": problem.help,
    })
}

pub fn event(event: Event) -> Value {
    match event {
        Event::TaskStarted(name) => tagged("task_started", json!({"task": task(name)})),
        Event::TaskEnded(name, how, time) => {
            tagged("task_ended", json!({"task": task(name), "outcome": outcome(how), "seconds": time.as_secs_f64()}))
        }
        Event::FlowStarted(name, _) => tagged("flow_started", json!({"task": task(name)})),
        Event::FlowEnded(summary) => tagged("flow_ended", flow(summary)),
        Event::Problem(found) => tagged(found.severity.name(), problem(found)),
    }
}

pub fn summary(summary: &Summary) -> Value {
    let departures =
        summary.departures.iter().map(|(departure, times)| (departure.name().to_owned(), Value::from(*times)));
    json!({
        "event": "summary",
        "package": summary.package,
        "outcome": outcome(summary.outcome),
        "seconds": summary.elapsed.as_secs_f64(),
        "flows": summary.flows.iter().map(flow).collect::<Value>(),
        "departures": Value::Object(departures.collect()),
    })
}

fn flow(flow: &FlowSummary) -> Value {
    json!({
        "name": flow.task.last(),
        "task": task(&flow.task),
        "outcome": outcome(flow.outcome),
        "seconds": flow.elapsed.as_secs_f64(),
        "rows_read": flow.rows_read(),
        "rows_written": flow.rows_written(),
        "components": flow.components.iter().map(component).collect::<Value>(),
    })
}

fn component(component: &ComponentReport) -> Value {
    let used = component.outputs.iter().filter(|output| output.rows > 0 || !output.readers.is_empty());
    let rejects = component.rejects.iter().map(|reject| {
        json!({"column": reject.subject, "reason": reject.reason, "redirected": reject.redirected, "rows": reject.rows})
    });
    json!({
        "name": component.name,
        "rows_in": component.rows_in,
        "seconds": component.busy.as_secs_f64(),
        "outputs": used.map(|output| json!({"name": output.name, "to": output.readers, "rows": output.rows})).collect::<Value>(),
        "rejects": rejects.collect::<Value>(),
    })
}
